package race

import (
	"fmt"
	"slices"
)

func noAttemptOnEndedContext(e *evidence) finding {
	return tally(e.of(cancelBeforeStart), notReached, func(r *record) string {
		return when(len(r.attempts) > 0, "op was called on a context that had ended before the loop began")
	})
}

func cancelOutranksResult(e *evidence) finding {
	records := filter(e.of(cancelInAttempt), (*record).declined)
	return tally(records, notReached, hidesCancel)
}

func exactContextError(e *evidence) finding {
	return tally(e.cutShort(), notReached, func(r *record) string {
		//nolint:errorlint // Identity is the rule.
		return when(r.err != r.ctxErr, fmt.Sprintf("the loop returned %s (%T), not ctx.Err() itself", result(r), r.err))
	})
}

func sameContext(e *evidence) finding {
	records := filter(e.records, func(r *record) bool { return len(r.attempts) > 0 && !r.is(shared) })
	return tally(records, notReached, func(r *record) string {
		return when(slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.otherContext }), "op got a context other than the caller's")
	})
}

func noGoroutineStarted(e *evidence) finding {
	// In the other experiments, the check's own timers start goroutines.
	records := filter(e.of(control, success, cancelBeforeStart, cancelInAttempt, cancelInWait), func(r *record) bool { return r.returned })
	type starts struct{ runs, withStart int }
	byPlan := map[plan]starts{}
	for _, r := range records {
		s := byPlan[r.plan]
		byPlan[r.plan] = starts{s.runs + 1, s.withStart + int(min(max(r.started, 0), 1))}
	}
	return tally(records, notReached, func(r *record) string {
		s := byPlan[r.plan]
		return when(s.runs >= startRecounts && s.withStart == s.runs, fmt.Sprintf("the loop started %d goroutine(s)", r.started))
	})
}
