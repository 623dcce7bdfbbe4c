package gate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// model is a benchmark as a formula, which stands in for running one.
type model struct {
	setUp, perOp float64
	size         float64   // of an allocation; 64 if zero
	warmUp       float64   // allocations of the second operation
	from         int       // operations before this one allocate nothing
	strays       []float64 // added to the runs in turn
	coldStrays   []float64 // and to the long runs of rounds
	background   float64   // allocations of another goroutine in each operation's time
	collections  int       // in a long run, each of which makes 10 allocations
	custom       float64   // goroutines/op
	n            int       // the length that it picks; 10,000 if zero
	time         time.Duration

	runs, rounds int
}

func (m *model) amount(allocs float64) allocsite.Amount {
	return allocsite.Amount{Allocs: allocs, Bytes: allocs * cmp.Or(m.size, 64)}
}

func (m *model) run(n int, extra float64) Run {
	allocs := m.setUp + math.Floor(m.perOp*float64(max(n-m.from, 0))+m.background*float64(n)) + extra
	if n > 1 {
		allocs += m.warmUp
	}
	return Run{N: n, Total: m.amount(allocs), Time: m.time * time.Duration(n),
		Extra: map[string]float64{"goroutines/op": m.custom}}
}

func inTurn(values []float64, turn *int) float64 {
	if values == nil {
		return 0
	}
	*turn++
	return values[(*turn-1)%len(values)]
}

func (m *model) take(step Step, c *Counts) {
	switch step.Stage {
	case Count, Recount:
		c.Once, c.Runs, c.Recounted = m.run(1, 0), nil, step.Stage == Recount
		for range max(step.Times, 2) {
			c.Runs = append(c.Runs, m.run(cmp.Or(step.N, m.n, 10_000)+1, inTurn(m.strays, &m.runs)))
		}
	case Confirm:
		c.IdleAllocs = 100 * m.background
		for range step.Times {
			strays := inTurn(m.coldStrays, &m.rounds)
			if m.coldStrays == nil {
				strays = inTurn(m.strays, &m.runs)
			}
			long := m.run(2*step.N, strays+10*float64(m.collections))
			long.Collections = m.collections
			c.Rounds = append(c.Rounds, Round{m.run(step.N, 0), long})
		}
	case Profile:
		if c.ProfiledN != step.N {
			c.Profiled = nil
		}
		c.ProfiledN, c.Background = step.N, m.background > 0
		perOp := m.perOp
		if step.N < m.from {
			perOp = 0
		}
		one := Profiled{Total: m.amount(perOp + m.background), Foreground: m.amount(perOp)}
		c.Profiled = append(c.Profiled, slices.Repeat([]Profiled{one}, step.Times)...)
	}
}

// gather returns the evidence that Next asks for, and the last stage that it took.
func gather(t *testing.T, old, current model, policy Policy) (*Counted, Stage) {
	c, last := &Counted{Name: "BenchmarkA", Old: new(Counts), New: new(Counts)}, Done
	for range 20 {
		step := Next(c, policy)
		if step.Stage == Done {
			return c, last
		}
		old.take(step, c.Old)
		current.take(step, c.New)
		last = step.Stage
	}
	t.Fatal("Next never has enough")
	return nil, Done
}

func judgeCounted(c *Counted, policy Policy) *Verdict {
	return Judge(Evidence{Counted: []*Counted{c}}, policy)
}

func TestCounted(t *testing.T) {
	noise := samples{0, 9000, 3000, 6000, 1000, 8000, 4000, 7000, 2000, 5000, 500}
	for name, c := range map[string]struct {
		old, new  model
		tolerance float64
		want      Status
		last      Stage
	}{
		"the same": {model{perOp: 3}, model{perOp: 3}, 0, Unchanged, Count},
		"the same at two lengths": {model{perOp: 3, setUp: 9}, model{perOp: 3, setUp: 9, n: 3000}, 0, Unchanged,
			Count},
		"a stray":                 {model{}, model{strays: samples{6, 0, 0}}, 0, Unchanged, Recount},
		"a few in every run":      {model{perOp: 1}, model{perOp: 1, strays: samples{3}}, 0, Unchanged, Confirm},
		"one more":                {model{perOp: 9000}, model{perOp: 9001}, 0, Regressed, Profile},
		"one more, in a slow one": {model{perOp: 5, n: 1}, model{perOp: 6, n: 1}, 0, Regressed, Profile},
		"one fewer":               {model{perOp: 2}, model{perOp: 1}, 0, Improved, Confirm},
		"one in 1,000":            {model{perOp: 7, n: FineN}, model{perOp: 7.001, n: FineN}, 0, Regressed, Profile},
		"larger":                  {model{perOp: 1}, model{perOp: 1, size: 80}, 0, Regressed, Profile},
		"larger by under 1%":      {model{perOp: 1, size: 1000}, model{perOp: 1, size: 1008}, 0, Unchanged, Confirm},
		"rare, and larger":        {model{perOp: 0.001}, model{perOp: 0.001, size: 640}, 0, Regressed, Profile},
		"late":                    {model{n: 1e6}, model{perOp: 1, from: 3e5, n: 1e6}, 0, Regressed, Profile},
		"within the tolerance":    {model{perOp: 100}, model{perOp: 104}, 0.05, Unchanged, Confirm},
		"past the tolerance":      {model{perOp: 100}, model{perOp: 106}, 0.05, Regressed, Profile},
		"more set-up":             {model{}, model{setUp: 50_000}, 0, SetUp, Confirm},
		"a custom unit":           {model{}, model{custom: 1}, 0, Regressed, Confirm},
		"noise": {model{perOp: 1, strays: noise}, model{perOp: 1, strays: noise, runs: 5}, 0,
			Unchanged, Confirm},
		"a large rise in noise": {model{perOp: 1, strays: noise}, model{perOp: 1.5, strays: noise}, 0, Regressed,
			Profile},
		"a background, for longer": {model{background: 0.1}, model{background: 1}, 0, Unchanged, Profile},
		"a rise by a background":   {model{background: 1}, model{background: 1, perOp: 0.01}, 0, Regressed, Profile},
		"a new background":         {model{}, model{background: 1}, 0, Regressed, Profile},
		"one more collection":      {model{perOp: 9}, model{perOp: 9, setUp: 5, collections: 1}, 0, Unchanged, Confirm},
		"cold strays alone": {model{perOp: 9}, model{perOp: 9, setUp: 5, coldStrays: samples{0, 9, 0}}, 0,
			Unchanged, Confirm},
		"cold strays on one side": {
			model{perOp: 9, n: FineN}, model{perOp: 9, setUp: 5, n: FineN, coldStrays: samples{5}}, 0, Unsteady,
			Confirm,
		},
		"a trifle among strays": {
			model{perOp: 9, n: 60_000, coldStrays: samples{0, 0, 4}}, model{perOp: 9.0001, n: 60_000}, 0, Unsteady,
			Confirm,
		},
		"rounds that never repeat": {
			model{perOp: 9, strays: samples{0, 3, 1, 2}, coldStrays: samples{0, 900, 300, 800, 500, 600}},
			model{perOp: 9, strays: samples{20, 23, 21, 22}, coldStrays: samples{20, 850, 310, 700, 480, 590}}, 0,
			Unchanged, Confirm,
		},
		"a trifle, exactly": {model{perOp: 9, n: 60_000}, model{perOp: 9.0001, n: 60_000}, 0, Regressed, Profile},
		"a longer warm-up":  {model{perOp: 9}, model{perOp: 9, warmUp: 100}, 0, Unchanged, Confirm},
		"a rise among large strays": {
			model{perOp: 9, strays: samples{0, 3, 1, 2}, coldStrays: samples{0, 900, 0, 800}},
			model{perOp: 9.01, strays: samples{0, 3, 1, 2}, coldStrays: samples{0, 900, 0, 800}}, 0, Regressed, Profile,
		},
		"one in 1,000 among cold strays": {
			model{perOp: 9, n: FineN, coldStrays: samples{0, 7, 2, 4, 6, 3}},
			model{perOp: 9.001, n: FineN, coldStrays: samples{0, 2, 4, 1, 6, 3}}, 0, Regressed, Profile,
		},
	} {
		t.Run(name, func(t *testing.T) {
			policy := Policy{Tolerance: c.tolerance}
			counted, last := gather(t, c.old, c.new, policy)
			v := judgeCounted(counted, policy)
			if row := v.Rows[0]; row.Status != c.want || last != c.last || v.Problems != nil {
				t.Errorf("%s after stage %d, want %s after %d: %+v %v", row.Status, last, c.want, c.last, row.Measures,
					v.Problems)
			}
		})
	}
}

func TestALateRiseIsProfiledFarEnough(t *testing.T) {
	c, _ := gather(t, model{n: 1e6}, model{perOp: 1, from: 3e5, n: 1e6}, Policy{})
	if c.New.ProfiledN < 3e5 {
		t.Errorf("profiled %d operations", c.New.ProfiledN)
	}
}

func TestMissingCountsAreNoPass(t *testing.T) {
	c, _ := gather(t, model{}, model{perOp: 1}, Policy{})
	c.Old.Rounds, c.New.Rounds = nil, nil
	if got := judgeCounted(c, Policy{}).Outcome(); got != Unusable {
		t.Errorf("without its rounds: %s", got)
	}
	c.New = nil
	if got := judgeCounted(c, Policy{}).Rows[0].Status; got != Missing {
		t.Errorf("without its new side: %s", got)
	}
	same := &Counted{Name: "BenchmarkA", Old: new(Counts), New: new(Counts), SameInputs: true}
	if got := judgeCounted(same, Policy{}).Outcome(); got != Pass {
		t.Errorf("with the same inputs: %s", got)
	}
}

// A slow benchmark's next run may be shorter, because the machine is busier.
func TestStatedResolutionIsTrue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		model
		nextN int
		fine  bool
	}{
		{model{perOp: 7, n: FineN}, FineN, true},
		{model{perOp: 7, n: FineN, time: 340 * time.Microsecond}, FineN / 3, false},
		{model{perOp: 7, n: 100}, 30, false},
		{model{perOp: 7, n: 3}, 1, false},
		{model{perOp: 7, n: 300, time: 2 * time.Millisecond}, 2, false},
		{model{perOp: 7, strays: samples{0, 31, 17, 52, 8, 44, 23}}, 10_000, false},
	} {
		same, _ := gather(t, c.model, c.model, Policy{})
		resolution := judgeCounted(same, Policy{}).Rows[0].Resolution
		if (resolution == Promised) != c.fine {
			t.Errorf("%+v: a resolution of %v", c, resolution)
		}
		for range 20 {
			old := c.model
			old.n, old.runs = c.nextN, rng.IntN(9)
			risen := old
			risen.perOp, risen.runs = old.perOp+resolution, rng.IntN(9)
			if counted, _ := gather(t, old, risen, Policy{}); judgeCounted(counted, Policy{}).Outcome() != Regression {
				t.Fatalf("%+v: a rise of %v passed", c, resolution)
			}
		}
	}
}
