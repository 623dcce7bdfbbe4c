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

// The budget for timing is that for naming lines, for each so many benchmarks.
const benchmarksOfABudget = 10

// timeSuspects times the benchmarks that look slower, the worst first, for as long as
// the budget lasts. That decides nothing, so a failure is only noted.
func (r *runner) timeSuspects(ctx context.Context) {
	type suspect struct {
		*pair
		*benchmark
		gate.Timing
	}
	var suspects []suspect
	benchmarks := 0
	for _, p := range r.pairs {
		benchmarks += len(p.benchmarks)
		for _, b := range p.benchmarks {
			if timing, wanted := gate.NextTiming(&b.Counted, r.Policy); wanted {
				suspects = append(suspects, suspect{p, b, timing})
			}
		}
	}
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(b.Looks, a.Looks) })

	// As in naming lines, the first has a larger budget of its own.
	deadline, untimed := time.Now().Add(firstNamingFactor*r.NamingBudget), 0
	for i, s := range suspects {
		if i == 1 {
			deadline = time.Now().Add(r.NamingBudget * time.Duration(max(benchmarks/benchmarksOfABudget, 1)))
		}
		if err := s.timeInPairs(ctx, s.benchmark, deadline); errors.Is(err, errOverBudget) {
			untimed++
		} else if err != nil {
			r.notes = append(r.notes, s.Name+" was not timed: "+err.Error())
		}
	}
	if untimed > 0 && r.NamingBudget > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%d benchmark(s) that may be slower were not timed to the end, to keep within -profile-time.", untimed))
	}
}

var errOverBudget = errors.New("over budget")

// timeInPairs gives the benchmark processes to itself, since one that ran before it
// can change its time by a fifth.
func (p *pair) timeInPairs(ctx context.Context, b *benchmark, deadline time.Time) error {
	for {
		timing, wanted := gate.NextTiming(&b.Counted, p.Policy)
		switch left := time.Until(deadline); {
		case !wanted:
			return nil
		case left <= 0, b.Times == nil && left < timing.Cost:
			return errOverBudget
		}
		turns := both[gate.Step]{timing.Old, timing.New}
		var times both[float64]
		for turn := range turns {
			side := (turn + len(b.Times)) % 2 // Each side goes first in every other pair.
			l := b.on[side]
			todo := harness.GatePlan{Steps: map[string]harness.GateStep{l.id: b.stepsFor(turns[side])[0]}}
			if p.careful {
				todo.Others = &harness.GateStep{}
			}
			all, err := l.execute(ctx, p.Options, todo)
			if err != nil {
				return err
			}
			times[side] = all.byID()[l.id].samples(nil).Typical()
		}
		b.Times = append(b.Times, gate.TimePair{Old: times[base], New: times[head]})
	}
}
