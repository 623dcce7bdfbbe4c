// Package record holds what a series was meant to do and what it did. A series is
// one call of the loop or client under test. All of it is plain data: package
// drive writes it, and package rules reads it. What is particular to one kind of
// subject comes in as a [Failure] and a [Detail], from a package such as httprecord.
package record

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Experiment says what is done to a series.
type Experiment string

// Every check starts with these two, from which it learns the attempts and waits.
const (
	Long    Experiment = "long"    // attempts fail for as long as the subject goes on
	Control Experiment = "control" // the same, as far as the waits that are probed
)

// Experiments that leave the context alive.
const (
	Endless  Experiment = "endless" // a Long series that found no limit, taken further
	Success  Experiment = "success"
	Sample   Experiment = "sample"    // more control runs, to see what jitter can do
	Slow     Experiment = "slow"      // attempts take long, to meet the subject's own timeouts
	TimedOut Experiment = "timed-out" // the first attempt fails with DeadlineExceeded
)

// Experiments that end the context at a moment when the subject is not running.
const (
	CancelBeforeStart Experiment = "cancel-before-start"
	CancelInAttempt   Experiment = "cancel-in-attempt"
	CancelInWait      Experiment = "cancel-in-wait"
	DeadlineInAttempt Experiment = "deadline-in-attempt"
	DeadlineInWait    Experiment = "deadline-in-wait"
)

// Experiments that force a tie: the context has ended when the timer wakes the loop.
const (
	// TieByClock cancels from a timer that is due at the same instant as the loop's.
	TieByClock Experiment = "tie-by-clock"
	// TieByDeadline gives the context a deadline at that instant. It needs waits
	// without jitter, since a deadline is set before the loop starts.
	TieByDeadline Experiment = "tie-by-deadline"
	// TieByExpiry is TieByClock ending in DeadlineExceeded, for waits with jitter.
	TieByExpiry Experiment = "tie-by-expiry"
	// TieByDeafSelect cancels in the wait, having given the loop's select a Done
	// channel that stays open, so the timer wins. It needs ctx.Done() to be
	// written in the select, so that the loop cannot poll that channel later.
	TieByDeafSelect Experiment = "tie-by-deaf-select"
	// TieBySlowDone cancels inside Done and returns once the timer is due. It
	// needs a timer that is made before Done is called.
	TieBySlowDone Experiment = "tie-by-slow-done"
	// TieAtNextCheck cancels when the loop first calls Err or Done after waking.
	// It can clear a loop but not convict one, which may poll a channel it kept.
	TieAtNextCheck Experiment = "tie-at-next-check"
	// FindDoneCall forces nothing. It finds the call of Done that the loop blocks on.
	FindDoneCall Experiment = "find-done-call"
	// CountTimers forces nothing either. It counts the timers that fire in wait N.
	CountTimers Experiment = "count-timers"
)

// Experiments on sharing one loop. Both run the same plans.
const (
	Alone    Experiment = "alone"
	Together Experiment = "together"
)

// Experiments that hold a subject to an [Intent].
const (
	// Intended series are planned by the judge of one field.
	Intended Experiment = "intended"
	// Herd series each start on a new clock, so that they all fail at the same time of day.
	Herd Experiment = "herd"
)

// LongLoop is the attempt at which a loop's Long series succeeds, so that an endless one
// ends. It is past the 1,024 doublings that overflow even a float64.
const LongLoop = 1100

// HighestLimit is the most attempts that count as a loop's limit. More are as good as none.
const HighestLimit = 20_000

// How often a plan is repeated, where the judge must know.
const (
	// CoinTosses of an even chance all go one way once in 10^19 times.
	CoinTosses = 64
	// TiesLostBeyondChance is how many ties by the clock a loop must lose, in at
	// least CoinTosses series and holding back in none, for that to be a fault.
	TiesLostBeyondChance = 16
	// StartRecounts is how often a goroutine's start must recur to be the subject's,
	// since starts are counted for the whole process.
	StartRecounts = 4
	// SharingRound is how many series run together, and then each alone.
	SharingRound = 8
)

// Plan is the script of one series. Attempts and waits count from 1, and wait n
// follows attempt n.
type Plan struct {
	Experiment Experiment
	// N is the attempt or wait in which the context ends.
	N int
	// After is how far into wait N it ends, or for a deadline, how far into the
	// series. In a tie, zero means when the loop's next timer is due.
	After time.Duration
	// Timers is how many timers fire in wait N before After begins to count.
	Timers int
	// FarDeadline gives a context that is to be cancelled a deadline too, years away.
	FarDeadline bool
	// SucceedAt is the first attempt that succeeds.
	SucceedAt int
	// The first SlowAttempts attempts each take AttemptTime.
	SlowAttempts int
	AttemptTime  time.Duration
	// Heeds makes a slow attempt fail as soon as the context that it was given ends.
	Heeds      bool
	StartDelay time.Duration
	// Horizon, if set, is how long the series is given in virtual time.
	Horizon time.Duration
	// DoneCall is the call of Done that the loop blocks on in wait N.
	DoneCall CallSite
	// Failure is how attempts fail, but for the Odd ones.
	Failure Failure
	Odd     Odd
}

// Odd makes attempts From to To unlike the others of a series.
type Odd struct {
	From, To int
	// Failure, if set, is how they fail.
	Failure Failure
	// Time is how long each takes.
	Time time.Duration
	// Succeeds makes them succeed, for a consumer, which is to go on afterwards.
	Succeeds bool
}

// FailingAt returns an Odd of one attempt.
func FailingAt(n int, failure Failure) Odd { return Odd{From: n, To: n, Failure: failure} }

// OddAt returns how attempt n is odd, or the zero Odd.
func (p Plan) OddAt(n int) Odd {
	if n < p.Odd.From || n > p.Odd.To {
		return Odd{}
	}
	return p.Odd
}

// FailureAt returns how attempt n is to fail.
func (p Plan) FailureAt(n int) Failure { return cmp.Or(p.OddAt(n).Failure, p.Failure) }

// TimeAt returns how long attempt n is to take.
func (p Plan) TimeAt(n int) time.Duration {
	if n <= p.SlowAttempts {
		return p.AttemptTime
	}
	return p.OddAt(n).Time
}

// CallSite is a line in a function.
type CallSite struct {
	Function string
	Line     int
}

// Is reports whether the plan belongs to one of the experiments.
func (p Plan) Is(experiments ...Experiment) bool {
	return slices.Contains(experiments, p.Experiment)
}

// HasDeadline reports whether the context has a deadline, at After.
func (p Plan) HasDeadline() bool { return p.Is(DeadlineInAttempt, DeadlineInWait, TieByDeadline) }

// EndsByDeadline reports whether the context ends with DeadlineExceeded.
func (p Plan) EndsByDeadline() bool { return p.HasDeadline() || p.Is(TieByExpiry) }

// EndText returns the text of the error that the context ends with.
func (p Plan) EndText() string {
	if p.EndsByDeadline() {
		return context.DeadlineExceeded.Error()
	}
	return context.Canceled.Error()
}

// CauseText is the text of the context's cause.
const CauseText = "the caller's cause"

// Batch is plans that run at the same time.
type Batch []Plan

// Times returns n batches that each run the plan alone.
func (p Plan) Times(n int) []Batch { return slices.Repeat([]Batch{{p}}, max(n, 0)) }

// Union returns batches that satisfy two wishes, of which each may hold some of the other's.
func Union(a, b []Batch) []Batch {
	spare := map[Plan]int{}
	for _, batch := range a {
		spare[batch[0]]++
	}
	union := slices.Clip(a)
	for _, batch := range b {
		if spare[batch[0]]--; spare[batch[0]] < 0 {
			union = append(union, batch)
		}
	}
	return union
}
