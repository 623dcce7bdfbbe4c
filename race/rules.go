package race

type rule struct {
	name   string
	strict bool
	judge  func(*evidence) finding
	holds  string
	fix    string
}

var rules = []rule{
	{
		name: "no-attempt-after-cancel", judge: noAttemptAfterCancel,
		holds: "no attempt starts once the context has ended",
		fix:   "check ctx.Err() after the select, whichever branch it took, and return; a bare break leaves only the select",
	},
	{
		name: "cancel-ends-wait", judge: cancelEndsWait,
		holds: "cancellation and deadline end a wait at once",
		fix:   "wait in a select on ctx.Done() and a timer, not in time.Sleep, and do not drain the timer after Stop",
	},
	{
		name: "cancel-is-reported", judge: cancelIsReported,
		holds: "a series cut short returns an error that leads to the context's error or cause",
		fix:   "return ctx.Err(), or errors.Join(ctx.Err(), lastErr); wrap with %w, not %v",
	},
	{
		name: "attempt-sees-cancel", judge: attemptSeesCancel,
		holds: "op's context ends with the caller's",
		fix:   "derive the attempt's context from ctx, not from context.Background()",
	},
	{
		name: "stops-on-success", judge: stopsOnSuccess,
		holds: "no attempt or wait follows a success",
		fix:   "return nil as soon as op does",
	},
	{
		name: "no-wait-after-last", judge: noWaitAfterLast,
		holds: "exhaustion returns at once, with an error",
		fix:   "test the attempt limit before waiting, and return the last error",
	},
	{
		name: "sane-waits", judge: saneWaits,
		holds: "over a long series, waits do not overflow or collapse to zero, and nothing panics or hangs",
		fix:   "cap the wait before doubling it, not after",
	},
	{
		name: "no-goroutine-left", judge: noGoroutineLeft,
		holds: "no goroutine is left on any way out",
		fix:   "call op on the loop's own goroutine; otherwise buffer the result channel and stop every helper before returning",
	},
	{
		name: "safe-to-share", judge: safeToShare,
		holds: "concurrent series on one loop are race-free and do not disturb each other",
		fix:   "keep counters, backoff and the last error local to the call, and use the top-level functions of math/rand/v2; if series share a budget on purpose, use race.Except",
	},
	{
		name: "no-attempt-on-ended-context", strict: true, judge: noAttemptOnEndedContext,
		holds: "a context that has already ended gets no attempt",
		fix:   "check ctx.Err() before the first attempt too",
	},
	{
		name: "cancel-outranks-result", strict: true, judge: cancelOutranksResult,
		holds: "cancellation during an attempt outranks its success, and exhaustion",
		fix:   "check ctx.Err() after each attempt, before looking at its result",
	},
	{
		name: "exact-context-error", strict: true, judge: exactContextError,
		holds: "a series cut short returns ctx.Err() itself",
		fix:   "return ctx.Err(), not a wrapper and not context.Cause",
	},
	{
		name: "same-context", strict: true, judge: sameContext,
		holds: "op gets the caller's context object",
		fix:   "pass ctx to op as it is",
	},
	{
		name: "no-goroutine-started", strict: true, judge: noGoroutineStarted,
		holds: "the loop starts no goroutine",
		fix:   "call op and wait on the caller's goroutine",
	},
}
