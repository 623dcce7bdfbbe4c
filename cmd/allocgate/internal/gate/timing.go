package gate

// Time never gates, but instructions do not show cache misses or waiting, so a
// benchmark that is clearly slower is named.
//
// On a shared machine, the same code's time drifts by half within seconds. So the
// sides take turns, each time in a fresh process, and only the ratio within a pair of
// turns is used:
//
//	old 10 new 13    old 15 new 19    old 11 new 14    ...    27% slower (25% to 30%)

import (
	"time"

	"golang.org/x/perf/benchmath"
)

const (
	// Merely linking in another order has moved a benchmark's time by 9%.
	namedSlowdown = 1.15
	// A ratio below this is no reason to look, or to keep looking.
	suspectSlowdown = 1.08

	fewestPairs = 8
	mostPairs   = 20
	// Most runs this short are not interrupted, and a turn takes the middle one of several.
	timedRun    = time.Millisecond
	runsOfATurn = 5
	// Beyond this ratio, one number of operations is too few for one side or too many for the other.
	unlikePaces = 4
)

// TimePair is each side's nanoseconds per operation, taken one right after the other.
type TimePair struct{ Old, New float64 }

// Slowdown is the working tree's time over the base's, with its 95% confidence interval.
type Slowdown struct {
	Ratio float64 `json:"ratio"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Pairs int     `json:"pairs"`
}

// Timing is one more pair of turns.
type Timing struct {
	Old, New Step
	Looks    float64       // how much slower the benchmark seemed, as a ratio
	Cost     time.Duration // an estimate for all the pairs, without set-up
}

// NextTiming returns the pair that is still wanted of a benchmark, if any.
func NextTiming(c *Counted, policy Policy) (t Timing, wanted bool) {
	if !c.needsCounts(policy) {
		return t, false
	}
	turn := Step{Stage: Count, N: operationsIn(timedRun, c.pace()), Times: runsOfATurn, Natural: true}
	if c.pace() > runsOfATurn*timedRun {
		turn.Times = 1
	}
	t = Timing{Old: turn, New: turn, Looks: c.looksSlower(policy)}
	if oldPace := max(c.Old.Pace, quickestPace); c.pace() > unlikePaces*oldPace {
		t.Old.N = operationsIn(timedRun, oldPace)
	}
	t.Cost = fewestPairs * time.Duration(turn.Times*(turn.N+1)+3) * (c.Old.Pace + c.New.Pace)
	switch pairs := len(c.Times); {
	case pairs < 2:
		return t, t.Looks >= suspectSlowdown
	case pairs >= mostPairs || estimateSlowdown(c.Times).Ratio < suspectSlowdown:
		return t, false
	case pairs < fewestPairs:
		return t, true
	}
	s := estimateSlowdown(c.Times)
	return t, s.Low < namedSlowdown && namedSlowdown <= s.High
}

// looksSlower takes the largest of the hints that counting left behind.
func (c *Counted) looksSlower(policy Policy) float64 {
	return max(
		ratio(TimePair{float64(c.Old.Pace), float64(c.New.Pace)}),
		ratio(TimePair{c.Old.Samples[Count].quickest(), c.New.Samples[Count].quickest()}),
		1+c.Instructions.estimate(policy.Tolerance).rise,
	)
}

// quickest returns the nanoseconds of an operation, in the run that was disturbed least.
func (s Samples) quickest() float64 { return s.nanoseconds(sorted.least) }

// Typical is for the middle run. The quickest may be one in which nothing contended.
func (s Samples) Typical() float64 { return s.nanoseconds(sorted.median) }

// Set-up under the timer is in the short runs too, and cancels out.
func (s Samples) nanoseconds(pick func(sorted) float64) float64 {
	times := func(runs []Run) sorted {
		if len(runs) == 0 {
			return sorted{0}
		}
		return inOrder(each(runs, func(r Run) float64 { return float64(r.Time) }))
	}
	return max(pick(times(s.Long))-times(s.Short).least(), 0) / float64(max(s.N(), 1))
}

func ratio(p TimePair) float64 {
	if p.Old <= 0 || p.New <= 0 { // The clock is too coarse, or the set-up too noisy, to tell.
		return 1
	}
	return p.New / p.Old
}

// estimateSlowdown takes the median, so a few disturbed pairs do not move it.
func estimateSlowdown(pairs []TimePair) Slowdown {
	s := benchmath.AssumeNothing.Summary(benchmath.NewSample(each(pairs, ratio), &benchmath.DefaultThresholds), 0.95)
	return Slowdown{Ratio: s.Center, Low: s.Lo, High: s.Hi, Pairs: len(pairs)}
}

// provenSlowdown returns nil unless the benchmark is clearly slower.
func provenSlowdown(pairs []TimePair) *Slowdown {
	if len(pairs) < fewestPairs {
		return nil
	}
	if s := estimateSlowdown(pairs); s.Ratio >= namedSlowdown && s.Low >= suspectSlowdown {
		return &s
	}
	return nil
}
