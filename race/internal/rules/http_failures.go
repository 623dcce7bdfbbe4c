package rules

import (
	"fmt"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// A loop's attempts fail in one way, and a client's waits are probed under three: 503,
// 429 with a hint, and a lost connection. This file applies a loop's judges to each.

var neverRetried = Finding{
	Outcome: Undecided, lacksRetry: true,
	What: "the client retried after none of 503, 429 and a lost connection; turn its retries on, supply the error " +
		"body that it needs with race.Respond, or say with race.Expect which statuses it retries, or that it makes one attempt",
}

// underEachFailure applies the judge once for each kind of failure. The gravest finding stands.
func underEachFailure(decide judge) judge {
	return func(v view) Finding {
		var findings []Finding
		neverRetries := v.madeOneAttempt()
		for _, long := range v.series.Of(record.Long) {
			// Not to retry one kind of failure is a choice, and leaves no wait to probe.
			declined := long.Returned && !long.Retried()
			if f := decide(v.under(long.Failure)); f.Outcome == Fail || !declined || neverRetries && f.Outcome == Pass {
				findings = append(findings, f)
			}
		}
		if len(findings) == 0 {
			return neverRetried
		}
		return gravest(findings)
	}
}

// underAnyFailure is underEachFailure, and a breach under any other failure stands
// too. Those have no control runs, so they cannot show that the rule holds.
func underAnyFailure(decide judge) judge {
	return func(v view) Finding {
		f := underEachFailure(decide)(v)
		long := v.series.Of(record.Long)
		v.series = v.series.Where(func(s *record.Series) bool { return len(long.Under(s.Failure)) == 0 })
		if other := decide(v); other.Outcome == Fail {
			return gravest([]Finding{f, other})
		}
		return f
	}
}

// unlessOnceIsRight excuses the lack of retries in a client that has a reason to make none.
func unlessOnceIsRight(decide judge) judge {
	return func(v view) Finding {
		f := decide(v)
		if f.lacksRetry && v.madeOneAttempt() && isUnsafe(v.firstRequest()) {
			return notApplicable("the client does not repeat a " + v.firstRequest().Method + " that has no idempotency key")
		}
		return f
	}
}

// clientErrorAfterLast also answers for a client that panics or hangs on a failure,
// where it should return an error. In a loop, sane-waits does.
func clientErrorAfterLast(v view) Finding {
	f := underEachFailure(errorAfterLast)(v)
	v.series = v.series.Where(func(s *record.Series) bool { return !s.Succeeded() })
	if hang := noHang(v); hang.Outcome > Pass && len(v.series) > 0 {
		return gravest([]Finding{hang, f})
	}
	return f
}

func clientStopsOnSuccess(v view) Finding {
	if v.Intent.Consumer {
		return consumerGoesOn
	}
	f := underEachFailure(stopsOn200)(v)
	// A client may well need a 200, and return an error. But the server has done the work.
	other := tally(v.series.Of(httprecord.OtherSuccess), func(s *record.Series) breach {
		if s.Trouble != "" {
			return v.trouble(fmt.Sprintf("after a %v, ", s.Failure), s)
		}
		return breach{retriedAfterFailure(s).what, "take every 2xx for a success, whether or not it has a body"}
	})
	if other.Outcome == Fail {
		return gravest([]Finding{f, other})
	}
	return f
}

func stopsOn200(v view) Finding {
	successes := v.series.Where(func(s *record.Series) bool { return s.Succeeded() && !s.Is(httprecord.OtherSuccess) })
	f := tally(successes, v.afterSuccess)
	if f.Outcome != Fail {
		return f
	}
	// A success ends when its body is sent, a moment after its headers.
	returnedBeforeBody := f.Example.Returned && f.Example.WaitAfterLast() < 0
	last := httprecord.ExchangeOf(f.Example.Attempts[len(f.Example.Attempts)-1])
	switch {
	case returnedBeforeBody && (last.Unreadable || !last.Watched):
		f.Fix = "read the winning body to its end before closing it, and before cancelling the attempt's context"
	case successes.All(rejectedTheReply):
		return undecided(fmt.Sprintf("the client returned %v after every 200, even a first; "+
			"if it needs a reply of its own shape, write that with race.Respond", f.Example.Result))
	}
	return f
}

// rejectedTheReply reports whether the client got a success, and returned an error at once.
func rejectedTheReply(s *record.Series) bool {
	failedAtOnce := s.Result.Failed && s.WaitAfterLast() <= 0
	return failedAtOnce && len(s.Attempts) == s.FirstSuccess()
}
