package benchrun

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// benchmark turns the gate's steps into the harness's, and events into evidence.
type benchmark struct {
	gate.Counted
	on         both[*leaf] // what is compared; nil where a side has nothing
	own        *leaf       // in the working tree's own program
	background both[allocsite.Background]
	rise       allocsite.Rise        // what a profile is to explain
	work       both[[]*cpuwork.Work] // in its last few rounds of instructions
}

func (b *benchmark) counts() both[*gate.Counts] { return both[*gate.Counts]{b.Old, b.New} }

// runOn says what the sides compare.
func (b *benchmark) runOn(old, current *leaf) {
	b.on = both[*leaf]{old, current}
	if old != nil {
		b.Old = &gate.Counts{Pace: old.pace, Samples: map[gate.Stage]gate.Samples{}}
	}
	if current != nil {
		b.New = &gate.Counts{Pace: current.pace, Samples: map[gate.Stage]gate.Samples{}}
	}
}

// stepsFor returns one step for each process.
func (b *benchmark) stepsFor(next gate.Step) []harness.GateStep {
	type runs = []harness.GateRun
	step := harness.GateStep{Natural: next.Natural}
	short, long := harness.GateRun{Lead: 1}, harness.GateRun{Lead: 1, N: next.N}
	switch next.Stage {
	case gate.Count:
		step.Runs = slices.Concat(runs{short}, slices.Repeat(runs{long}, next.Times), runs{short})
	case gate.Reach:
		step.Runs = runs{short, long}
	case gate.Still:
		step.Runs = runs{{Lead: 1, Discard: true}, {Still: next.Pause}}
	case gate.Profile:
		step.Runs = profiled(next.N)
	case gate.Confirm, gate.ConfirmReach:
		// What a run allocates only as it warms up is in the short run too, and cancels out.
		lead := max(next.N/8, 1)
		step.Runs = runs{{Lead: lead, Profile: b.Background}, {Lead: lead, N: next.N, Profile: b.Background}}
		if next.NoSetUp {
			step.Runs = runs{{N: next.N}}
		}
		if lead > 1 { // And what the process allocates as it warms up is in neither.
			step.Runs = slices.Insert(step.Runs, 0, harness.GateRun{Lead: lead, Discard: true})
		}
		return slices.Repeat([]harness.GateStep{step}, next.Times)
	}
	return []harness.GateStep{step}
}

func profiled(n int) []harness.GateRun {
	return []harness.GateRun{{Lead: 1, Profile: true}, {Lead: 1, N: n, Profile: true}}
}

func (b *benchmark) record(step gate.Step, results both[events]) {
	switch step.Stage {
	case gate.Still:
		still := func(side int) allocsite.Profile {
			return append(results[side].ofKind(harness.GateStoodStill), event{})[0].allocated
		}
		b.background[base], b.background[head] = allocsite.Backgrounds(still(base), still(head))
		b.Paused, b.Background = step.Pause, b.background[head] != nil
	case gate.Profile:
		var profiles both[allocsite.Profile]
		var totals both[allocsite.Amount]
		for i, all := range results {
			profiles[i] = all.profilePerOp().Without(b.background[i])
			totals[i] = all.samples(b.background[i]).PerOp()
		}
		b.Lines = gate.Lines{
			ProfiledN: step.N, Sites: allocsite.Compare(profiles[base], profiles[head], b.rise),
			Rise: allocsite.Amount{Allocs: totals[head].Allocs - totals[base].Allocs, Bytes: totals[head].Bytes - totals[base].Bytes},
		}
	default:
		for i, counts := range b.counts() {
			counts.Add(step, results[i].samples(b.background[i]))
		}
	}
}

// countedN returns the operations in one of its samples.
func (b *benchmark) countedN() int { return cmp.Or(b.New.Samples[gate.Count].N(), 1) }
