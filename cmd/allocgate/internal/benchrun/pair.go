package benchrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// pair is one package on both sides. A side that has no benchmark in it has nil.
type pair struct {
	*runner
	packages    both[*testPackage]
	own         both[*program] // each side with its own tests
	baseListing listing
	unlisted    error // why the base's module could not be read
	benchmarks  []*benchmark
	edits       []edit
	// careful runs the sides in turn, and every benchmark at least once. Some need a
	// port or a file to themselves, or what an earlier benchmark leaves behind.
	careful bool
}

// edit is the old and the new version of a benchmark, on the same code.
type edit struct {
	of       *benchmark
	versions both[*leaf]
}

// newest returns the working tree's package, or else the base's.
func (p *pair) newest() *testPackage { return cmp.Or(p.packages[head], p.packages[base]) }

// gather takes measurements until the verdict needs no more.
func (p *pair) gather(ctx context.Context) error {
	for i, pkg := range p.packages {
		if pkg != nil {
			p.own[i] = pkg.newProgram()
		}
	}
	if done, err := p.gatherIfUnchanged(ctx); done || err != nil {
		return err
	}
	if err := p.match(ctx); err != nil {
		return err
	}
	for told := 0; ; {
		steps := map[*benchmark]gate.Step{}
		for _, b := range p.benchmarks {
			if next := gate.Next(&b.Counted, p.Policy, p.Effort); next.Stage != gate.Done {
				steps[b] = next
			}
		}
		if len(steps) == 0 {
			return nil
		}
		if len(steps) != told {
			told = len(steps)
			p.Progress(fmt.Sprintf("  measuring %d of %d benchmark(s)", told, len(p.benchmarks)))
		}
		if err := p.take(ctx, steps); err != nil && (ctx.Err() != nil || !p.setAsideInBase(err)) {
			return err
		}
	}
}

// setAsideInBase reports whether an error was that of a benchmark on the base, which
// fails only in a longer run. The change may be its repair.
func (p *pair) setAsideInBase(err error) (done bool) {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.program.name == workingTree || !f.program.setAside(err) {
		return false
	}
	for _, b := range p.benchmarks {
		if old := b.on[base]; old != nil && old.failureOf(old.id) != nil {
			b.on[base], b.Old, b.BaseFails = nil, nil, old.failureOf(old.id).Error()
		}
	}
	p.benchmarks = slices.DeleteFunc(p.benchmarks, func(b *benchmark) bool { return b.Old == nil && b.New == nil })
	return true
}

// gatherIfUnchanged runs one iteration of each benchmark of an unchanged package,
// for its name and for the files that it reads.
func (p *pair) gatherIfUnchanged(ctx context.Context) (unchanged bool, err error) {
	if !p.sameSources() {
		return false, nil
	}
	current := p.own[head]
	if err := current.build(ctx); err != nil {
		return false, err
	}
	all, err := current.execute(ctx, p.Options, harness.GatePlan{Others: &harness.GateStep{}, LogFiles: true})
	if err != nil || p.touchedAChange(all) {
		return false, err
	}
	current.noteBenchmarks(all)
	for _, l := range current.leaves {
		b := p.add(l)
		b.runOn(l, l)
		b.SameInputs = true
	}
	p.noteGaps()
	return true, nil
}

// measureEdits finds what each edit to a benchmark did to its count. That decides nothing.
func (p *pair) measureEdits(ctx context.Context) {
	steps, edits := map[*benchmark]gate.Step{}, map[*benchmark]*gate.Edit{}
	for _, e := range p.edits {
		b := new(benchmark)
		b.runOn(e.versions[base], e.versions[head])
		n := min(10*time.Millisecond/max(b.Old.Pace, b.New.Pace, 1), 1000)
		steps[b], edits[b] = gate.Step{Stage: gate.Count, N: max(int(n), 1), Times: 2}, e.of.Edit
	}
	if p.take(ctx, steps) != nil {
		return
	}
	for b, e := range edits {
		e.Old, e.New = new(b.Old.Samples[gate.Count].PerOp()), new(b.New.Samples[gate.Count].PerOp())
	}
}

// take shares processes among the benchmarks that are in the same two programs: the
// first process runs each one's first step.
func (p *pair) take(ctx context.Context, wanted map[*benchmark]gate.Step) error {
	processes := map[both[*program]][]both[harness.GatePlan]{}
	for b, next := range wanted {
		in := both[*program]{b.on[base].program, b.on[head].program}
		for n, step := range b.stepsFor(next) {
			if n == len(processes[in]) {
				type steps = map[string]harness.GateStep
				processes[in] = append(processes[in], both[harness.GatePlan]{{Steps: steps{}}, {Steps: steps{}}})
			}
			for i, l := range b.on {
				processes[in][n][i].Steps[l.id] = step
			}
		}
	}
	all := map[both[*program]]both[map[string]events]{}
	for in, plans := range processes {
		var results both[events]
		for _, plan := range plans {
			more, err := p.execute(ctx, in, plan)
			if err != nil {
				return err
			}
			results = both[events]{append(results[base], more[base]...), append(results[head], more[head]...)}
		}
		all[in] = both[map[string]events]{results[base].byID(), results[head].byID()}
	}
	for b, next := range wanted {
		byID := all[both[*program]{b.on[base].program, b.on[head].program}]
		b.record(next, both[events]{byID[base][b.on[base].id], byID[head][b.on[head].id]})
	}
	return nil
}

// execute runs both sides at once, since counts do not depend on time.
func (p *pair) execute(ctx context.Context, in both[*program], plans both[harness.GatePlan]) (results both[events], err error) {
	run := func(i int) (err error) {
		if p.careful {
			plans[i].Others = &harness.GateStep{}
		}
		if results[i], err = in[i].execute(ctx, p.Options, plans[i]); err != nil {
			return err
		}
		return in[i].checkAllRan(plans[i], results[i])
	}
	if !p.careful {
		err = onBothSides(run)
		if err == nil || errors.Is(err, errStopped) || ctx.Err() != nil {
			return results, err
		}
		p.careful = true
		defer func() {
			if p.careful = err == nil; p.careful {
				p.notes = append(p.notes, "The benchmarks of "+p.newest().ImportPath+
					" failed when run apart, or on both sides at once, so the sides ran them all in turn.")
			}
		}()
	}
	if err = run(head); err == nil {
		err = run(base)
	}
	return results, err
}

func (p *program) checkAllRan(todo harness.GatePlan, all events) error {
	done := all.ofKind(harness.GateEndedLeaf).byID()
	for id := range todo.Steps {
		if done[id] == nil {
			return fmt.Errorf("%s of %s gives no result when run again in %s; leave it out with -filter",
				nameOf(id), p.ImportPath, p.name)
		}
	}
	return nil
}
