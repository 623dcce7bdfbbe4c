package rules

import (
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// ForLoop returns the rules for a loop, strict ones and those about an intent included.
func ForLoop() []Rule { return slices.Concat(intentTable, loopTable) }

var loopTable = []Rule{
	{
		Name: "no-attempt-after-cancel/ended", judge: noAttemptAfterEnd, Needs: endings,
		Holds: "no attempt starts once the context has ended",
		Fix:   "check ctx.Err() before each retry, and return if it is not nil; a bare break leaves only the select",
	},
	{
		Name: "no-attempt-after-cancel/tie", judge: noAttemptAfterTie, Needs: slices.Concat(endings, ties),
		Holds: "no attempt starts when the context has ended and the timer is due too",
		Fix:   "check ctx.Err() after the select, whichever branch it took, and return if it is not nil",
	},
	{
		Name: "cancel-ends-wait", judge: cancelEndsWait,
		Needs: slices.Concat(endings, ties),
		Holds: "cancellation and deadline end a wait at once",
		Fix:   "wait in a select on ctx.Done() and a timer, not in time.Sleep or on the timer alone",
	},
	{
		Name: "cancel-is-reported", judge: cancelIsReported,
		Needs: slices.Concat(endings, ties),
		Holds: "a series cut short returns an error that leads to the context's error or cause",
		Fix:   "return ctx.Err(), or errors.Join(ctx.Err(), lastErr) to keep the last attempt's error too",
	},
	{
		Name: "attempt-sees-cancel", judge: attemptSeesCancel,
		Needs: needs(record.CancelInAttempt, record.DeadlineInAttempt),
		Holds: "op's context ends with the caller's",
		Fix:   "derive the attempt's context from ctx, not from context.Background() or context.WithoutCancel",
	},
	{
		Name: "attempt-starts-afresh", judge: attemptStartsAfresh, Needs: needs(record.Slow),
		Holds: "attempts do not keep starting on a derived context that has ended",
		Fix: "derive each attempt's context from the caller's, inside the loop and under a name of its own; " +
			"if one timeout is meant for all attempts, give up when it ends",
	},
	{
		Name: "stops-on-success", judge: stopsOnSuccess,
		Needs: needs(record.Success),
		Holds: "a success returns nil, and no attempt or wait follows it",
		Fix:   "return nil as soon as an attempt succeeds",
	},
	{
		Name: "no-wait-after-last/wait", judge: noWaitAfterLast,
		Needs: needs(record.Endless, record.Slow),
		Holds: "exhaustion returns at once",
		Fix:   "test the attempt limit before waiting",
	},
	{
		Name: "no-wait-after-last/error", judge: errorAfterLast,
		Needs: needs(record.Endless, record.Slow),
		Holds: "exhaustion returns an error",
		Fix:   "return the last attempt's error",
	},
	{
		Name: "sane-waits/no-hang", judge: noHang, Needs: slices.Concat(endings, ties, liveRuns),
		Holds: "nothing panics or hangs",
		Fix:   "see the stack",
	},
	{
		Name: "sane-waits/no-hot-loop", judge: noHotLoop, Needs: needs(record.Slow),
		Holds: "a loop with no limit waits between its attempts",
		Fix: "wait between attempts, or limit their number: this loop spins for as long as op fails; " +
			"if the test stubs out its sleep, give it the real one",
	},
	{
		Name: "sane-waits/no-overflow", judge: noOverflow, Needs: needs(record.Sample),
		Holds: "the backoff does not overflow",
		Fix:   "cap the wait before it grows, not after; a floor or jitter only hides the overflow",
	},
	{
		Name: "no-goroutine-left", judge: noGoroutineLeft,
		Needs: slices.Concat(endings, ties, liveRuns),
		Holds: "no goroutine is left on any way out",
		Fix:   "stop every goroutine before returning: give it a context of its own, and defer the cancel",
	},
	{
		Name: "safe-to-share/no-interference", judge: noInterference,
		Needs: needs(record.Alone, record.Together, record.Sample),
		Holds: "concurrent series on one loop do not disturb each other",
		Fix: "keep counters, backoff and the last error local to the call; " +
			"if series share a budget on purpose, leave this part out with race.Except",
	},
	{
		Name: "safe-to-share/no-data-race", judge: noDataRace, Needs: needs(record.Together),
		Holds: "concurrent series on one loop are free of data races",
		Fix: "keep counters, backoff and the last error local to the call, " +
			"and use the top-level functions of math/rand/v2",
	},
	{
		Name: "no-attempt-on-ended-context", Strict: true, judge: noAttemptOnEndedContext,
		Needs: needs(record.CancelBeforeStart),
		Holds: "a context that has already ended gets no attempt",
		Fix:   "check ctx.Err() before the first attempt too",
	},
	{
		Name: "cancel-outranks-result", Strict: true, judge: cancelOutranksResult, Needs: needs(record.CancelInAttempt),
		Holds: "cancellation during an attempt outranks its success, and exhaustion",
		Fix:   "check ctx.Err() after each attempt, before looking at its result",
	},
	{
		Name: "exact-context-error", Strict: true, judge: exactContextError, Needs: slices.Concat(endings, ties),
		Holds: "a series cut short returns ctx.Err() itself",
		Fix:   "return ctx.Err(), not a wrapper and not context.Cause",
	},
	{
		Name: "same-context", Strict: true, judge: sameContext, Needs: endings,
		Holds: "op gets the caller's context object",
		Fix:   "pass ctx to op as it is",
	},
	{
		Name: "no-goroutine-started", Strict: true, judge: noGoroutineStarted,
		// In the other experiments, the check's own timers start goroutines.
		Needs: needs(record.Success, record.CancelBeforeStart, record.CancelInAttempt, record.CancelInWait),
		Holds: "the loop starts no goroutine",
		Fix:   "call op and wait on the caller's goroutine",
	},
}
