package gate

import (
	"math"
	"slices"
	"time"
)

// Stage is a kind of measurement. Each costs more than the one before it, and is
// taken only of benchmarks that the one before it did not clear.
type Stage int

// The stages.
const (
	Done    Stage = iota
	Count         // each side picks a length, and runs it twice or more
	Recount       // both sides run the same length
	Confirm       // rounds of n and 2n, and a pause
	Profile       // rounds that record every allocation, and a pause
)

// Step is the next measurement to take on both sides.
type Step struct {
	Stage Stage
	N     int // operations
	Times int // runs or rounds
	// onlyNames says that the verdict is known, and the step is to find the lines.
	onlyNames bool
}

func (s Step) decides() bool { return s.Stage != Done && !s.onlyNames }

const (
	recountRuns = 4
	firstRounds = 2 // enough to see that nothing rose
	mostRounds  = 3 * enoughRounds
	confirmN    = 5000 // one allocation in 1,000 then stands above fewAllocations
	// Recording takes about a microsecond an allocation.
	profiledAllocations     = 50_000
	mostProfiledAllocations = 3_000_000
)

// Next returns the measurement that is still wanted of a benchmark.
func Next(c *Counted, policy Policy) Step {
	if !c.needsCounts(policy) {
		return Step{}
	}
	tolerance, rounds := policy.Tolerance, len(c.New.Rounds)
	switch {
	case len(c.Old.Runs) < 2 || len(c.New.Runs) < 2:
		return Step{Stage: Count}
	case !c.New.Recounted && c.clearedByCount() && !c.customUnitRose():
		return Step{}
	case !c.New.Recounted:
		return Step{Stage: Recount, N: confirmingN(c.commonN()), Times: max(recountRuns, len(c.New.Runs))}
	case rounds == 0 && !c.differsOnRecount() && !c.customUnitRose():
		return Step{}
	case rounds == 0:
		return Step{Stage: Confirm, N: c.New.Runs[0].N - 1, Times: firstRounds}
	case c.inBackground():
		return c.nextInBackground()
	case c.busyWhenIdle() && c.New.Profiled == nil:
		return Step{Stage: Profile, N: c.profilingN(), Times: firstRounds}
	}

	confirm := Step{Stage: Confirm, N: c.New.Rounds[0].Short.N, Times: enoughRounds - rounds%enoughRounds}
	mayRise := c.anyChange(change.mayRise, tolerance) || c.customUnitRose() || c.roseExactlyOnRecount()
	switch {
	case c.anyChange(change.plainlyRose, tolerance):
		return c.nextForLines()
	case rounds < enoughRounds && mayRise:
		return confirm
	case c.anyChange(change.rose, tolerance):
		return c.nextForLines()
	case rounds < mostRounds && c.anyChange(change.largeButUnproven, tolerance):
		return confirm
	}
	return Step{}
}

func (c *Counted) needsCounts(policy Policy) bool {
	onBothSides := c.Old != nil && c.New != nil
	return onBothSides && !c.SameInputs && policy.selects(c.row())
}

// commonN prefers the new side's length, to reach a rise that starts late, unless
// the old side would take far too long over it.
func (c *Counted) commonN() int {
	old := c.Old.Runs[0]
	times := min(max(float64(time.Second)/float64(max(old.Time, 1)), 4), 32)
	return int(min(float64(c.New.Runs[0].N-1), times*float64(old.N-1)))
}

func confirmingN(n int) int {
	if n <= 2 {
		return n
	}
	return int(inThousands(float64(max(n, min((n*confirmN+FineN-1)/FineN, confirmN)))))
}

// inThousands rounds a long run up, so that one in 1,000 comes out exact.
func inThousands(n float64) float64 {
	if n < FineN {
		return n
	}
	return 1000 * math.Ceil(n/1000)
}

func (c *Counted) busyWhenIdle() bool {
	return min(c.Old.IdleAllocs, c.New.IdleAllocs) >= fewAllocations
}

func (c *Counted) nextInBackground() Step {
	if step := c.nextForLines(); step.Stage != Done {
		step.onlyNames = false
		return step
	}
	if rounds := len(c.New.Profiled); rounds < enoughRounds {
		return Step{Stage: Profile, N: c.New.ProfiledN, Times: enoughRounds - rounds}
	}
	return Step{}
}

// nextForLines asks for a short profile, and for longer ones until one shows the
// rise. The first profile can still change the verdict, by finding a background
// goroutine that wakes too seldom for Confirm's pause.
func (c *Counted) nextForLines() Step {
	longest := int(c.longestProfile())
	switch {
	case c.New.Profiled == nil:
		return Step{Stage: Profile, N: c.profilingN(), Times: firstRounds}
	case c.New.ProfiledN < longest && c.profilesMissTheRise():
		return Step{Stage: Profile, N: min(8*c.New.ProfiledN, longest), Times: firstRounds, onlyNames: true}
	}
	return Step{}
}

// profilingN returns a length that is quick to record, yet shows the rise a few times.
func (c *Counted) profilingN() int {
	ch := c.changeInTotals(allocsMetric)
	n := min(profiledAllocations/max(ch.new.median()/ch.n, 1), 4*confirmN)
	if rise := ch.medianRise(); rise >= fewAllocations {
		n = max(n, (fewAllocations+1)*ch.n/rise)
	}
	return int(min(max(inThousands(min(n, c.longestProfile())), fewAllocations), ch.n))
}

func (c *Counted) longestProfile() float64 {
	ch := c.changeInTotals(allocsMetric)
	return min(ch.n, mostProfiledAllocations*ch.n/max(ch.new.median(), 1))
}

func (c *Counted) profilesMissTheRise() bool {
	return slices.ContainsFunc(metrics, func(m metric) bool {
		total := func(side *Counts) float64 {
			return inOrder(each(side.Profiled, func(p Profiled) float64 { return m.of(p.Total) })).median()
		}
		ch := c.changeInTotals(m)
		return ch.rose(0) && total(c.New)-total(c.Old) < ch.medianRise()/ch.n/2
	})
}
