package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// eachRetry judges every attempt after the first, beside the one before it.
func eachRetry(examine func(n int, before, this *record.Exchange) breach) func(*record.Series) breach {
	return func(s *record.Series) breach {
		for i := 1; i < len(s.Attempts); i++ {
			if b := examine(i+1, s.Attempts[i-1].HTTP, s.Attempts[i].HTTP); b.what != "" {
				return b
			}
		}
		return breach{}
	}
}

// firstRequest is the first that the client sent in any series.
func (v view) firstRequest() *record.Exchange { return v.series.Where(attempted)[0].Attempts[0].HTTP }

func sameURL(v view) Finding {
	return v.judgeRetries(func(n int, before, this *record.Exchange) breach {
		return when(this.Method != before.Method || this.URL != before.URL,
			fmt.Sprintf("attempt %d was %s %.120q, after %s %.120q", n, this.Method, this.URL, before.Method, before.URL))
	})
}

func (v view) judgeRetries(examine func(n int, before, this *record.Exchange) breach) Finding {
	retried := v.series.Where((*record.Series).Retried)
	if len(retried) == 0 {
		return undecided(neverRetried)
	}
	return tally(retried, eachRetry(examine))
}

func sameBody(v view) Finding {
	f := v.judgeRetries(changedBody)
	// Keep-alive can hide a body that was used up, and without it such a request
	// never arrives. Only the client's own Transport then sees that one was tried.
	first := v.firstRequest()
	resentOnNewConnection := v.series.Any(func(s *record.Series) bool { return s.Failure.Close && s.Retried() })
	bodyUnproven := first.Body.Size > 0 && !first.Watched && !resentOnNewConnection
	if f.Outcome == Pass && bodyUnproven {
		return undecided("no retry arrived after Connection: close, and " + unwatched)
	}
	return f
}

func changedBody(n int, before, this *record.Exchange) breach {
	const rewind = "a body can be read only once: " +
		"build a new request for each attempt, or set req.Body from req.GetBody"
	switch {
	case this.Unsent != "":
		return breach{fmt.Sprintf("attempt %d could not be sent: %.120q", n, this.Unsent), rewind}
	case this.Body.Size < before.Body.Size && this.Body.Size == 0:
		return breach{fmt.Sprintf("attempt %d had an empty body, after one of %d bytes", n, before.Body.Size), rewind}
	}
	return when(this.Body.Hash != before.Body.Hash,
		fmt.Sprintf("attempt %d had the body %q, after %q", n, this.Body.Start, before.Body.Start))
}

func sameIdempotencyKey(v view) Finding {
	keyed := v.series.Where(func(s *record.Series) bool { return attempted(s) && s.Attempts[0].HTTP.Key != "" })
	retried := keyed.Where((*record.Series).Retried)
	switch {
	case len(keyed) == 0:
		return notApplicable("the first request has no Idempotency-Key or X-Idempotency-Key")
	case len(retried) == 0:
		return undecided(neverRetried)
	}
	return tally(retried, eachRetry(func(n int, before, this *record.Exchange) breach {
		return when(this.Key != before.Key,
			fmt.Sprintf("attempt %d had the key %.120q, after %.120q", n, this.Key, before.Key))
	}))
}

func noUnsafeRepeat(v view) Finding {
	if !v.series.Any(hasExchange(isUnsafe)) {
		return notApplicable("the request is no POST or PATCH, or it has an idempotency key")
	}
	inDoubt := func(e *record.Exchange) bool { return isUnsafe(e) && mayHaveBeenApplied(e.Reply) }
	return tally(v.series.Where(hasExchange(inDoubt)), eachRetry(func(n int, before, this *record.Exchange) breach {
		sentAgain := this.Method == before.Method && this.Unsent == ""
		return when(inDoubt(before) && sentAgain, fmt.Sprintf(
			"attempt %d sent a %s with no idempotency key again, after %v", n, this.Method, before.Reply))
	}))
}

// isUnsafe reports whether applying the request twice can differ from applying it
// once (RFC 9110, section 9.2.2).
func isUnsafe(e *record.Exchange) bool {
	return e.Key == "" && (e.Method == http.MethodPost || e.Method == http.MethodPatch)
}

// mayHaveBeenApplied is false of 429 and 503, which refuse a request.
func mayHaveBeenApplied(r record.Reply) bool {
	unclear := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout}
	return r.Lost || slices.Contains(unclear, r.Status)
}

func stopsOnFinalStatus(v view) Finding {
	isFinal := func(e *record.Exchange) bool {
		return e.Reply.Status == http.StatusBadRequest || e.Reply.Status == http.StatusUnprocessableEntity
	}
	return tally(v.series.Where(hasExchange(isFinal)), eachRetry(func(n int, before, _ *record.Exchange) breach {
		return when(isFinal(before), fmt.Sprintf("attempt %d followed a %d", n, before.Reply.Status))
	}))
}

func bodiesClosed(v view) Finding {
	watched := v.series.Returned().Where(hasExchange(func(e *record.Exchange) bool { return e.Watched }))
	if len(watched) == 0 && len(v.series.Returned()) > 0 {
		return undecided("no response could be followed: " + unwatched)
	}
	return tally(watched, func(s *record.Series) breach {
		open := slices.IndexFunc(s.Attempts, func(a record.Attempt) bool { return a.HTTP.Open })
		return when(open >= 0, fmt.Sprintf("the response to attempt %d was still open when the call returned", open+1))
	})
}

const unwatched = "the client sends through a copy of the Transport, as Transport.Clone makes; " +
	"let it use the one that the check supplies to settle it"

func hasExchange(test func(*record.Exchange) bool) func(*record.Series) bool {
	return func(s *record.Series) bool {
		return slices.ContainsFunc(s.Attempts, func(a record.Attempt) bool { return test(a.HTTP) })
	}
}
