package benchrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// pair is one package on both sides. A side that lacks it has nil.
type pair struct {
	*runner
	packages   both[*testPackage]
	benchmarks []*benchmark
	// careful runs the sides in turn, and every benchmark at least once. Some need a
	// port or a file to themselves, or what an earlier benchmark leaves behind.
	careful bool
}

// newest returns the working tree's package, or else the base's.
func (p *pair) newest() *testPackage { return cmp.Or(p.packages[head], p.packages[base]) }

// gather takes measurements until the gate wants no more.
func (p *pair) gather(ctx context.Context) error {
	if done, err := p.gatherIfUnchanged(ctx); done || err != nil {
		return err
	}
	if err := p.count(ctx); err != nil {
		return err
	}
	for {
		steps := map[*benchmark]gate.Step{}
		for _, b := range p.benchmarks {
			if next := gate.Next(&b.Counted, p.Policy); next.Stage != gate.Done {
				steps[b] = next
			}
		}
		if len(steps) == 0 {
			return nil
		}
		p.Progress(fmt.Sprintf("  measuring %d of %d benchmark(s) again", len(steps), len(p.benchmarks)))
		if err := p.take(ctx, steps); err != nil {
			return err
		}
	}
}

// gatherIfUnchanged runs one iteration of each benchmark of an unchanged package,
// for its name and for the files that it reads.
func (p *pair) gatherIfUnchanged(ctx context.Context) (unchanged bool, err error) {
	if !p.sameSources() {
		return false, nil
	}
	if err := p.packages[head].build(ctx); err != nil {
		return false, err
	}
	all, err := p.packages[head].execute(ctx, p.Options, plan{Others: &step{}, LogFiles: true})
	if err != nil || p.touchedAChange(all) {
		return false, err
	}
	p.discover(both[events]{all, all})
	for _, b := range p.benchmarks {
		b.SameInputs = true
	}
	return true, nil
}

// count takes the first stage, which also finds the benchmarks.
func (p *pair) count(ctx context.Context) error {
	err := onBothSides(func(i int) error {
		if p.packages[i] == nil {
			return nil
		}
		return p.packages[i].build(ctx)
	})
	if err != nil {
		return err
	}
	first := p.countingStep()
	results, err := p.execute(ctx, both[plan]{{Others: first}, {Others: first}})
	if err != nil {
		return err
	}
	p.discover(results)
	byID := both[map[string]events]{results[base].byID(), results[head].byID()}
	for _, b := range p.benchmarks {
		b.record(gate.Count, both[events]{byID[base][b.ids[base]], byID[head][b.ids[head]]})
	}
	return nil
}

func (o Options) countingStep() *step {
	// A longer run of a quick operation costs nothing, and drowns the runtime's strays.
	const shortestRun = 10 * time.Millisecond
	return &step{
		Kind: toCount, N: o.Iterations, Time: max(o.Benchtime, shortestRun), Reach: o.reach(), Times: max(o.Count, 2),
	}
}

// reach is how far into a benchmark the gate looks for a rise that starts late.
func (o Options) reach() time.Duration { return max(min(10*o.Benchtime, time.Second), o.Benchtime) }

// take shares processes among the benchmarks: the first runs each one's first step.
func (p *pair) take(ctx context.Context, wanted map[*benchmark]gate.Step) error {
	var processes []both[plan]
	for b, next := range wanted {
		for n, s := range b.stepsFor(next) {
			if n == len(processes) {
				processes = append(processes, both[plan]{{Steps: map[string]step{}}, {Steps: map[string]step{}}})
			}
			processes[n][base].Steps[b.ids[base]], processes[n][head].Steps[b.ids[head]] = s, s
		}
	}
	var all both[events]
	for _, plans := range processes {
		results, err := p.execute(ctx, plans)
		if err != nil {
			return err
		}
		all = both[events]{append(all[base], results[base]...), append(all[head], results[head]...)}
	}
	byID := both[map[string]events]{all[base].byID(), all[head].byID()}
	for b, next := range wanted {
		b.record(next.Stage, both[events]{byID[base][b.ids[base]], byID[head][b.ids[head]]})
	}
	return nil
}

// execute runs both sides at once, since counts do not depend on time.
func (p *pair) execute(ctx context.Context, plans both[plan]) (results both[events], err error) {
	run := func(i int) (err error) {
		if p.packages[i] == nil {
			return nil
		}
		if p.careful {
			plans[i].Others = cmp.Or(plans[i].Others, &step{})
		}
		if results[i], err = p.packages[i].execute(ctx, p.Options, plans[i]); err != nil {
			return err
		}
		return p.packages[i].checkAllRan(plans[i], results[i])
	}
	if !p.careful {
		err = onBothSides(run)
		if err == nil || errors.Is(err, errStopped) || ctx.Err() != nil {
			return results, err
		}
		p.careful = true
		p.notes = append(p.notes, "The benchmarks of "+p.newest().ImportPath+
			" failed when run apart, or on both sides at once, so the sides ran them all in turn.")
	}
	if err = run(head); err == nil {
		err = run(base)
	}
	return results, err
}

func (p *testPackage) checkAllRan(todo plan, all events) error {
	done := all.ofKind(endedLeaf).byID()
	for id := range todo.Steps {
		if done[id] == nil {
			return fmt.Errorf("%s of %s gives no result when run again in %s; leave it out with -filter",
				nameOf(id), p.ImportPath, p.name)
		}
	}
	return nil
}

// discover pairs the benchmarks that ran, and names what did not run as a gap.
func (p *pair) discover(results both[events]) {
	byName := map[[2]string]*benchmark{}
	for i, all := range results {
		for _, e := range all.ofKind(endedLeaf) {
			pkg, name := p.packageOf(e.ID), nameOf(e.ID)
			b := byName[[2]string{pkg, name}]
			if b == nil {
				b = &benchmark{Counted: gate.Counted{Package: pkg, PackageName: p.newest().Name, Name: name}}
				if processors > 1 {
					b.Name += "-" + strconv.Itoa(processors)
				}
				byName[[2]string{pkg, name}], p.benchmarks = b, append(p.benchmarks, b)
			}
			b.ids[i], *b.counts(i) = e.ID, new(gate.Counts)
		}
	}
	for _, e := range results[head].ofKind(skipped) {
		reason := strings.Join(strings.Fields(e.Text), " ")
		p.addGap(p.packageOf(e.ID)+"."+nameOf(e.ID), strings.TrimSuffix("skipped: "+reason, ": "))
	}
	if p.packages[head] != nil && results[head].ofKind(reachedMain) == nil {
		p.addGap(p.newest().ImportPath, "its TestMain ran no benchmark")
	}
}

// packageOf keeps apart a name that is in both p and p_test. Any other benchmark
// stays the same one if it moves between them.
func (p *pair) packageOf(id string) string {
	name, external := strings.CutPrefix(id, externalPrefix)
	function, _, _ := strings.Cut(name, "/")
	hasTwins := func(side *testPackage) bool {
		return side != nil && slices.Contains(side.internal, function) && slices.Contains(side.external, function)
	}
	if external && slices.ContainsFunc(p.packages[:], hasTwins) {
		return p.newest().ImportPath + "_test"
	}
	return p.newest().ImportPath
}
