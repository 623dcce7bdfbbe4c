package gate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// model is a benchmark as a formula, which stands in for running one.
type model struct {
	setUp, perOp float64
	size         float64       // of an allocation; 64 if zero
	pace         time.Duration // 2 µs if zero
	seeming      time.Duration // the pace that a busy machine first shows
	warmUp       float64       // allocations of the second operation
	from         int           // operations before this one allocate nothing
	background   float64       // allocations of another goroutine in each operation's time
	refills      float64       // allocations in each operation, if collections empty the pools
	custom       float64       // goroutines/op
	fills        []float64     // bytes that the first runs of a process spend on filling a pool
	// strays gives what the runtime adds to a run of n operations, and inProcess what it
	// adds to each operation for as long as a process lives.
	strays    func(n int) float64
	inProcess func() float64
}

// process returns a function that takes runs, as the harness does in one process.
func (m model) process(step Step, withoutBackground bool) func(n int) Run {
	perOp := m.perOp
	if step.Natural {
		perOp += m.refills
	}
	if m.inProcess != nil {
		perOp += m.inProcess()
	}
	fills := m.fills
	return func(n int) Run {
		allocs := m.setUp + math.Floor(perOp*float64(max(n-m.from, 0))+1e-6)
		if !withoutBackground {
			allocs += math.Floor(m.background * float64(n))
		}
		if n > 1 {
			allocs += m.warmUp
		}
		if m.strays != nil {
			allocs += m.strays(n)
		}
		total := allocsite.Amount{Allocs: allocs, Bytes: allocs * cmp.Or(m.size, 64)}
		if len(fills) > 0 && step.Stage == Count {
			total.Bytes, fills = total.Bytes+fills[0], fills[1:]
		}
		return Run{N: n, Total: total, Wall: time.Duration(n) * cmp.Or(m.pace, 2*time.Microsecond), Extra: map[string]float64{"goroutines/op": m.custom}}
	}
}

func (m model) take(step Step, side *Counts, background bool) {
	var s Samples
	if step.Stage == Count || step.Stage == Reach {
		run := m.process(step, false)
		s.Short = append(s.Short, run(1), run(1))
		for range step.Times {
			s.Long = append(s.Long, run(1+step.N))
		}
	} else {
		for range step.Times {
			run, lead := m.process(step, background), max(step.N/8, 1)
			if step.NoSetUp {
				s.Long = append(s.Long, run(step.N))
				continue
			}
			s.Short, s.Long = append(s.Short, run(lead)), append(s.Long, run(lead+step.N))
		}
	}
	side.Add(step, s)
}

var usualEffort = Effort{Time: 20 * time.Millisecond}

// gather returns the evidence that Next asks for.
func gather(t *testing.T, old, current model, policy Policy) *Counted {
	counts := func(m model) *Counts {
		return &Counts{Pace: cmp.Or(m.seeming, m.pace, 2*time.Microsecond), Samples: map[Stage]Samples{}}
	}
	c := &Counted{Package: "x/p", Name: "BenchmarkA", Suffix: "-2", Old: counts(old), New: counts(current)}
	for range 30 {
		switch step := Next(c, policy, usualEffort); step.Stage {
		case Done:
			return c
		case Still:
			c.Paused, c.Background = step.Pause, old.background > 0 && current.background > 0
		default:
			old.take(step, c.Old, c.Background)
			current.take(step, c.New, c.Background)
		}
	}
	t.Fatal("Next never has enough")
	return nil
}

func judgeCounted(c *Counted, policy Policy) *Verdict {
	return Judge(Evidence{Counted: []*Counted{c}}, policy)
}

func rowOf(t *testing.T, old, current model, policy Policy) *Row {
	return judgeCounted(gather(t, old, current, policy), policy).Rows[0]
}

// inTurn adds each of the values to a run of more than one operation.
func inTurn(values ...float64) func(int) float64 {
	turn := -1
	return func(n int) float64 {
		if n == 1 {
			return 0
		}
		turn++
		return values[turn%len(values)]
	}
}

func TestCounted(t *testing.T) {
	const slow, fine = 50 * time.Millisecond, 200 * time.Microsecond
	rng := rand.New(rand.NewPCG(1, 1))
	noise := func(n int) float64 { return math.Floor(rng.Float64() * float64(n) / 2) }
	for name, c := range map[string]struct {
		old, new  model
		tolerance float64
		want      Status
		rounds    int
	}{
		"the same":                 {model{perOp: 3, setUp: 9}, model{perOp: 3, setUp: 9}, 0, Unchanged, 0},
		"a stray":                  {model{}, model{strays: inTurn(6, 0, 0)}, 0, Unchanged, 0},
		"a few in every run":       {model{perOp: 1}, model{perOp: 1, strays: inTurn(3)}, 0, Unchanged, 3},
		"one more":                 {model{perOp: 9000}, model{perOp: 9001}, 0, Regressed, 6},
		"one more, in a slow one":  {model{perOp: 5, pace: slow}, model{perOp: 6}, 0, Regressed, 6},
		"one more, among strays":   {model{strays: inTurn(0, 0, 0, 0, 9000)}, model{perOp: 1}, 0, Regressed, 9},
		"one fewer":                {model{perOp: 2}, model{perOp: 1}, 0, Improved, 6},
		"one fewer, in a slow one": {model{perOp: 2, pace: slow}, model{perOp: 1}, 0, Improved, 6},
		"one in 1,000":             {model{perOp: 300, pace: fine}, model{perOp: 300.001}, 0, Regressed, 6},
		"larger":                   {model{perOp: 1}, model{perOp: 1, size: 80}, 0, Regressed, 6},
		"larger by under 1%":       {model{perOp: 1, size: 1000}, model{perOp: 1, size: 1004}, 0, Unchanged, 0},
		"rare, and larger":         {model{perOp: 0.001}, model{perOp: 0.001, size: 640}, 0, Regressed, 6},
		"late":                     {model{}, model{perOp: 1, from: 100_000}, 0, Regressed, 6},
		"a pool that empties":      {model{perOp: 1}, model{perOp: 1, refills: 0.1}, 0, Regressed, 6},
		"a rise that brings noise": {model{perOp: 50}, model{perOp: 50.01, strays: noise}, 0, Regressed, 12},
		"within the tolerance":     {model{perOp: 100}, model{perOp: 102}, 0.05, Unchanged, 0},
		"past the tolerance":       {model{perOp: 100}, model{perOp: 106}, 0.05, Regressed, 6},
		"more set-up":              {model{}, model{setUp: 50_000}, 0, SetUp, 0},
		"a longer warm-up":         {model{perOp: 9}, model{perOp: 9, warmUp: 100}, 0, Unchanged, 3},
		"a custom unit":            {model{}, model{custom: 1}, 0, Regressed, 12},
		"a large rise in noise":    {model{perOp: 1, strays: noise}, model{perOp: 1.3, strays: noise}, 0, Regressed, 24},
		"a background, for longer": {model{background: 0.1}, model{background: 1}, 0, Unchanged, 6},
		"a rise by a background":   {model{background: 1}, model{background: 1, perOp: 0.01}, 0, Regressed, 6},
		"a new background":         {model{}, model{background: 1}, 0, Regressed, 6},
	} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // The cases come in no order.
		policy := Policy{Tolerance: c.tolerance}
		counted := gather(t, c.old, c.new, policy)
		v := judgeCounted(counted, policy)
		rounds := len(counted.New.Samples[Confirm].Long) + len(counted.New.Samples[ConfirmReach].Long)
		if row := v.Rows[0]; row.Status != c.want || rounds > c.rounds || v.Problems != nil {
			t.Errorf("%s: %s after %d rounds, want %s within %d: %+v %v", name, row.Status, rounds, c.want, c.rounds,
				row.Deciding(), v.Problems)
		}
	}
}

// Each processor fills a pool once, in whichever run first meets it. A few samples take that for noise.
func TestNoiseDoesNotClearWhatRoundsWouldFail(t *testing.T) {
	const buffer = 4 << 20
	inSetUp, inSamples := []float64{buffer}, []float64{0, 0, buffer, buffer}
	for name, c := range map[string]struct{ old, new model }{
		"larger, beside a pool":     {model{perOp: 1, fills: inSetUp}, model{perOp: 1, size: 68, fills: inSetUp}},
		"rare, beside a pool":       {model{perOp: 0.001, fills: inSetUp}, model{perOp: 0.001, size: 68, fills: inSetUp}},
		"a new pool that empties":   {model{perOp: 0.1}, model{perOp: 0.1, refills: 0.009, fills: inSamples}},
		"late, beside a noisy pool": {model{size: 4096, fills: inSamples}, model{size: 4096, perOp: 0.009, from: 100_000, fills: inSamples}},
	} {
		if row := rowOf(t, c.old, c.new, Policy{}); row.Status != Regressed {
			t.Errorf("%s: %s: %+v", name, row.Status, row.Deciding())
		}
	}
}

// noisyModels are kinds of noise that real benchmarks have.
func noisyModels(rng *rand.Rand) map[string]model {
	return map[string]model{
		"none":             {perOp: 20},
		"none, and slow":   {perOp: 20, pace: 5 * time.Millisecond},
		"rare strays":      {perOp: 20, strays: func(int) float64 { return float64(rng.IntN(8) / 7 * rng.IntN(50)) }},
		"a few strays":     {perOp: 1000, pace: 100 * time.Microsecond, strays: func(int) float64 { return float64(rng.IntN(4)) }},
		"random branches":  {perOp: 20, strays: func(n int) float64 { return math.Round(rng.NormFloat64() * math.Sqrt(float64(n))) }},
		"scheduling":       {perOp: 20, strays: func(n int) float64 { return math.Round(rng.ExpFloat64() * float64(n) / 50) }},
		"a process's seed": {perOp: 20, inProcess: func() float64 { return float64(rng.IntN(2)) }},
	}
}

func TestNoiseAloneIsNoRegression(t *testing.T) {
	for name := range noisyModels(nil) {
		m, failed := noisyModels(rand.New(rand.NewPCG(1, 1)))[name], 0
		for range 500 {
			if rowOf(t, m, m, Policy{}).Status == Regressed {
				failed++
			}
		}
		if failed > 0 {
			t.Errorf("%s: %d of 500 runs failed", name, failed)
		}
	}
}

// Where a run with a rise passes, it must not claim to have resolved that rise.
func TestStatedResolutionIsTrue(t *testing.T) {
	for name := range noisyModels(nil) {
		m, wrong := noisyModels(rand.New(rand.NewPCG(1, 1)))[name], 0
		if m.inProcess != nil {
			continue // One process cannot show how the next would differ.
		}
		for range 200 {
			risen := m
			rise := rowOf(t, m, m, Policy{}).Resolution
			risen.perOp += rise
			if row := rowOf(t, m, risen, Policy{}); row.Status != Regressed && row.Resolution <= rise {
				wrong++
			}
		}
		if wrong > 0 {
			t.Errorf("%s: %d of 200 runs passed a rise that they claimed to resolve", name, wrong)
		}
	}
}

func TestRoundsOfASlowOperationSubtractOnlyASetUpThatIsThere(t *testing.T) {
	for setUp, shortRuns := range map[float64]int{0: 0, 7: fewestRounds} {
		c := gather(t, model{perOp: 5, pace: time.Second}, model{perOp: 50, setUp: setUp}, Policy{})
		if rounds := c.New.Samples[Confirm]; len(rounds.Short) != shortRuns || rounds.PerOp().Allocs != 50 {
			t.Errorf("with a set-up of %v: %+v", setUp, rounds)
		}
	}
}

func TestResolution(t *testing.T) {
	for _, c := range []struct {
		model
		tolerance, want float64
	}{
		{model{perOp: 1000, pace: fineTime}, 0, Promised},
		{model{perOp: 7, seeming: time.Millisecond}, 0, Promised},
		{model{perOp: 7, pace: time.Millisecond}, 0, 1},
		{model{perOp: 20}, 0.1, 2.001},
	} {
		if got := rowOf(t, c.model, c.model, Policy{Tolerance: c.tolerance}).Resolution; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestMissingCountsAreNoPass(t *testing.T) {
	c := gather(t, model{}, model{perOp: 1}, Policy{})
	delete(c.New.Samples, Confirm)
	if got := judgeCounted(c, Policy{}).Outcome(); got != Unusable {
		t.Errorf("without its rounds: %s", got)
	}
	c.New = nil
	if got := judgeCounted(c, Policy{}).Rows[0].Status; got != Missing {
		t.Errorf("without its new side: %s", got)
	}
}

func TestWhatNeedsNoCounting(t *testing.T) {
	c := &Counted{Name: "BenchmarkA", Old: new(Counts), New: new(Counts)}
	other := Policy{Filter: regexp.MustCompile("Other")}
	if step, rows := Next(c, other, usualEffort), judgeCounted(c, other).Rows; step.Stage != Done || rows != nil {
		t.Errorf("outside the filter: %+v, and %d row(s)", step, len(rows))
	}
	if c.SameInputs = true; Next(c, Policy{}, usualEffort).Stage != Done || judgeCounted(c, Policy{}).Outcome() != Pass {
		t.Error("the same inputs are not enough to pass")
	}
}

func TestALateRiseIsProfiledFarEnough(t *testing.T) {
	c := gather(t, model{}, model{perOp: 1, from: 100_000}, Policy{})
	for c.Lines.ProfiledN <= 100_000 {
		naming, wanted := NextNaming(c, Policy{})
		if !wanted || naming.N <= c.Lines.ProfiledN {
			t.Fatalf("gave up after %d operations", c.Lines.ProfiledN)
		}
		c.Lines.ProfiledN = naming.N
	}
}

func TestABaseThatFailsNeedsOneLine(t *testing.T) {
	judge := func(line string) *Verdict {
		var counted []*Counted
		for _, name := range []string{"BenchmarkA", "BenchmarkB"} {
			counted = append(counted, &Counted{Package: "p", Name: name, New: new(Counts), BaseFails: "it does not build"})
		}
		return Judge(Evidence{Counted: counted}, accepting(t, line))
	}
	v := judge("")
	if v.Outcome() != Unusable || len(v.Problems) != 1 || v.Rows[0].Offer+v.Rows[1].Offer != "p.BenchmarkA [no-base] <the reason>" {
		t.Errorf("%v, and offers %q and %q", v.Problems, v.Rows[0].Offer, v.Rows[1].Offer)
	}
	for line, want := range map[string]Outcome{
		strings.Replace(v.Rows[0].Offer, reasonToWrite, "repaired", 1): Pass,
		"BenchmarkB repaired": Pass, "BenchmarkA allocs/op<=1 for another cause": Unusable,
	} {
		if got := judge(line).Outcome(); got != want {
			t.Errorf("%q: got %s", line, got)
		}
	}
}
