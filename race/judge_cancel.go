package race

import (
	"errors"
	"fmt"
	"slices"
)

var ties = []experiment{tieByClock, tieByDeafSelect, tieBySlowDone, tieAtNextCheck}

func (e *evidence) ended(experiments ...experiment) []*record {
	return filter(e.of(experiments...), func(r *record) bool { return r.ended })
}

func atWait(records []*record, n int) []*record {
	return filter(records, func(r *record) bool { return r.n == n })
}

func noAttemptAfterCancel(e *evidence) finding {
	ordered := tally(e.ended(cancelBeforeStart, cancelInAttempt, cancelInWait, deadlineInAttempt, deadlineInWait), notReached,
		func(r *record) string {
			// One attempt on a context that had ended is a matter of policy.
			n := max(r.attemptsAtEnd, 1)
			atDeadline := r.is(deadlineInWait) && len(r.attempts) > n && r.attempts[len(r.attempts)-1].start == r.endedAt
			return when(len(r.attempts) > n && !atDeadline, fmt.Sprintf("attempt %d started after the context had ended", n+1))
		})
	if ordered.outcome != Pass {
		return ordered
	}
	if f := tiesConvict(e); f.outcome == Fail {
		return f
	}
	if len(e.shape.waits) == 0 {
		return unsure(notReached)
	}
	for _, w := range e.shape.waits {
		if why := untested(e, w); why != "" {
			return unsure(why)
		}
	}
	ordered.trials += len(e.of(ties...))
	return ordered
}

func tiesConvict(e *evidence) finding {
	for _, w := range e.shape.waits {
		for _, probe := range []experiment{tieByClock, tieByDeafSelect, tieBySlowDone} {
			records := atWait(e.of(probe), w.n)
			f := tally(records, "", func(r *record) string {
				return when(r.endedAsPlanned() && r.attemptedAfterEnd(), fmt.Sprintf(
					"the context had ended when the timer of wait %d woke the loop, and attempt %d started all the same", w.n, w.n+1))
			})
			// By the clock, the cancel can land between a correct loop's check and
			// its call. What such a loop cannot do is never hold back.
			excused := probe == tieByClock && (len(records) < coinTosses || slices.ContainsFunc(records, (*record).declined))
			if f.outcome == Fail && !excused {
				return f
			}
		}
	}
	return finding{outcome: Pass}
}

// untested says which evidence is missing for a wait.
func untested(e *evidence, w wait) string {
	heldBack := func(experiments ...experiment) bool {
		return slices.ContainsFunc(atWait(e.of(experiments...), w.n), (*record).declined)
	}
	heldBackAwake := func(r *record) bool { return r.declined() && r.returnedAt > r.endedAt }
	switch {
	case !heldBack(cancelInAttempt) || w.longest > 0 && !heldBack(cancelInWait):
		return fmt.Sprintf("no series was seen to stop at wait %d; mend any other failure, and give the loop no state that outlives a call", w.n)
	case w.longest > 0 && !heldBack(tieByClock, tieAtNextCheck) && !slices.ContainsFunc(atWait(e.of(tieByDeafSelect), w.n), heldBackAwake):
		return fmt.Sprintf("no tie could be forced at wait %d: its length varies, and the loop does not ask the caller's context "+
			"after waking, though it may ask a derived one, or poll a channel that it kept; turn jitter off for this test to settle it", w.n)
	}
	return ""
}

func cancelEndsWait(e *evidence) finding {
	records := filter(e.ended(append(ties[:len(ties):len(ties)], cancelInAttempt, cancelInWait, deadlineInWait)...), func(r *record) bool {
		if r.is(ties...) {
			// These hold the loop up themselves, so only a hang counts.
			return r.trouble == outlasted || r.trouble.onRealClock() && !r.is(tieBySlowDone)
		}
		return r.trouble != panicked && r.attemptsAtEnd < r.succeedAt
	})
	f := tally(records, notReached, func(r *record) string {
		if r.trouble != "" && r.trouble != runaway {
			return "after the context ended, " + troubleIn(r)
		}
		free, next := r.endedAt, r.returnedAt
		if r.attemptsAtEnd > 0 {
			free = max(free, r.attempts[r.attemptsAtEnd-1].end)
		}
		if r.attemptedAfterEnd() {
			next = r.attempts[r.attemptsAtEnd].start
		}
		return when(next > free, fmt.Sprintf("the loop went on waiting for %v after the context had ended", next-free))
	})
	if f.outcome == Pass && (len(e.shape.waits) == 0 || e.shape.longestWait() > 0 && len(e.ended(cancelInWait)) == 0) {
		return unsure(notReached)
	}
	return f
}

// cutShort returns the series that would have gone on but for the context.
func (e *evidence) cutShort() []*record {
	return filter(e.records, func(r *record) bool {
		if !r.ended || !r.returned || r.attemptedAfterEnd() && !r.is(cancelBeforeStart) || r.succeeded() || r.is(alone, shared) {
			return false
		}
		if r.is(deadlineInWait) && len(r.attempts) > 0 && r.lastAttemptEnd() == r.endedAt {
			return false // The loop may have decided before it heard of the deadline.
		}
		return len(r.attempts) == 0 || e.shape.wouldRetry(len(r.attempts)) || r.is(cancelInWait) && r.declined()
	})
}

func hidesCancel(r *record) string {
	return when(!errors.Is(r.err, r.ctxErr) && !errors.Is(r.err, errCause),
		fmt.Sprintf("the loop returned %s, which does not lead to %q", result(r), r.ctxErr))
}

func cancelIsReported(e *evidence) finding {
	// After a last attempt any error will do, but nil never does.
	claimsSuccess := filter(e.ended(cancelInAttempt), func(r *record) bool {
		return r.declined() && !r.succeeded() && r.err == nil && !e.shape.wouldRetry(r.n)
	})
	return tally(append(e.cutShort(), claimsSuccess...), notReached, hidesCancel)
}

func attemptSeesCancel(e *evidence) finding {
	records := filter(e.of(cancelInAttempt, deadlineInAttempt), func(r *record) bool {
		return len(r.attempts) >= r.n && r.attempts[r.n-1].cancelled
	})
	return tally(records, notReached, func(r *record) string {
		return when(!r.attempts[r.n-1].sawCancel, fmt.Sprintf("the caller's context ended in attempt %d, and op's did not", r.n))
	})
}
