package drive

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	controlRuns = 16
	// mostStages is how many timers in one wait are each taken for a stage of it.
	mostStages = 4
)

// experimentOnLoop runs the experiments on a retry loop. Those that no rule needs
// are passed over by [lab.run].
func (l *lab) experimentOnLoop() {
	first := l.firstSeriesOfLoop()
	if !canBeProbed(first) {
		return
	}
	waits := chooseWaits(first)
	p := l.learn(first, waits.all(), controlRuns)

	p.trySuccesses(attemptsAround(waits.full), record.StartRecounts)
	l.repeat(record.StartRecounts, p.plan(record.CancelBeforeStart, 0, 2))
	if p.shape.FirstAttempt > 0 {
		p.tryDeadlineInWait(record.Wait{}, time.Nanosecond) // in the wait before the first attempt
	}
	for _, n := range attemptsAround(waits.full) {
		p.tryEndsInAttempt(n, record.StartRecounts)
	}
	for _, n := range waits.full {
		p.tryEndsInWait(n)
		p.tryLaterEndsInWait(n, record.StartRecounts)
		p.tryTies(n, true)
	}
	for _, n := range waits.odd {
		p.tryEachEndOnce(n)
	}
	// This outlasts a timeout for each attempt, which may strand a goroutine.
	l.once(record.Plan{Experiment: record.Slow, SucceedAt: 2, SlowAttempts: 1, AttemptTime: time.Hour})
	p.trySlowAttempts(record.CoinTosses / 2)
	p.tryEndsAfterSuccess(record.CoinTosses)
	p.trySharing()

	probed := slices.Concat(waits.full, waits.odd)
	for _, n := range waits.rest {
		if !l.watchdog.spent(everyWaitPatiences) {
			p.tryEachEndOnce(n)
			probed = append(probed, n)
		}
	}
	slices.Sort(probed)
	l.evidence.Probed[first.Failure] = probed

	p.tryEndless(record.HighestLimit)
	l.once(p.control) // A loop with a retry budget or a breaker may have changed by now.
	l.once(p.plan(record.TimedOut, 0, 2))
}

// firstSeriesOfLoop fails attempts with the wrapped form of the first error that is meant
// to be retried. If the loop knows only the bare form, the other rules can still use that.
func (l *lab) firstSeriesOfLoop() *record.Series {
	long := record.Plan{Experiment: record.Long, SucceedAt: record.LongLoop}
	first := l.once(long)
	if named, _ := l.usual.(*record.OpError); named != nil && first.GaveUp() && !first.Retried() {
		l.usual, l.evidence.Series = &record.OpError{Err: named.Err}, nil
		return l.once(long)
	}
	return first
}

// canBeProbed reports whether the first series shows a subject that virtual time can drive.
func canBeProbed(first *record.Series) bool {
	return len(first.Attempts) > 0 && first.Trouble != record.TimeStopped && !first.NeverWoke()
}

// attemptsAround lists the first attempt, and those on both sides of the waits.
func attemptsAround(waits []int) []int {
	attempts := []int{1}
	for _, n := range waits {
		attempts = append(attempts, n, n+1)
	}
	return slices.Compact(attempts)
}

// prober ends the context at chosen points of a subject whose shape it knows.
type prober struct {
	*lab
	first   *record.Series
	control record.Plan
	shape   record.Shape
	// controls are the series that the shape was learnt from.
	controls record.List
	// lostATie says that one tie has been lost beyond doubt, so more would add nothing.
	lostATie bool
}

// learn makes control runs as far as the waits, under the first series' kind of failure.
func (l *lab) learn(first *record.Series, waits []int, runs int) *prober {
	l.evidence.Probed[first.Failure] = waits
	reach := l.evidence.Shape(first.Failure).Reach
	p := &prober{lab: l, first: first}
	p.control = p.plan(record.Control, 0, reach+1)
	if first.Trouble != "" && len(first.Attempts) == reach {
		p.control.SucceedAt-- // stops short of the trouble
	}
	l.repeat(runs, p.control)

	p.controls = l.evidence.Series.Of(record.Long, record.Control).Under(first.Failure)
	p.shape = record.ShapeOf(waits, p.controls)
	l.linger = 2 * p.shape.LongestWait()
	return p
}

func (p *prober) plan(e record.Experiment, n, succeedAt int) record.Plan {
	return record.Plan{Experiment: e, N: n, SucceedAt: succeedAt, Failure: p.first.Failure}
}

func (p *prober) wait(n int) record.Wait { return record.WaitOf(n, p.controls) }

// tryEndless looks further for the limit of a subject that has shown none.
func (p *prober) tryEndless(highestLimit int) {
	if p.first.Unlimited() {
		p.once(p.plan(record.Endless, 0, highestLimit+1))
	}
}

// tryEndsAfterSuccess ends a consumer's context in an attempt that succeeds, and in any
// wait that follows, since other code may run them.
func (p *prober) tryEndsAfterSuccess(tosses int) {
	if !p.evidence.Intent.Consumer {
		return
	}
	plan := p.plan(record.CancelInWait, 1, 2)
	plan.Odd = record.Odd{From: 1, To: 1, Succeeds: true}
	p.once(plan)
	plan.Experiment = record.CancelInAttempt
	p.repeatUntil(tosses, plan, (*record.Series).WentOn)
}

func (p *prober) trySuccesses(attempts []int, times int) {
	for _, n := range attempts {
		p.repeat(times, p.plan(record.Success, 0, n))
	}
}

// tryEachEndOnce is the least that shows a fault in attempt n or wait n.
func (p *prober) tryEachEndOnce(n int) {
	p.once(p.plan(record.Success, 0, n))
	p.once(p.plan(record.CancelInAttempt, n, n+1))
	p.tryDeadlineInAttempt(n)
	p.tryEndsInWait(n)
	p.tryTies(n, false)
}

func (p *prober) tryEndsInAttempt(n, times int) {
	p.repeat(times, p.plan(record.CancelInAttempt, n, n+1))
	p.once(p.plan(record.CancelInAttempt, n, n))
	p.tryDeadlineInAttempt(n)
	p.tryUnderFarDeadline(p.plan(record.CancelInAttempt, n, n+1))
}

// tryUnderFarDeadline repeats a cancel for a subject that asks for the deadline, and
// so may run other code when there is one.
func (p *prober) tryUnderFarDeadline(cancel record.Plan) {
	if cancel.FarDeadline = true; p.first.AskedDeadline {
		p.once(cancel)
	}
}

// tryDeadlineInAttempt has attempt n block until a deadline that follows its start.
func (p *prober) tryDeadlineInAttempt(n int) {
	var starts time.Duration
	for _, s := range p.controls {
		if len(s.Attempts) >= n {
			starts = max(starts, s.Attempts[n-1].Start)
		}
	}
	plan := p.plan(record.DeadlineInAttempt, n, n+1)
	plan.After = min(starts, record.Year) + time.Millisecond
	p.once(plan)
}

// tryEndsInWait ends the context as wait n begins, and as each later stage of it does.
func (p *prober) tryEndsInWait(n int) {
	w := p.wait(n)
	if w.Longest == 0 {
		return
	}
	// Jitter can make a wait zero, and then there is none to cancel in.
	p.repeatUntil(record.CoinTosses, p.plan(record.CancelInWait, n, n+1), (*record.Series).EndedAsPlanned)
	// A deadline 1 ns away leaves a tiny range to jitter that looks at it.
	p.tryDeadlineInWait(w, time.Nanosecond)

	plan := p.plan(record.CancelInWait, n, n+1)
	p.tryUnderFarDeadline(plan)
	for plan.Timers = 1; plan.Timers < min(p.first.Attempts[n-1].WaitTimers, mostStages); plan.Timers++ {
		p.once(plan)
	}
}

// tryLaterEndsInWait ends the context halfway through wait n, and just before its end.
func (p *prober) tryLaterEndsInWait(n, recounts int) {
	w := p.wait(n)
	if w.Longest == 0 {
		return
	}
	plan := p.plan(record.CancelInWait, n, n+1)
	p.repeat(recounts-1, plan)
	for _, plan.After = range []time.Duration{w.Shortest / 2, max(w.Shortest-1, 0)} {
		p.once(plan)
	}
	p.tryDeadlineInWait(w, max(w.Shortest/2, 1))
}

// tryDeadlineInWait sets a deadline so far into the wait. If earlier waits have
// jitter, it may fall in a later one.
func (p *prober) tryDeadlineInWait(w record.Wait, into time.Duration) {
	plan := p.plan(record.DeadlineInWait, 0, w.N+2)
	plan.After = min(w.Begins, record.Year) + into
	p.once(plan)
}
