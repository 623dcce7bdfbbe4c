// Package rules judges the records of a loop or an HTTP client. Each judge is a
// pure function of them: nothing here runs the code under test.
package rules

import (
	"net/http"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Rule is something that every loop or client must do. One that bundles several
// faults has a row for each part, named like "retry-after/date".
type Rule struct {
	Name string
	// Strict rules are those on which good libraries differ.
	Strict bool
	// Holds says what the rule demands, and Fix how a breach is usually mended.
	Holds, Fix string
	// Needs lists the experiments that the judge reads, besides Long and Control.
	// It sees no others, and one that no chosen rule needs is not run.
	Needs []record.Experiment

	// A rule is for loops, for clients, or for both, as it has judges.
	loop, client judge
}

var table = []Rule{
	{
		Name: "same-request/url", client: sameURL, Needs: repeats,
		Holds: "every attempt has the first one's method and URL",
		Fix:   "build the URL once, before the first attempt, and do not add to it on a retry",
	},
	{
		Name: "same-request/body", client: sameBody, Needs: repeats,
		Holds: "every attempt has the first one's body",
		Fix:   "build the request's content once, before the first attempt, and give each attempt a new reader of it",
	},
	{
		Name: "same-idempotency-key", client: sameIdempotencyKey, Needs: repeats,
		Holds: "every attempt has the first one's idempotency key",
		Fix:   "make the key once, before the first attempt, and set it on every request",
	},
	{
		Name: "no-unsafe-repeat", client: noUnsafeRepeat, Needs: needs(record.Replies),
		Holds: "a POST or PATCH with no idempotency key is not sent again when the server may have applied it",
		Fix:   "send one Idempotency-Key with every attempt, or repeat a POST or PATCH only after 429 and 503",
	},
	{
		Name: "retry-after/seconds", client: waitsOutHint(""), Needs: needs(record.ValidHint),
		Holds: "a Retry-After of up to 30 seconds is waited out",
		Fix:   "after 429 and 503, wait at least as long as Retry-After says, or give up; add jitter only on top",
	},
	{
		Name: "retry-after/date", client: waitsOutHint(http.TimeFormat), Needs: needs(record.ValidHint),
		Holds: "a Retry-After that is a date, up to 30 s away, is waited out",
		Fix:   "read it with http.ParseTime, and wait for time.Until(date), never rounded down",
	},
	{
		Name: "retry-after/obsolete-date", client: waitsOutHint(record.ObsoleteDates...), Needs: needs(record.ValidHint),
		Holds: "a Retry-After in either obsolete form of date is waited out",
		Fix:   "read it with http.ParseTime, which knows all three forms",
	},
	{
		Name: "retry-after/unusable", client: survivesUnusableHint, Needs: needs(record.UnusableHint, record.NoHint),
		Holds: "a malformed or huge Retry-After does no harm",
		Fix: "cap the seconds before multiplying them by time.Second, " +
			"and use the usual backoff for a value that is negative or does not parse",
	},
	{
		Name: "bodies-closed", client: bodiesClosed,
		Needs: slices.Concat(endings, replies, needs(record.UnusableHint)),
		Holds: "every response is closed when the call returns",
		Fix:   "close resp.Body whenever Do returns no error: before a retry, on giving up, and after a success",
	},
	{
		Name: "stops-on-final-status", client: stopsOnFinalStatus, Needs: needs(record.FinalStatus),
		Holds: "400 and 422 are not retried",
		Fix:   "retry only what a later attempt can change: a lost connection, 408, 429 and most of 5xx",
	},
	{
		Name: "no-attempt-after-cancel/ended", loop: noAttemptAfterEnd, Needs: endings,
		Holds: "no attempt starts once the context has ended",
		Fix:   "check ctx.Err() before each retry, and return if it is not nil; a bare break leaves only the select",
	},
	{
		Name: "no-attempt-after-cancel/tie", loop: noAttemptAfterTie, Needs: slices.Concat(endings, ties),
		Holds: "no attempt starts when the context has ended and the timer is due too",
		Fix:   "check ctx.Err() after the select, whichever branch it took, and return if it is not nil",
	},
	{
		Name: "cancel-ends-wait", loop: cancelEndsWait, client: underAnyFailure(cancelEndsWait),
		Needs: slices.Concat(endings, ties),
		Holds: "cancellation and deadline end a wait at once",
		Fix:   "wait in a select on ctx.Done() and a timer, not in time.Sleep or on the timer alone",
	},
	{
		Name: "cancel-is-reported", loop: cancelIsReported, client: underAnyFailure(cancelIsReported),
		Needs: slices.Concat(endings, ties),
		Holds: "a series cut short returns an error that leads to the context's error or cause",
		Fix:   "return ctx.Err(), or errors.Join(ctx.Err(), lastErr) to keep the last attempt's error too",
	},
	{
		Name: "attempt-sees-cancel", loop: attemptSeesCancel,
		Needs: needs(record.CancelInAttempt, record.DeadlineInAttempt),
		Holds: "op's context ends with the caller's",
		Fix:   "derive the attempt's context from ctx, not from context.Background() or context.WithoutCancel",
	},
	{
		Name: "stops-on-success", loop: stopsOnSuccess, client: underEachFailure(clientStopsOnSuccess),
		Needs: needs(record.Success),
		Holds: "a success returns nil, and no attempt or wait follows it",
		Fix:   "return nil as soon as an attempt succeeds",
	},
	{
		Name: "no-wait-after-last/wait", loop: noWaitAfterLast, client: underEachFailure(noWaitAfterLast),
		Needs: needs(record.Endless, record.Slow),
		Holds: "exhaustion returns at once",
		Fix:   "test the attempt limit before waiting",
	},
	{
		Name: "no-wait-after-last/error", loop: errorAfterLast, client: clientErrorAfterLast,
		Needs: needs(record.Endless, record.Slow, record.Replies, record.FinalStatus),
		Holds: "exhaustion returns an error",
		Fix:   "return the last attempt's error",
	},
	{
		Name: "sane-waits/no-hang", loop: noHang, Needs: slices.Concat(endings, ties, liveRuns),
		Holds: "nothing panics or hangs",
		Fix:   "see the stack",
	},
	{
		Name: "sane-waits/no-hot-loop", loop: noHotLoop, Needs: needs(record.Slow),
		Holds: "a loop with no limit waits between its attempts",
		Fix: "wait between attempts, or limit their number: this loop spins for as long as op fails; " +
			"if the test stubs out its sleep, give it the real one",
	},
	{
		Name: "sane-waits/no-overflow", loop: noOverflow, Needs: needs(record.Sample),
		Holds: "the backoff does not overflow",
		Fix:   "cap the wait before it grows, not after; a floor or jitter only hides the overflow",
	},
	{
		Name: "no-goroutine-left", loop: noGoroutineLeft, client: noGoroutineLeft,
		Needs: slices.Concat(endings, ties, liveRuns, replies),
		Holds: "no goroutine is left on any way out",
		Fix:   "stop every goroutine before returning: give it a context of its own, and defer the cancel",
	},
	{
		Name: "safe-to-share/no-interference", loop: noInterference,
		Needs: needs(record.Alone, record.Together, record.Sample),
		Holds: "concurrent series on one loop do not disturb each other",
		Fix: "keep counters, backoff and the last error local to the call; " +
			"if series share a budget on purpose, leave this part out with race.Except",
	},
	{
		Name: "safe-to-share/no-data-race", loop: noDataRace, Needs: needs(record.Together),
		Holds: "concurrent series on one loop are free of data races",
		Fix: "keep counters, backoff and the last error local to the call, " +
			"and use the top-level functions of math/rand/v2",
	},
	{
		Name: "no-attempt-on-ended-context", Strict: true, loop: noAttemptOnEndedContext,
		Needs: needs(record.CancelBeforeStart),
		Holds: "a context that has already ended gets no attempt",
		Fix:   "check ctx.Err() before the first attempt too",
	},
	{
		Name: "cancel-outranks-result", Strict: true, loop: cancelOutranksResult, Needs: needs(record.CancelInAttempt),
		Holds: "cancellation during an attempt outranks its success, and exhaustion",
		Fix:   "check ctx.Err() after each attempt, before looking at its result",
	},
	{
		Name: "exact-context-error", Strict: true, loop: exactContextError, Needs: slices.Concat(endings, ties),
		Holds: "a series cut short returns ctx.Err() itself",
		Fix:   "return ctx.Err(), not a wrapper and not context.Cause",
	},
	{
		Name: "same-context", Strict: true, loop: sameContext, Needs: endings,
		Holds: "op gets the caller's context object",
		Fix:   "pass ctx to op as it is",
	},
	{
		Name: "no-goroutine-started", Strict: true, loop: noGoroutineStarted,
		// In the other experiments, the check's own timers start goroutines.
		Needs: needs(record.Success, record.CancelBeforeStart, record.CancelInAttempt, record.CancelInWait),
		Holds: "the loop starts no goroutine",
		Fix:   "call op and wait on the caller's goroutine",
	},
}

// Groups of experiments.
var (
	endings = needs(record.CancelBeforeStart, record.CancelInAttempt, record.CancelInWait,
		record.DeadlineInAttempt, record.DeadlineInWait)
	ties = needs(record.TieByClock, record.TieByDeadline, record.TieByExpiry,
		record.TieByDeafSelect, record.TieBySlowDone, record.TieAtNextCheck, record.FindDoneCall, record.CountTimers)
	repeats  = needs(record.Replies, record.ValidHint, record.Slow)
	liveRuns = needs(record.Success, record.Sample, record.Slow)
	replies  = needs(record.Success, record.Replies, record.FinalStatus, record.ValidHint, record.CancelAtResponse)
)

func needs(experiments ...record.Experiment) []record.Experiment { return experiments }

// For returns the rules for a kind of subject, strict ones included.
func For(subject record.Subject) []Rule {
	return slices.DeleteFunc(slices.Clone(table), func(r Rule) bool { return r.judgeOf(subject) == nil })
}

// Whole returns the name of the rule that this is a part of, or its own.
func (r Rule) Whole() string {
	whole, _, _ := strings.Cut(r.Name, "/")
	return whole
}

// Is reports whether the name is that of this part, or of the whole rule.
func (r Rule) Is(name string) bool { return name == r.Name || name == r.Whole() }

// Exists reports whether any rule or part has the name.
func Exists(name string) bool {
	return slices.ContainsFunc(table, func(r Rule) bool { return r.Is(name) })
}

func (r Rule) judgeOf(subject record.Subject) judge {
	if subject == record.Client {
		return r.client
	}
	return r.loop
}
