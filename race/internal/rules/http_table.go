package rules

import (
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// ForClient returns the rules for an HTTP client, those about an intent included.
func ForClient() []Rule {
	all := slices.Concat(intentTable, clientTable, []Rule{
		borrow("cancel-ends-wait", underAnyFailure(cancelEndsWait)),
		borrow("cancel-is-reported", underAnyFailure(cancelIsReported)),
		borrow("attempt-starts-afresh", attemptStartsAfresh),
		borrow("stops-on-success", clientStopsOnSuccess, httprecord.OtherSuccess),
		borrow("no-wait-after-last/wait", underEachFailure(noWaitAfterLast)),
		borrow("no-wait-after-last/error", clientErrorAfterLast, httprecord.Replies, httprecord.FinalStatus),
		borrow("no-goroutine-left", noGoroutineLeft, replies...),
	})
	for i, rule := range all {
		if rule.Is("as-intended/budget") {
			all[i].Needs = slices.Concat(rule.Needs, needs(httprecord.ValidHint)) // A hint does not lift a budget.
		}
		if rule.stated == nil {
			all[i].judge = unlessOnceIsRight(rule.judge)
		}
	}
	return all
}

var (
	repeats          = needs(httprecord.Replies, httprecord.ValidHint, record.Slow)
	repeatsAndLogins = slices.Concat(repeats, needs(httprecord.FinalStatus))
	replies          = needs(record.Success, httprecord.Replies, httprecord.OtherSuccess, httprecord.FinalStatus,
		httprecord.ValidHint, httprecord.CancelAtResponse)
)

const (
	unsafeRepeat = "a POST or PATCH with no idempotency key is not sent again after "
	unsafeFix    = "send one Idempotency-Key with every attempt, or repeat a POST or PATCH only after 429 and 503; " +
		"if the key is in another header, name that with race.KeyHeader"
	ownStatusFix = "; if this API means it to be retried, put it in race.Intent's Retries"
)

var clientTable = []Rule{
	{
		Name: "same-request/url", judge: sameURL, Needs: repeats,
		Holds: "every attempt has the first one's method and URL",
		Fix: "build the URL once, before the first attempt, and do not add to it on a retry; " +
			"if a request is no attempt, such as a login, answer it with race.Aside",
	},
	{
		Name: "same-request/headers", judge: sameHeaders, Needs: repeatsAndLogins,
		Holds: "a retry loses no header, and none piles up",
		Fix:   "build each attempt's request from one original, with req.Clone, and use Header.Set, not Add",
	},
	{
		Name: "same-request/body", judge: sameBody, Needs: repeatsAndLogins,
		Holds: "every attempt has the first one's body",
		Fix: "build the request's content once, before the first attempt, and give each attempt a new reader of it; " +
			"if a part of it may differ, as a signature does, say so with race.SameBody",
	},
	{
		Name: "same-idempotency-key", judge: sameIdempotencyKey, Needs: repeats,
		Holds: "every attempt has the first one's idempotency key",
		Fix:   "make the key once, before the first attempt, and set it on every request",
	},
	{
		Name: "no-unsafe-repeat/lost", judge: noUnsafeRepeat(afterLoss), Needs: needs(httprecord.Replies),
		Holds: unsafeRepeat + "a lost connection", Fix: unsafeFix,
	},
	{
		Name: "no-unsafe-repeat/5xx", judge: noUnsafeRepeat(afterUnclearStatus), Needs: needs(httprecord.Replies),
		Holds: unsafeRepeat + "500, 502 or 504", Fix: unsafeFix,
	},
	{
		Name: "no-unsafe-repeat/timeout", judge: noUnsafeRepeatWhenLate, Needs: needs(httprecord.Replies),
		Holds: unsafeRepeat + "a reply that is late", Fix: unsafeFix,
	},
	{
		Name: "retry-after/seconds", judge: waitsOutHint(""), Needs: needs(httprecord.ValidHint),
		Holds: "a Retry-After of up to 30 seconds is waited out",
		Fix:   "after 429 and 503, wait at least as long as Retry-After says, or give up; add jitter only on top",
	},
	{
		Name: "retry-after/date", judge: waitsOutHint(http.TimeFormat), Needs: needs(httprecord.ValidHint),
		Holds: "a Retry-After that is a date, up to 30 s away, is waited out",
		Fix:   "read it with http.ParseTime, and wait for time.Until(date), never rounded down",
	},
	{
		Name: "retry-after/obsolete-date", judge: waitsOutHint(httprecord.ObsoleteDates...), Needs: needs(httprecord.ValidHint),
		Holds: "a Retry-After in either obsolete form of date is waited out",
		Fix:   "read it with http.ParseTime, which knows all three forms",
	},
	{
		Name: "retry-after/elapsed", judge: survivesElapsedHint, Needs: needs(httprecord.ElapsedHint, httprecord.NoHint),
		Holds: "a Retry-After of 0, or of a date that has passed, does no harm",
		Fix:   "use the usual backoff for a delay that is zero or less; rand.N panics on such a range",
	},
	{
		Name: "retry-after/unusable", judge: survivesUnusableHint, Needs: needs(httprecord.UnusableHint, httprecord.NoHint),
		Holds: "a malformed or huge Retry-After does no harm",
		Fix: "cap the seconds before multiplying them by time.Second, " +
			"and use the usual backoff for a value that is negative or does not parse",
	},
	{
		Name: "bodies-closed", judge: bodiesClosed,
		Needs: slices.Concat(endings, replies, needs(httprecord.UnusableHint)),
		Holds: "every response is closed when the call returns",
		Fix:   "close resp.Body whenever Do returns no error: before a retry, on giving up, and after a success",
	},
	{
		Name: "stops-on-final-status/invalid", judge: stopsOnInvalid, Needs: needs(httprecord.FinalStatus),
		Holds: "400 and 422 are not retried",
		Fix:   "retry only what a later attempt can change: a lost connection, 408, 429 and most of 5xx" + ownStatusFix,
	},
	{
		Name: "stops-on-final-status/unauthorized", judge: stopsOnUnauthorized, Needs: needs(httprecord.FinalStatus),
		Holds: "401 is not retried without end",
		Fix:   "log in again once, and return the error if that does not help" + ownStatusFix,
	},
	{
		Name: "stops-on-final-status/forbidden", judge: stopsOnForbidden, Needs: needs(httprecord.FinalStatus),
		Holds: "403 is retried only with new credentials, and not without end",
		Fix:   "return the error: the server knows these credentials, and refuses them" + ownStatusFix,
	},
}
