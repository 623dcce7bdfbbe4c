package gate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// countRounds returns the row of a benchmark, after the rounds that it asks for.
func countRounds(c Counted, policy Policy, next func(round int) Round) (*Row, int) {
	for NextRound(&c, policy, usualEffort) > 0 {
		c.Instructions.Rounds = append(c.Instructions.Rounds, next(len(c.Instructions.Rounds)))
	}
	return Judge(Evidence{Counted: []*Counted{&c}}, policy).Rows[0], len(c.Instructions.Rounds)
}

func rising(percent float64) Round {
	return Round{Old: 1000, New: 1000 + 10*percent, Moved: 10 * max(percent, -percent)}
}

func TestSteadyInstructions(t *testing.T) {
	quiet := *gather(t, model{}, model{}, Policy{})
	for _, c := range []struct {
		percent, tolerance float64
		want               Status
		rounds             int
	}{
		{0, 0, Unchanged, 1}, {1.9, 0, Unchanged, 2}, {2.1, 0, Regressed, 3}, {-5, 0, Improved, 2},
		{9, 0.1, Unchanged, 2}, {11, 0.1, Regressed, 3},
	} {
		row, rounds := countRounds(quiet, Policy{Tolerance: c.tolerance}, func(int) Round { return rising(c.percent) })
		if row.Status != c.want || rounds != c.rounds || row.NoisyInstructions {
			t.Errorf("%+v: got %s after %d rounds, noisy %v", c, row.Status, rounds, row.NoisyInstructions)
		}
	}
}

func TestNoiseNeverDecidesAndTheStatedResolutionHolds(t *testing.T) {
	quiet := *gather(t, model{}, model{}, Policy{})
	random := rand.New(rand.NewPCG(1, 2))
	for _, deviation := range []float64{0.1, 1, 5, 30} {
		noisy := func(percent float64) func(int) Round {
			return func(int) Round {
				r := rising(percent + deviation*random.NormFloat64())
				r.Moved += 10 * deviation
				return r
			}
		}
		const runs = 100
		var falseAlarms, misses, calledNoisy int
		for range runs {
			row, _ := countRounds(quiet, Policy{}, noisy(0))
			if row.Status == Regressed {
				falseAlarms++
			}
			if row.NoisyInstructions {
				calledNoisy++
			}
			if planted, _ := countRounds(quiet, Policy{}, noisy(100*row.InstructionResolution)); planted.Status != Regressed {
				misses++
			}
		}
		if falseAlarms > 0 || misses > runs/50 || deviation >= 1 && calledNoisy < runs*95/100 {
			t.Errorf("noise of %v%%: %d false alarms, %d misses, and %d of %d called noisy", deviation, falseAlarms, misses, calledNoisy, runs)
		}
	}
}

func TestTheSameBadLuckInMapsIsNoRise(t *testing.T) {
	quiet := *gather(t, model{}, model{}, Policy{})
	inMaps := func(unlucky int) func(int) Round {
		return func(round int) Round {
			if round >= unlucky {
				return rising(0)
			}
			return Round{Old: 1000, New: 1030, Moved: 30, InMaps: 30}
		}
	}
	if row, _ := countRounds(quiet, Policy{}, inMaps(4)); row.Status == Regressed {
		t.Error("four unlucky rounds failed")
	}
	if row, _ := countRounds(quiet, Policy{}, inMaps(mostInstructionRounds)); row.Status != Regressed {
		t.Errorf("a rise in every round is %s", row.Status)
	}
}

func TestLuckInMapsDoesNotHideASteadyRise(t *testing.T) {
	quiet := *gather(t, model{}, model{}, Policy{})
	for name, c := range map[string]struct {
		elsewhere float64
		inMaps    [mostInstructionRounds]float64
		want      Status
	}{
		"a few rounds have other luck":  {30, [...]float64{0, -14, 0, 0, 14, 0, -14, 0, 0, 0}, Regressed},
		"the rise is within the limit":  {19, [...]float64{0, 14, 0, 0, 14, 0, -14, 0, 0, 0}, Unsteady},
		"the maps give the rise back":   {30, [...]float64{0, -40, 0, 0, -40, 0, -40, 0, 0, 0}, Unsteady},
		"few rounds have the same luck": {30, [...]float64{0, -40, 30, 0, -40, 30, -40, 0, 30, -10}, Unsteady},
	} {
		row, _ := countRounds(quiet, Policy{}, func(i int) Round {
			return Round{Old: 1000, New: 1000 + c.elsewhere + c.inMaps[i], Moved: c.elsewhere + math.Abs(c.inMaps[i]), InMaps: c.inMaps[i]}
		})
		if row.Status != c.want {
			t.Errorf("%s: got %s, want %s", name, row.Status, c.want)
		}
	}
}

func TestMissingRoundsAreNoPass(t *testing.T) {
	c := gather(t, model{}, model{}, Policy{})
	c.Instructions.Rounds = []Round{rising(50)}
	if v := Judge(Evidence{Counted: []*Counted{c}}, Policy{}); v.Outcome() != Unusable {
		t.Errorf("one round of a rise is %s", v.Outcome())
	}
	c.Instructions.NotCounted = "too slow"
	if v := Judge(Evidence{Counted: []*Counted{c}}, Policy{}); len(v.Gaps) != 1 || v.Gaps[0].Why != "too slow" || v.Rows[0].InstructionResolution > 0 {
		t.Errorf("got gaps %v, and a resolution of %v", v.Gaps, v.Rows[0].InstructionResolution)
	}
}

func TestOnlyAClearSlowdownIsNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		looks, is float64
		named     bool
		mostPairs int
	}{{1, 1, false, 0}, {2, 1, false, 4}, {1.1, 1.1, false, mostPairs}, {1.3, 1.3, true, fewestPairs}, {1000, 1000, true, fewestPairs}} {
		counted := gather(t, model{pace: time.Microsecond}, model{pace: time.Duration(c.looks * 1000)}, Policy{})
		for _, wanted := NextTiming(counted, Policy{}); wanted; _, wanted = NextTiming(counted, Policy{}) {
			drift := 1 + random.Float64() // of the machine, which both turns of a pair share
			counted.Times = append(counted.Times, TimePair{drift, drift * c.is * (1 + 0.02*random.NormFloat64())})
		}
		row := Judge(Evidence{Counted: []*Counted{counted}}, Policy{}).Rows[0]
		if row.Status != Unchanged || (row.Slower != nil) != c.named || len(counted.Times) > c.mostPairs {
			t.Errorf("%+v: got %s and %+v after %d pairs", c, row.Status, row.Slower, len(counted.Times))
		}
	}
}

func TestAStrayInTheFirstRoundIsOutvoted(t *testing.T) {
	stray, same := Round{Old: 1000, New: 1037, Moved: 37}, Round{Old: 1000, New: 1000}
	for name, c := range map[string]struct {
		rounds []Round
		want   Status
	}{
		"three same rounds follow": {[]Round{stray, same, same, same}, Unchanged},
		"two are too few":          {[]Round{stray, same, same}, ""},
		"it strays again":          {[]Round{stray, same, stray, same}, ""},
		"it is a rise":             {[]Round{stray, stray, stray}, Regressed},
	} {
		if e := (Instructions{Rounds: c.rounds}).estimate(0); e.status != c.want || c.want != "" && e.noisy {
			t.Errorf("%s: got %+v, want %q", name, e, c.want)
		}
	}
}
