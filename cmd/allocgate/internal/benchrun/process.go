package benchrun

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

const (
	mostOutput       = 512 << 20 // with no run ending in between
	progressInterval = 10 * time.Second
)

// errStopped marks a process that the gate ended, which is not worth another try.
var errStopped = errors.New("was stopped")

// failure is the error of a process, with the benchmark to blame if there is one.
type failure struct {
	error
	program *program
	id      string
}

func (f *failure) Unwrap() error { return f.error }

// execute runs the test binary on a plan.
func (p *program) execute(ctx context.Context, o Options, todo harness.GatePlan) (events, error) {
	todo.Dir, todo.Skip = p.runDir(), map[string]bool{}
	for id := range p.broken {
		todo.Skip[id] = true
	}
	planFile := filepath.Join(todo.Dir, "plan")
	text, _ := json.Marshal(todo) // A plan always marshals.
	err := cmp.Or(os.RemoveAll(todo.Dir), os.Mkdir(todo.Dir, 0o700), os.WriteFile(planFile, text, 0o600))
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if o.Timeout > 0 {
		tooLong := fmt.Errorf("%w after the -timeout of %v", errStopped, o.Timeout)
		timer := time.AfterFunc(o.Timeout, func() { stop(tooLong) })
		defer timer.Stop()
	}
	go p.showProgress(ctx, todo.Dir, o.Progress)

	out := &output{dir: todo.Dir, stop: stop}
	env := append([]string{harness.GatePlanVariable + "=" + planFile}, p.goTool.Env...)
	binary := proc.Command{Name: p.binary, Dir: p.Dir, Env: env}
	args := slices.Concat([]string{"-test.run=^$", "-test.bench=" + o.Bench, "-test.benchtime=1x"}, p.flags.binary, p.args)
	if todo.Seed != 0 {
		binary.Env = append(binary.Env, fmt.Sprint(harness.SeedVariable, "=", todo.Seed))
		binary, args = callgrind.Wrap(binary, args, todo.Dir)
	}
	err = binary.Run(ctx, out, out, args...)

	all := readEvents(todo.Dir)
	if todo.Seed != 0 && ctx.Err() == nil && all.ofKind(harness.GateCountedLoop) == nil {
		return nil, callgrind.DoesNotRun(fmt.Errorf("%w%s", cmp.Or(err, errors.New("it ran nothing")), out.Quote()))
	}
	if culprit, err := p.explainFailure(all, err); err != nil {
		return nil, &failure{fmt.Errorf("%w%s", err, out.Quote()), p, culprit}
	}
	if err := checkCounting(all); err != nil {
		return nil, err
	}
	return all, p.readProfiles(todo.Dir, all)
}

// checkCounting keeps a change in the Go runtime from blinding the gate.
func checkCounting(all events) error {
	proofs := all.ofKind(harness.GateReachedMain)
	if proofs == nil && all.ofKind(harness.GateStarted) == nil {
		return nil // No benchmark ran.
	}
	known := append(proofs, event{})[0]
	if known.Allocs < harness.GateKnownAllocs || known.Bytes < harness.GateKnownAllocs*harness.GateKnownSize {
		return fmt.Errorf("counting does not work with this Go: %d known allocations of %d bytes read as %d, of %d bytes in all",
			harness.GateKnownAllocs, harness.GateKnownSize, known.Allocs, known.Bytes)
	}
	return nil
}

// explainFailure names the benchmark behind a process's error. It also finds a
// failure that the exit status hides, since TestMain chooses that.
func (p *program) explainFailure(all events, err error) (culprit string, _ error) {
	culprit = all.running()
	switch failures := all.ofKind(harness.GateFailed); {
	case len(failures) > 0 && !errors.Is(err, errStopped):
		culprit, err = failures[0].ID, errors.New("it reported a failure")
	case err == nil && culprit != "":
		err = errors.New("it ended the process")
	case err == nil && len(all.ofKind(harness.GateReachedMain)) > 1:
		err = errors.New("TestMain runs them more than once, and results under one name cannot be told apart")
	case err == nil:
		return "", nil
	}
	who := "the benchmarks"
	if culprit != "" {
		who = nameOf(culprit)
	}
	if errors.Is(err, errStopped) {
		return culprit, fmt.Errorf("%s of %s, in %s, %w", who, p.ImportPath, p.name, err)
	}
	return culprit, fmt.Errorf("%s of %s failed in %s: %w", who, p.ImportPath, p.name, err)
}

func (p *program) showProgress(ctx context.Context, dir string, progress func(string)) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			progress(fmt.Sprintf("  %s is at %s", p.name, cmp.Or(nameOf(readEvents(dir).running()), "its set-up")))
		}
	}
}

// readEvents returns the events so far. A process that died may have written none,
// or half of one.
func readEvents(dir string) events {
	text, _ := os.ReadFile(filepath.Join(dir, harness.GateEventsFile))
	var all events
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var e event
		if decoder.Decode(&e) != nil {
			return all
		}
		all = append(all, e)
	}
}

// readProfiles gives each profiled event what was allocated since the one before it.
func (p *program) readProfiles(dir string, all events) error {
	var earlier allocsite.Profile
	for i, e := range all {
		if e.Profile == "" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, e.Profile))
		if err != nil {
			return err
		}
		cumulative, err := p.sources.ReadProfile(bytes.NewReader(data), harness.GateKnownFunction)
		if err != nil {
			return err
		}
		all[i].allocated, earlier = cumulative.Since(earlier), cumulative
	}
	return nil
}

// output keeps an excerpt, and stops a process that only prints.
type output struct {
	proc.Excerpt
	dir        string
	stop       context.CancelCauseFunc
	written    int
	eventsSeen int
}

func (o *output) Write(p []byte) (int, error) {
	if o.written += len(p); o.written > mostOutput {
		events := len(readEvents(o.dir))
		if events == o.eventsSeen {
			o.stop(fmt.Errorf("%w after printing more than the limit of %d MB in one run", errStopped, mostOutput>>20))
		}
		o.written, o.eventsSeen = 0, events
	}
	return o.Excerpt.Write(p)
}
