package gate

import (
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

func rowOf(old, current *Counts) *Row {
	return judgeCounted(&Counted{Name: "BenchmarkA", Old: old, New: current}, Policy{}).Rows[0]
}

// shortRuns puts strays into the short run of each round.
func (c *Counts) shortRuns(totals ...float64) *Counts {
	for i, allocs := range totals {
		c.Rounds[i].Short.Total.Allocs = allocs
	}
	return c
}

func TestAnExactRiseNeedsRunsThatRepeat(t *testing.T) {
	noisy := func() *Counts { return recounted(0, 10, 20, 30) }
	for name, c := range map[string]struct {
		old, new *Counts
		want     float64
	}{
		"both repeat":       {noisy().rounds(5, 5, 90), noisy().rounds(25, 25, 90), 20},
		"the old varies":    {noisy().rounds(5, 6, 90), noisy().rounds(25, 25, 90), 0},
		"the new varies":    {noisy().rounds(5, 5, 90), noisy().rounds(25, 26, 90), 0},
		"short runs vary":   {noisy().rounds(5, 5, 90), noisy().rounds(25, 25, 90).shortRuns(0, 1, 2), 0},
		"a recount repeats": {steady(0).rounds(5, 6, 90), steady(20).rounds(25, 26, 90), 20},
		"a recount varies":  {noisy().rounds(5, 6, 90), recounted(20, 30, 40, 50).rounds(25, 26, 90), 0},
	} {
		if got := (&Counted{Old: c.old, New: c.new}).change(allocsMetric).exact; got != c.want {
			t.Errorf("%s: an exact rise of %v, want %v", name, got, c.want)
		}
	}
}

func TestStatusOfRounds(t *testing.T) {
	sixOf := func(total float64) *Counts { return steady(total).rounds(times(6, total)...) }
	for name, c := range map[string]struct {
		old, new *Counts
		want     Status
	}{
		"only the new side":     {nil, counted(0, 0), Added},
		"a fall":                {sixOf(1000), sixOf(900), Improved},
		"a fall in cold rounds": {sixOf(1000), steady(1000).rounds(times(6, 900)...), Unchanged},
		"a fall beside a background": {
			sixOf(0).profiled(1000, 6, 2).withBackground(), sixOf(0).profiled(1000, 6, 1).withBackground(), Improved,
		},
		"a trifling fall":       {sixOf(1000), sixOf(990), Unchanged},
		"a few, in cold rounds": {sixOf(0), steady(0).rounds(times(mostRounds, 10)...), Unsteady},
		// A longest profile ends the search for lines.
		"many, in cold rounds": {
			sixOf(0).profiled(literalN, 2, 0), steady(0).rounds(times(6, 9000)...).profiled(literalN, 2, 0), Regressed,
		},
		"a rise whose lines are not yet found": {
			sixOf(0).profiled(1000, 2, 0), sixOf(9000).profiled(1000, 2, 0), Regressed,
		},
		"a background on the old side alone": {
			sixOf(0).profiled(literalN, 6, 0).withBackground(), sixOf(9000).profiled(literalN, 6, 0), Regressed,
		},
	} {
		if got := rowOf(c.old, c.new).Status; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAFallWithinTheToleranceIsNoNews(t *testing.T) {
	c := &Counted{Old: steady(10_000).rounds(10_000, 10_000), New: steady(9700).rounds(9700, 9700)}
	if ch := c.change(allocsMetric); !ch.fell(0) || ch.fell(0.05) {
		t.Errorf("3%% fewer: fell is %v, and %v with a tolerance of 5%%", ch.fell(0), ch.fell(0.05))
	}
}

func TestAColumnFollowsItsCount(t *testing.T) {
	for _, c := range []struct {
		column, counted Status
		setUpGrew       bool
		want            Status
	}{
		{Regressed, Regressed, true, Regressed},
		{Improved, Improved, false, Improved},
		{Unsteady, Unsteady, false, Unchanged},
		{Regressed, Unchanged, false, Unchanged},
		{Regressed, Unchanged, true, SetUp},
		{Improved, Unchanged, true, Unchanged},
	} {
		if got := columnStatus(c.column, c.counted, c.setUpGrew); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSetUpIsComparedOnlyAtOneLength(t *testing.T) {
	for name, c := range map[string]struct {
		old, new *Counts
		setUp    float64
		want     bool
	}{
		"more":            {steady(0), steady(9), 9, true},
		"the same":        {steady(0), steady(0), 0, false},
		"with no recount": {counted(0, 0), counted(9, 9), 9, false},
		"in a background": {steady(0).withBackground(), steady(9).withBackground(), 9, false},
	} {
		c.new.Once.Total.Allocs = c.setUp
		if got := (&Counted{Old: c.old, New: c.new}).setUpGrew(allocsMetric); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARowShowsTheLinesOfTheUnitThatRose(t *testing.T) {
	lines := allocsite.Risen{InAllocs: []allocsite.Site{{}}, InBytes: []allocsite.Site{{Larger: true}}}
	for larger, risen := range map[bool]model{false: {perOp: 2}, true: {perOp: 1, size: 80}} {
		c, _ := gather(t, model{perOp: 1}, risen, Policy{})
		c.Sites = lines
		if sites := judgeCounted(c, Policy{}).Rows[0].Sites; len(sites) != 1 || sites[0].Larger != larger {
			t.Errorf("%+v: got %+v", risen, sites)
		}
	}
}

func TestResolutionAllowsForABackgroundAndATolerance(t *testing.T) {
	short := func() *Counts { return steady(0).rounds(0, 0).profiled(100, 6, 0).withBackground() }
	if got := rowOf(short(), short()).Resolution; got != 0.05 {
		t.Errorf("from profiles of 100 operations: %v", got)
	}
	c := &Counted{Old: steady(20 * literalN), New: steady(20 * literalN)}
	if got := judgeCounted(c, Policy{Tolerance: 0.1}).Rows[0].Resolution; got != 2.001 {
		t.Errorf("with a tolerance of 2 allocations: %v", got)
	}
}

func TestASlowOperationGetsAFineResolutionOnlyFromALongRun(t *testing.T) {
	for want, m := range map[float64]model{
		1:     {n: 1000, time: time.Millisecond},
		0.008: {n: 1000, time: 400 * time.Microsecond},
		0.004: {n: FineN, time: time.Millisecond},
	} {
		if c, _ := gather(t, m, m, Policy{}); c.resolution() != want {
			t.Errorf("%d operations of %v: got %v, want %v", m.n, m.time, c.resolution(), want)
		}
	}
}

func TestColumnsComeFromTheLongestRuns(t *testing.T) {
	b := new(Counted).columns(steady(0).rounds(6*literalN).reporting("hits/op", 7))
	allocs, hits := b.Samples("allocs/op"), b.Samples("hits/op")
	if !slices.Equal(slices.Concat(allocs, hits), samples{3, 7}) {
		t.Errorf("%v allocs/op and %v hits/op", allocs, hits)
	}
}

func TestPerOpKeepsMoreDigitsBelowOne(t *testing.T) {
	for total, want := range map[float64]float64{-3: 0, 12: 0.00012, 300_012: 3} {
		if got := perOp(total, literalN); got != want {
			t.Errorf("%v in all: %v, want %v", total, got, want)
		}
	}
}
