package gate

import (
	"regexp"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// literalN is the operations in each run of the literal evidence below.
const literalN = 100_000

// counted returns runs with these totals of allocations, and no set-up or bytes.
func counted(totals ...float64) *Counts {
	return &Counts{Once: Run{N: 1}, Runs: each(totals, func(allocs float64) Run {
		return Run{N: literalN + 1, Total: allocsite.Amount{Allocs: allocs}}
	})}
}

func recounted(totals ...float64) *Counts {
	c := counted(totals...)
	c.Recounted = true
	return c
}

func steady(total float64) *Counts { return recounted(total, total, total, total) }

func times(n int, totals ...float64) samples { return slices.Repeat(totals, n) }

// rounds adds rounds in which the long run allocates so much more than the short one.
func (c *Counts) rounds(added ...float64) *Counts {
	for _, allocs := range added {
		c.Rounds = append(c.Rounds, Round{Run{N: literalN}, Run{N: 2 * literalN, Total: allocsite.Amount{Allocs: allocs}}})
	}
	return c
}

func (c *Counts) profiled(n, rounds int, perOp float64) *Counts {
	amount := allocsite.Amount{Allocs: perOp}
	c.ProfiledN, c.Profiled = n, slices.Repeat([]Profiled{{Total: amount, Foreground: amount}}, rounds)
	return c
}

func (c *Counts) busyWhenIdle() *Counts {
	c.IdleAllocs = 100
	return c
}

func (c *Counts) withBackground() *Counts {
	c.Background = true
	return c
}

func (c *Counts) reporting(unit string, value float64) *Counts {
	for i := range c.Runs {
		c.Runs[i].Extra = map[string]float64{unit: value}
	}
	for i := range c.Rounds {
		c.Rounds[i].Long.Extra = map[string]float64{unit: value}
	}
	return c
}

func TestNext(t *testing.T) {
	var (
		done       = Step{}
		recount    = Step{Stage: Recount, N: literalN, Times: 4}
		confirm    = func(rounds int) Step { return Step{Stage: Confirm, N: literalN, Times: rounds} }
		profile    = func(n, rounds int) Step { return Step{Stage: Profile, N: n, Times: rounds} }
		toName     = func(n int) Step { return Step{Stage: Profile, N: n, Times: 2, onlyNames: true} }
		flat       = func() *Counts { return steady(0).rounds(0, 0) }
		oneMore    = func() *Counts { return steady(literalN).rounds(literalN, literalN) }
		noisy      = samples{1000, 9000, 3000, 7000, 2000, 8000}
		noisyAbove = samples{1500, 9000, 4500, 7500, 2500, 8500}
	)
	for name, c := range map[string]struct {
		old, new *Counts
		want     Step
	}{
		"a new benchmark":     {nil, counted(), done},
		"a removed benchmark": {counted(), nil, done},
		"one old run":         {counted(0), counted(0, 0), Step{Stage: Count}},
		"one new run":         {counted(0, 0), counted(0), Step{Stage: Count}},
		"equal counts":        {counted(7, 7), counted(7, 7), done},
		"higher counts":       {counted(7, 7), counted(70, 70), recount},
		"a unit that does not gate": {
			counted(0, 0).reporting("hits/op", 1), counted(0, 0).reporting("hits/op", 9), done,
		},
		"strays above a repeated 0": {counted(0, 0), counted(0, 0, 500, 600), done},
		"a recount that only varies": {
			recounted(1000, 1010, 1020, 1030), recounted(1005, 1015, 1025, 1035), done,
		},
		"the same lowest recount": {steady(1000), recounted(1000, 1000, 1020, 1020), done},
		"a higher recount":        {steady(0), steady(50), confirm(2)},

		"rounds with no sign of a rise": {flat(), flat(), done},
		"one high round":                {flat(), steady(0).rounds(0, 50), confirm(4)},
		"an exact recount, flat rounds": {flat(), steady(50).rounds(0, 0), confirm(4)},
		"a noisy recount, flat rounds":  {flat(), recounted(50, 60, 70, 80).rounds(0, 0), done},
		"a custom unit that rose": {
			flat().reporting("goroutines/op", 0), flat().reporting("goroutines/op", 1), confirm(4),
		},
		"a large rise in noise": {steady(0).rounds(noisy...), steady(0).rounds(noisyAbove...), confirm(6)},
		"the same, after 18 rounds": {
			steady(0).rounds(times(3, noisy...)...), steady(0).rounds(times(3, noisyAbove...)...), done,
		},

		"a plain rise": {flat(), oneMore(), profile(20_000, 2)},
		"a rare rise": {
			steady(0).rounds(times(6, 0)...), steady(10).rounds(times(6, 10)...), profile(50_000, 2),
		},
		"a profile that shows it": {flat().profiled(1000, 2, 0), oneMore().profiled(1000, 2, 1), done},
		"a profile that misses it": {
			flat().profiled(1000, 2, 0), oneMore().profiled(1000, 2, 0), toName(8000),
		},
		"the longest profile": {
			flat().profiled(literalN, 2, 0), oneMore().profiled(literalN, 2, 0), done,
		},
		"busy when idle": {flat().busyWhenIdle(), flat().busyWhenIdle(), profile(20_000, 2)},
		"busy, but no background": {
			flat().busyWhenIdle().profiled(1000, 2, 0), flat().busyWhenIdle().profiled(1000, 2, 0), done,
		},
		"a background on the old one": {
			flat().profiled(1000, 2, 0).withBackground(), flat().profiled(1000, 2, 0), done,
		},
		"a background": {
			flat().profiled(1000, 2, 1).withBackground(), flat().profiled(1000, 2, 0).withBackground(), profile(1000, 4),
		},
		"a background, and a late rise": {
			flat().profiled(1000, 2, 0).withBackground(), oneMore().profiled(1000, 2, 0).withBackground(), profile(8000, 2),
		},
	} {
		if got := Next(&Counted{Name: "BenchmarkA", Old: c.old, New: c.new}, Policy{}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestWhatNeedsNoCounting(t *testing.T) {
	c := &Counted{Name: "BenchmarkA", Old: counted(), New: counted()}
	other := Policy{Filter: regexp.MustCompile("Other")}
	if step, rows := Next(c, other), judgeCounted(c, other).Rows; step.Stage != Done || rows != nil {
		t.Errorf("outside the filter: %+v, and %d row(s)", step, len(rows))
	}
	if c.SameInputs = true; Next(c, Policy{}).Stage != Done {
		t.Error("counted, although its inputs are the same")
	}
}

func TestConfirmingN(t *testing.T) {
	for n, want := range map[int]int{1: 1, 2: 2, 3: 8, 100: 250, 900: 3000, 2000: 5000, 7001: 8000} {
		if got := confirmingN(n); got != want {
			t.Errorf("confirmingN(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestAShortNoisyCountIsRecounted(t *testing.T) {
	if l := (look{n: 100, old: sorted{0, 9}, new: sorted{0, 0}, matters: 2}); l.quiet() {
		t.Error("runs that lie 9 apart were taken as quiet")
	}
}
