// Allocgate fails a change that makes a Go benchmark allocate more, and names the
// line. Run allocgate -h for usage.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchrun"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gatereport"
	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/shell"
)

const (
	exitPass       = 0
	exitRegression = 1
	exitUnusable   = 2
)

func main() {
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
	if err != nil {
		c.say(err.Error() + "\nRun allocgate -h for usage.")
		return exitUnusable
	}

	report := gatereport.Report{Command: shell.Join(append([]string{"allocgate"}, args...)...)}
	var current *benchlog.Log
	if o.command == "compare" {
		report.Verdict, current, err = c.compare(o)
	}
	// Not before now, because reading standard input would not notice Ctrl-C.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if o.command == "run" {
		o.run.Progress = c.say
		report.Verdict, err = benchrun.Run(ctx, o.run)
	}
	if err != nil {
		report.Verdict = unusable(err)
	}
	if o.locate {
		if err := benchrun.Locate(ctx, report.Verdict, c.say); err != nil {
			report.Notes = append(report.Notes, "The allocating lines were not found: "+err.Error())
		}
	}

	if err := c.write(ctx, report, current, o); err != nil {
		c.say(err.Error())
		return exitUnusable
	}
	return map[gate.Outcome]int{gate.Pass: exitPass, gate.Regression: exitRegression, gate.Unusable: exitUnusable}[report.Outcome()]
}

func (c console) say(message string) { _, _ = fmt.Fprintln(c.stderr, "allocgate:", message) }

func unusable(err error) *gate.Verdict {
	problem, ok := errors.AsType[*benchlog.Problem](err)
	if !ok || problem.Error() != err.Error() {
		problem = &benchlog.Problem{Cause: err.Error()}
	}
	return &gate.Verdict{Problems: []*benchlog.Problem{problem}}
}

func (c console) compare(o *options) (*gate.Verdict, *benchlog.Log, error) {
	baseline, err := c.read(o.args[0])
	if err != nil {
		return nil, nil, err
	}
	current, err := c.read(o.args[1])
	if err != nil {
		return nil, nil, err
	}
	return gate.Judge(baseline, current, o.run.Policy), current, nil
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

func (c console) write(ctx context.Context, report gatereport.Report, current *benchlog.Log, o *options) (err error) {
	var text string
	switch o.format {
	case "markdown":
		text = report.Markdown(gatereport.Benchstat(ctx, report.Verdict, current, o.col))
	case "json":
		if text, err = report.JSON(); err != nil {
			return err
		}
	default:
		text = report.Text()
	}
	if o.output != "" {
		err = os.WriteFile(o.output, []byte(text), 0o644)
		text = report.Text()
	}
	_, printErr := io.WriteString(c.stdout, text)
	return errors.Join(err, printErr)
}
