package rules

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// After these statuses, the same request gets the same answer (RFC 9110, section 15.5).
// A 401 invites new credentials, and a 403 allows them, so a client may try some.

func stopsOnInvalid(v view) Finding {
	return v.judgeFinal(retriedAfterFailure, http.StatusBadRequest, http.StatusUnprocessableEntity)
}

// retriedAfterFailure finds an attempt that follows the reply which the series is about.
func retriedAfterFailure(s *record.Series) breach {
	return eachRetry(func(r retry) breach {
		return when(r.before.Reply == s.Failure, fmt.Sprintf("attempt %d followed a %v", r.n, s.Failure))
	})(s)
}

func stopsOnUnauthorized(v view) Finding {
	return v.judgeFinal(triedWithoutEnd, http.StatusUnauthorized)
}

func stopsOnForbidden(v view) Finding {
	withSameCredentials := eachRetry(func(r retry) breach {
		return when(!r.hasNewCredentials(), fmt.Sprintf("attempt %d followed a 403, with the same credentials", r.n))
	})
	return v.judgeFinal(func(s *record.Series) breach {
		return cmp.Or(withSameCredentials(s), triedWithoutEnd(s))
	}, http.StatusForbidden)
}

// judgeFinal examines the series that got one of the statuses, unless it is meant to be retried.
func (v view) judgeFinal(examine func(*record.Series) breach, statuses ...int) Finding {
	statuses = slices.DeleteFunc(statuses, func(status int) bool {
		return slices.Contains(v.Intent.Retries, record.Failure(httprecord.Reply{Status: status}))
	})
	if len(statuses) == 0 {
		return notApplicable("the intent has it retried")
	}
	gotOne := hasExchange(func(e httprecord.Exchange) bool { return slices.Contains(statuses, e.Reply.Status) })
	series := v.series.Of(httprecord.FinalStatus).Where(gotOne)
	f := tally(series, examine)
	if f.Outcome == Pass && series.Any(func(s *record.Series) bool { return s.Hurried && s.Succeeded() }) {
		return undecided(tooSlow) // It was still trying when the check cut it off.
	}
	if f.Outcome == Fail && len(f.Example.Attempts) > 3 {
		f.Example = upTo(f.Example, 2)
	}
	return f
}

func triedWithoutEnd(s *record.Series) breach {
	return when(s.Succeeded() && !s.Hurried || s.MerelyLong(),
		fmt.Sprintf("the client was still trying after %d replies of %v", len(s.Attempts)-1, s.Failure))
}

var credentialHeader = regexp.MustCompile(`(?i)auth|token|key|signature`)

// hasNewCredentials takes any request in between for a login, whose answer may well be the same each time.
func (r retry) hasNewCredentials() bool {
	for name, values := range r.this.Header {
		if credentialHeader.MatchString(name) && !slices.Equal(values, r.before.Header[name]) {
			return true
		}
	}
	return r.this.AfterAside || !r.sameTarget()
}
