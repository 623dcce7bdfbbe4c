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
	// Recording takes 1 to 10 µs an allocation, by the depth of its stack.
	profiledAllocations     = 50_000
	mostProfiledAllocations = 3_000_000
)

// Next returns the measurement that is still wanted of a benchmark.
func Next(c *Counted, policy Policy) Step {
	switch {
	case !c.needsCounts(policy):
		return Step{}
	case min(len(c.Old.Runs), len(c.New.Runs)) < 2:
		return Step{Stage: Count}
	case !c.New.Recounted:
		return c.nextAfterCount()
	case len(c.New.Rounds) == 0:
		return c.nextAfterRecount()
	case c.inBackground():
		return c.nextInBackground()
	case c.mayHaveBackground():
		return Step{Stage: Profile, N: c.profilingN(), Times: firstRounds}
	}
	return c.nextAfterRounds(policy.Tolerance)
}

func (c *Counted) nextAfterCount() Step {
	if c.clearedByCount() && !c.customUnitRose() {
		return Step{}
	}
	return Step{Stage: Recount, N: confirmingN(c.commonN()), Times: max(recountRuns, len(c.New.Runs))}
}

func (c *Counted) nextAfterRecount() Step {
	if c.differsOnRecount() || c.customUnitRose() {
		return Step{Stage: Confirm, N: c.New.Runs[0].N - 1, Times: firstRounds}
	}
	return Step{}
}

// nextAfterRounds stops early only on a plain rise, or on no sign of one. It goes
// past enoughRounds only for a large rise that noise still hides.
func (c *Counted) nextAfterRounds(tolerance float64) Step {
	rounds := len(c.New.Rounds)
	moreRounds := Step{Stage: Confirm, N: c.New.Rounds[0].Short.N, Times: enoughRounds - rounds%enoughRounds}
	mayRise := c.anyChange(change.mayRise, tolerance) || c.customUnitRose() || c.roseExactlyOnRecount()
	switch {
	case c.anyChange(change.plainlyRose, tolerance):
		return c.nextForLines()
	case rounds < enoughRounds && mayRise:
		return moreRounds
	case c.anyChange(change.rose, tolerance):
		return c.nextForLines()
	case rounds < mostRounds && c.anyChange(change.isLarge, tolerance):
		return moreRounds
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

// confirmingN lengthens a short run by up to 2.5 times, toward confirmN. An operation
// so slow that it ran only once or twice is left at that.
func confirmingN(n int) int {
	if n <= 2 {
		return n
	}
	longer := min(math.Ceil(float64(n)*confirmN/FineN), confirmN)
	return int(inThousands(max(float64(n), longer)))
}

// inThousands rounds a long run up, so that one in 1,000 comes out exact.
func inThousands(n float64) float64 {
	if n < FineN {
		return n
	}
	return 1000 * math.Ceil(n/1000)
}

// mayHaveBackground says that both sides allocate while the benchmark stands still,
// and that no profile has yet shown where.
func (c *Counted) mayHaveBackground() bool {
	return min(c.Old.IdleAllocs, c.New.IdleAllocs) >= fewAllocations && c.New.Profiled == nil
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

// profilesMissTheRise says that the profiles show under half of a proven rise, as
// when it starts later than they end.
func (c *Counted) profilesMissTheRise() bool {
	return slices.ContainsFunc(metrics, func(m metric) bool {
		total := func(side *Counts) float64 {
			return inOrder(each(side.Profiled, func(p Profiled) float64 { return m.of(p.Total) })).median()
		}
		ch := c.changeInTotals(m)
		return ch.rose(0) && total(c.New)-total(c.Old) < ch.medianRise()/ch.n/2
	})
}
