package benchrun

// This file takes the rounds of instructions that the gate asks for. valgrind takes half
// a second to start, so a package's benchmarks share a process in each round.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// round is the operations to count of some benchmarks that are in the same two programs.
type round struct {
	in         both[*program]
	number     int
	benchmarks []*benchmark
	operations map[*benchmark]int
}

// countInstructions takes rounds until the verdict needs no more.
func (p *pair) countInstructions(ctx context.Context) error {
	for {
		r := p.nextRound()
		if r.benchmarks == nil {
			return nil
		}
		p.Progress(fmt.Sprintf("  counting the instructions of %d benchmark(s), round %d", len(r.benchmarks), r.number))
		if err := p.takeRound(ctx, r); err != nil {
			return err
		}
	}
}

// nextRound takes the first benchmark that needs a round, and all that can share it.
func (p *pair) nextRound() round {
	r := round{operations: map[*benchmark]int{}}
	var length time.Duration
	for _, b := range p.benchmarks {
		n := gate.NextRound(&b.Counted, p.Policy, p.Effort)
		if n == 0 {
			continue
		}
		pace := max(b.Old.Pace, b.New.Pace)
		least := time.Duration(n) * pace * gate.ValgrindSlowdown
		in, number := both[*program]{b.on[base].program, b.on[head].program}, len(b.Instructions.Rounds)+1
		switch {
		case p.Timeout > 0 && least > p.Timeout: // There is no need to wait for it.
			b.Instructions.NotCounted = fmt.Sprintf("an operation takes %v, and about %d times that under valgrind, which is past the -timeout of %v",
				pace.Round(time.Microsecond), gate.ValgrindSlowdown, p.Timeout)
		case r.benchmarks == nil, in == r.in && number == r.number && (p.Timeout == 0 || length+least < p.Timeout/safetyFactor):
			r.in, r.number, r.benchmarks, r.operations[b] = in, number, append(r.benchmarks, b), n
			length += least
		}
	}
	return r
}

// With its warm-up, its short run and a busy machine, a round takes several times its least length.
const safetyFactor = 10

// takeRound returns an error only if nothing can be counted. A benchmark that is to blame
// for a failure is given up, and the others are left for the next round. If it is not
// known which one is, as when they run out of time together, each gets a process of its own.
func (p *pair) takeRound(ctx context.Context, r round) error {
	err := p.countTogether(ctx, r)
	if err == nil || ctx.Err() != nil || errors.Is(err, callgrind.ErrDoesNotRun) {
		return err
	}
	f, _ := errors.AsType[*failure](err)
	for _, b := range r.benchmarks {
		failed := f != nil && !errors.Is(err, errStopped) && (f.id == b.on[base].id || f.id == b.on[head].id)
		if failed || len(r.benchmarks) == 1 {
			b.Instructions.NotCounted = "under valgrind, " + err.Error()
			return nil
		}
	}
	for alone := range slices.Chunk(r.benchmarks, 1) {
		if err := p.takeRound(ctx, round{r.in, r.number, alone, r.operations}); err != nil {
			return err
		}
	}
	return nil
}

func (p *pair) countTogether(ctx context.Context, r round) error {
	var plans both[harness.GatePlan]
	for side := range plans {
		plans[side] = harness.GatePlan{Seed: r.number, Steps: map[string]harness.GateStep{}}
		for _, b := range r.benchmarks {
			plans[side].Steps[b.on[side].id] = countingStep(r.operations[b])
		}
	}
	results, err := p.execute(ctx, r.in, plans)
	if err != nil {
		return err
	}
	var work both[map[string]*cpuwork.Work]
	if err := onBothSides(func(side int) (err error) {
		work[side], err = r.in[side].readWork(ctx, p.Options, results[side])
		return err
	}); err != nil {
		return err
	}
	for _, b := range r.benchmarks {
		old, current := work[base][b.on[base].id], work[head][b.on[head].id]
		forgotten := max(len(b.work[head])+1-roundsOfLines, 0)
		b.work = both[[]*cpuwork.Work]{append(b.work[base][forgotten:], old), append(b.work[head][forgotten:], current)}
		b.Instructions.Rounds = append(b.Instructions.Rounds, gate.Round{
			Old: old.Total(), New: current.Total(), Moved: cpuwork.Moved(old, current), InMaps: current.InMaps() - old.InMaps(),
		})
	}
	return nil
}

// So many rounds are kept, to name lines.
const roundsOfLines = 3

// nameWork finds the lines behind each rise in instructions, from its last rounds.
func (p *pair) nameWork() {
	for _, b := range p.benchmarks {
		if gate.InstructionsRose(&b.Counted, p.Policy) {
			lines := func(side int) allocsite.Profile { return b.on[side].sources.Instructions(b.work[side]) }
			b.Instructions.Sites = allocsite.CompareInstructions(lines(base), lines(head))
		}
	}
}

// workChanges returns both sides' work, of every benchmark that was counted.
func (r *runner) workChanges() (changes []cpuwork.Change) {
	for _, p := range r.pairs {
		for _, b := range p.benchmarks {
			if last := len(b.work[head]) - 1; last >= 0 {
				changes = append(changes, cpuwork.Change{Benchmark: b.Package + "." + b.Name, Old: b.work[base][last], New: b.work[head][last]})
			}
		}
	}
	return changes
}
