// Allocgate fails a change that makes a Go benchmark allocate more, and names the
// line. Run allocgate -h for usage.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/acceptfile"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchrun"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gatereport"
)

const (
	exitPass       = 0
	exitRegression = 1
	exitUnusable   = 2
)

var exitCodes = map[gate.Outcome]int{gate.Pass: exitPass, gate.Regression: exitRegression, gate.Unusable: exitUnusable}

var endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE}

// heapTarget makes the collector work harder near it. The largest logs that are
// accepted then fit a 4 GB address space, of which the runtime reserves a third.
const heapTarget = 2 << 30

func main() {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), heapTarget)) // -1 reads the limit from GOMEMLIMIT.
	os.Exit(console{os.Stdin, os.Stdout, os.Stderr}.main(context.Background(), os.Args[1:]))
}

type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (c console) main(ctx context.Context, args []string) int {
	o, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(c.stdout, o.usage())
		return exitPass
	}
	if err == nil {
		err = cmp.Or(c.checkOutput(o, "-o", o.output), c.checkOutput(o, "-summary", o.summary), c.checkOutput(o, "-pprof", o.profile))
	}
	if err != nil {
		c.say(err.Error())
		c.say("run allocgate -h for usage")
		return exitUnusable
	}
	o.run.Progress = c.say
	if o.command == "instructions" {
		return c.printInstructions(ctx, o)
	}

	report := gatereport.Report{Command: shellescape.QuoteCommand(append([]string{"allocgate"}, args...)), SourceURL: sourceURL()}
	var evidence gate.Evidence
	if o.command == "compare" {
		evidence, err = c.readLogs(o)
	}
	// Not before now, because reading standard input would not notice Ctrl-C.
	ctx, stop := signal.NotifyContext(ctx, endingSignals...)
	defer stop()
	if o.command == "run" {
		evidence, err = measure(ctx, o, &report)
	}
	if err != nil {
		report.Verdict = unusable(err)
	} else {
		report.Verdict = gate.Judge(evidence, o.run.Policy)
	}
	if o.locate {
		locate(ctx, o, &report)
	}

	doc, summary := render(ctx, report, evidence.New, o, o.format), document(nil)
	if o.summary != "" {
		summary = render(ctx, report, evidence.New, o, "markdown")
	}
	if ctx.Err() != nil {
		// Half a run is no reason to replace an earlier report.
		report.Verdict, o.output = unusable(errors.New("interrupted")), ""
		doc, summary = render(ctx, report, nil, o, o.format), nil
	}
	if err = c.write(doc, report, o); summary != nil {
		err = errors.Join(err, save(o.summary, summary))
	}
	if err != nil {
		c.say(err.Error())
		return exitUnusable
	}
	return exitCodes[report.Outcome()]
}

func (c console) printInstructions(ctx context.Context, o *options) int {
	ctx, stop := signal.NotifyContext(ctx, endingSignals...)
	defer stop()
	if err := benchrun.PrintInstructions(ctx, o.run, c.stdout); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			c.say(line)
		}
		return exitUnusable
	}
	return exitPass
}

// saying keeps the progress of the two sides from running together.
var saying sync.Mutex

func (c console) say(message string) {
	saying.Lock()
	defer saying.Unlock()
	_, _ = fmt.Fprintln(c.stderr, "allocgate:", gatereport.Inert(message))
}

// sourceURL returns where GitHub shows the commit that a workflow runs on, or "".
func sourceURL() string {
	server := cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com")
	repository, commit := os.Getenv("GITHUB_REPOSITORY"), os.Getenv("GITHUB_SHA")
	if repository == "" || commit == "" {
		return ""
	}
	link, _ := url.JoinPath(server, repository, "blob", commit) // "" if it is no URL
	return link
}

func measure(ctx context.Context, o *options, report *gatereport.Report) (gate.Evidence, error) {
	o.run.Decided = func(result benchrun.Result) {
		o.run.Policy.Accepted = result.Accepted
		o.run.Progress(gatereport.Report{Verdict: gate.Judge(result.Evidence, o.run.Policy)}.Headline())
	}
	result, err := benchrun.Run(ctx, o.run)
	report.Base, report.BaseRef, report.OldGo, report.NewGo = result.Base.Commit, result.Base.Ref, result.OldGo, result.NewGo
	report.Notes, report.Changed = result.Notes, result.Changed
	if err == nil && o.profile != "" && ctx.Err() == nil {
		if err := save(o.profile, func(w io.Writer) error { return cpuwork.WriteDifference(w, result.Work) }); err != nil {
			return result.Evidence, fmt.Errorf("writing %s: %w", o.profile, err)
		}
	}
	return result.Evidence, err
}

func locate(ctx context.Context, o *options, report *gatereport.Report) {
	var regressed []*benchlog.Benchmark
	for _, row := range report.Rows {
		if row.Status == gate.Regressed {
			regressed = append(regressed, row.New)
		}
	}
	if regressed == nil {
		return
	}
	sites, err := benchrun.Locate(ctx, o.run, regressed)
	if err != nil {
		report.Notes = append(report.Notes, "The allocating lines were not found: "+err.Error())
	}
	for _, row := range report.Rows {
		row.Sites = sites[row.New]
	}
}

func unusable(err error) *gate.Verdict {
	problem, ok := errors.AsType[*benchlog.Problem](err)
	if !ok || problem.Error() != err.Error() {
		problem = &benchlog.Problem{Cause: err.Error()}
	}
	return &gate.Verdict{Problems: []*benchlog.Problem{problem}}
}

func (c console) readLogs(o *options) (e gate.Evidence, err error) {
	// Nearly all that is kept is samples, which a collection need not scan. So it is cheap to keep the heap tight.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	if o.run.Policy.Accepted, err = acceptfile.Read(acceptfile.Top(), ""); err != nil {
		return e, err
	}
	if e.Old, err = c.read(o.args[0]); err != nil {
		return e, err
	}
	e.New, err = c.read(o.args[1])
	return e, err
}

func (c console) read(name string) (*benchlog.Log, error) {
	if name == "-" {
		return benchlog.Read(c.stdin, "standard input")
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // Only read.
	return benchlog.Read(f, name)
}
