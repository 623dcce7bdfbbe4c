package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// retry is attempt n of a client, beside the attempt before it.
type retry struct {
	n            int
	before, this httprecord.Exchange
	series       *record.Series
}

// eachRetry judges every attempt that follows a failed one.
func eachRetry(examine func(retry) breach) func(*record.Series) breach {
	return func(s *record.Series) breach {
		for i := 1; i < len(s.Attempts); i++ {
			if s.Attempts[i-1].Succeeds || s.OddAt(i).Succeeds {
				continue // What a consumer sends next is a new request.
			}
			r := retry{i + 1, httprecord.ExchangeOf(s.Attempts[i-1]), httprecord.ExchangeOf(s.Attempts[i]), s}
			if b := examine(r); b.what != "" {
				return b
			}
		}
		return breach{}
	}
}

func (v view) judgeRetries(examine func(retry) breach) Finding {
	retried := v.series.Where((*record.Series).Retried)
	if len(retried) == 0 {
		return neverRetried
	}
	return tally(retried, eachRetry(examine))
}

// firstRequest is the first that the client sent in any series.
func (v view) firstRequest() httprecord.Exchange {
	return httprecord.ExchangeOf(v.series.Where(attempted)[0].Attempts[0])
}

func hasExchange(test func(httprecord.Exchange) bool) func(*record.Series) bool {
	return func(s *record.Series) bool {
		return slices.ContainsFunc(s.Attempts, func(a record.Attempt) bool { return test(httprecord.ExchangeOf(a)) })
	}
}

func (r retry) sameTarget() bool {
	return r.this.Method == r.before.Method && r.this.URL == r.before.URL
}

// wasDenied reports whether the credentials were refused, so that the client may log in, and send others.
func (r retry) wasDenied() bool {
	return r.before.Reply.Status == http.StatusUnauthorized || r.before.Reply.Status == http.StatusForbidden
}

func sameURL(v view) Finding {
	return v.judgeRetries(func(r retry) breach {
		return when(!r.sameTarget(), fmt.Sprintf("attempt %d was %s %.120q, after %s %.120q",
			r.n, r.this.Method, r.this.URL, r.before.Method, r.before.URL))
	})
}

func sameBody(v view) Finding {
	f := v.judgeRetries(changedBody)
	// Keep-alive can hide a body that was used up, and without it such a request
	// never arrives. Only the client's own Transport then sees that one was tried.
	resentOnNewConnection := v.series.Any(func(s *record.Series) bool { return httprecord.ReplyOf(s).Close && s.Retried() })
	if f.Outcome == Pass && v.firstRequest().Body.Size > 0 && !v.firstRequest().Watched && !resentOnNewConnection {
		return undecided("no retry arrived after Connection: close, and " + unwatched)
	}
	return f
}

func changedBody(r retry) breach {
	const rewind = "a body can be read only once: " +
		"build a new request for each attempt, or set req.Body from req.GetBody"
	before, this := r.before.Body, r.this.Body
	switch {
	case r.wasDenied() && (!r.sameTarget() || this.Size > 0):
		return breach{} // A body may hold the credentials. Only its loss is a fault.
	case r.this.Unsent != "":
		return breach{fmt.Sprintf("attempt %d could not be sent: %.120q", r.n, r.this.Unsent), rewind}
	case this.Size < before.Size && this.Size == 0:
		return breach{fmt.Sprintf("attempt %d had an empty body, after one of %d bytes", r.n, before.Size), rewind}
	case this.Hash != before.Hash && this.Start == before.Start:
		return breach{what: fmt.Sprintf("attempt %d had a body of %d bytes that began as the one before it, of %d, "+
			"and differed further on", r.n, this.Size, before.Size)}
	}
	return when(this.Hash != before.Hash, fmt.Sprintf("attempt %d had the body %q, after %q", r.n, this.Start, before.Start))
}

func sameIdempotencyKey(v view) Finding {
	keyed := v.series.Where(func(s *record.Series) bool {
		return attempted(s) && httprecord.ExchangeOf(s.Attempts[0]).Key != ""
	})
	if len(keyed) == 0 {
		return notApplicable("the first request has no idempotency key")
	}
	v.series = keyed
	return v.judgeRetries(func(r retry) breach {
		return when(r.this.Key != r.before.Key,
			fmt.Sprintf("attempt %d had the key %.120q, after %.120q", r.n, r.this.Key, r.before.Key))
	})
}

func bodiesClosed(v view) Finding {
	watched := v.series.Returned().Where(hasExchange(func(e httprecord.Exchange) bool { return e.Watched }))
	if len(watched) == 0 && len(v.series.Returned()) > 0 {
		return undecided("no response could be followed: " + unwatched)
	}
	return tally(watched, func(s *record.Series) breach {
		const stillOpen = "the response to %s was still open when the call returned"
		if aside := httprecord.ExchangeOf(s.Attempts[0]).OpenAside; aside != "" {
			return breach{what: fmt.Sprintf(stillOpen, aside)}
		}
		open := slices.IndexFunc(s.Attempts, func(a record.Attempt) bool { return httprecord.ExchangeOf(a).Open })
		return when(open >= 0, fmt.Sprintf(stillOpen, fmt.Sprint("attempt ", open+1)))
	})
}

const unwatched = "the client sends through a copy of the Transport, as Transport.Clone makes; " +
	"let it use the one that the check supplies to settle it"
