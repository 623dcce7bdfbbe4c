package gate

// This file decides what to measure next, by the plan that look.go draws.

import (
	"math"
	"slices"
	"time"
)

// Stage is a kind of measurement.
type Stage int

// The stages.
const (
	Done         Stage = iota
	Count              // a few samples in one process
	Confirm            // rounds: one sample in each process
	Reach              // as Count, but one long sample, and pools are emptied
	ConfirmReach       // as Confirm, for that
	Still              // a profile while the benchmark waits, to find background goroutines
	Profile            // a profile of the operations, to name lines
)

// Step is the next measurement to take on both sides.
type Step struct {
	Stage   Stage
	N       int           // operations in a sample; a Count of a new length replaces all samples
	Times   int           // samples
	Natural bool          // the collector is left alone
	Pause   time.Duration // for Still
	NoSetUp bool          // rounds need no short run to subtract
}

// Effort is how long the user wants samples to be.
type Effort struct {
	Time       time.Duration // the least length of a sample, in time
	Iterations int           // and in operations
	Count      int           // the least number of samples
}

// Reach is how far into a benchmark the gate looks for a rise that starts late.
func (e Effort) Reach() time.Duration { return max(min(25*e.Time, time.Second), e.sampleTime()) }

// A longer run of a quick operation costs nothing, and drowns the runtime's strays.
func (e Effort) sampleTime() time.Duration { return max(e.Time, 10*time.Millisecond) }

const (
	// An operation that takes up to fineTime gets samples of fineN or more, which hold
	// one allocation in 1,000 twice.
	fineN    = 2000
	fineTime = 250 * time.Microsecond
	// If a quicker operation than this starts to allocate late, its run takes far longer than planned.
	quickestPace = 10 * time.Nanosecond
	// A collector that is left alone adds about this many nanoseconds for each byte.
	collectingTime = 0.3
	// A small rise is confirmed in samples this many times longer.
	lengthening = 4
	// Samples that take less than this are taken again for the sake of a finer resolution.
	cheapSample = 100 * time.Millisecond
	// So many samples are asked for at once.
	batch = 3
	// Beside a background goroutine, every allocation of a round is recorded.
	mostRecordedInARound = 500_000
)

// Next returns the measurement that a benchmark's verdict still needs.
func Next(c *Counted, policy Policy, effort Effort) Step {
	if !c.needsCounts(policy) {
		return Step{}
	}
	near, far := c.looks(policy.Tolerance)
	counted := c.New.Samples[Count].N()
	count := func(least int) Step {
		n := max(operationsIn(effort.sampleTime(), c.pace()), effort.Iterations, least)
		return Step{Stage: Count, N: inThousands(n), Times: max(batch, effort.Count)}
	}
	if counted == 0 {
		return count(1)
	}
	// Samples that are too short for the promised resolution can still show an obvious rise.
	tooShort := counted < fineN && c.pace() <= fineTime
	if !tooShort || near.anyMetric(Count, func(c comparison) bool { return c.obvious() && c.rise() > 0 }) {
		if step := near.next(); step.Stage != Done || near.anyRose() {
			return step
		}
	}
	if tooShort {
		return count(fineN)
	}
	if far.samples(Reach) == 0 {
		pace := c.pace() + time.Duration(collectingTime*c.New.Samples[Count].PerOp().Bytes)
		return Step{Stage: Reach, N: inThousands(max(operationsIn(effort.Reach(), pace), counted)), Times: 1, Natural: true}
	}
	return far.next()
}

func (c *Counted) needsCounts(policy Policy) bool {
	return c.Old != nil && c.New != nil && !c.SameInputs && policy.selects(c.row())
}

func (c *Counted) pace() time.Duration { return max(c.Old.pace(), c.New.pace(), quickestPace) }

func operationsIn(d, pace time.Duration) int { return max(int(d/pace), 1) }

// inThousands rounds a long run up, so that one in 1,000 comes out exact.
func inThousands(n int) int {
	if n < 1000 {
		return n
	}
	return (n + 999) / 1000 * 1000
}

func (l look) next() Step {
	if l.samples(l.confirming) > 0 {
		if l.settled() {
			return Step{}
		}
		return l.rounds(l.New.Samples[l.confirming].N())
	}
	n, doubt := l.doubt()
	// Strays or a background goroutine may be all that keeps it from the promised resolution.
	allocs := l.compare(l.first, allocsMetric)
	blurred := l.isNear() && n >= fineN && allocs.resolution(lengthening) > Promised
	cheap := time.Duration(n)*l.pace() < cheapSample
	switch pause := l.pauseFor(n); {
	case !doubt && !blurred:
		return Step{}
	case l.Background:
		perOp := max(allocs.new.least()/allocs.n, Promised)
		return l.rounds(inThousands(min(n, int(math.Ceil(mostRecordedInARound/perOp)))))
	case l.Paused < pause/2 && (doubt || allocs.noise > allocs.floor):
		return Step{Stage: Still, Pause: pause}
	case l.isNear() && (doubt || cheap) && l.samples(Count) < 2*batch && !l.anyMetric(Count, comparison.obvious):
		return Step{Stage: Count, N: int(allocs.n), Times: batch} // They cost less than rounds.
	case doubt:
		return l.rounds(n)
	}
	return Step{}
}

// doubt reports whether the first stage leaves one, and how long rounds must be to settle it.
func (l look) doubt() (n int, doubt bool) {
	n = l.New.Samples[l.first].N()
	switch {
	case !l.isNear():
		return n, l.anyMetric(Reach, func(c comparison) bool { return c.pastOldNoise() || c.large() })
	case l.anyMetric(Count, comparison.obvious):
		return n, true
	case l.anyMetric(Count, func(c comparison) bool { return c.suspect(lengthening) }):
		return lengthening * n, true
	}
	return n, l.customUnitRose() || l.anyMetric(Count, func(c comparison) bool { return c.reversed().apart() })
}

// obvious says that a rise or a fall needs no longer samples.
func (c comparison) obvious() bool {
	return math.Abs(c.rise()) > max(lengthening*c.margin(), c.allowed)
}

// pauseFor returns a pause in which any goroutine wakes that wakes in every sample of n operations.
func (l look) pauseFor(n int) time.Duration {
	return min(max(2*time.Duration(n)*l.pace(), 100*time.Millisecond), 2*time.Second)
}

// settled says that more rounds would change nothing.
func (l look) settled() bool {
	rounds := l.samples(l.confirming)
	open := func(m metric) bool {
		c := l.compare(l.confirming, m)
		// Until enoughRounds, the band may hold strays, so its width is no reason to give up.
		doubt := c.rise() > max(c.floor, c.allowed)/2
		return rounds < fewestRounds && c.suspect(1) || rounds >= fewestRounds && rounds < enoughRounds && doubt ||
			rounds < mostRounds && c.large() ||
			rounds < fewestRounds && c.reversed().apart()
	}
	return l.anyRose() || !slices.ContainsFunc(metrics, open) && (rounds >= enoughRounds || !l.customUnitRose())
}

func (l look) rounds(n int) Step {
	// For a slow operation, the short run and the lead would be half of a round's work.
	noSetUp := n <= lengthening && !l.Background && l.Old.lacksSetUp() && l.New.lacksSetUp()
	return Step{Stage: l.confirming, N: n, Times: batch, Natural: !l.isNear(), NoSetUp: noSetUp}
}

// lacksSetUp says that a run of one operation counted just what each further one adds.
func (c *Counts) lacksSetUp() bool {
	s := c.Samples[Count]
	each := s.PerOp()
	return slices.ContainsFunc(s.Short, func(r Run) bool {
		return r.Total.Allocs == each.Allocs && math.Abs(r.Total.Bytes-each.Bytes) <= each.Bytes/1000
	})
}
