package rules

import (
	"fmt"

	"github.com/retrylab/retrylab/race/internal/record"
)

func retryAfter(v view) Finding {
	f := tally(v.series.Of(record.ValidHint).Where(attempted), v.cameBackEarly)
	if f.Outcome != Pass {
		return f
	}
	unusable := v.series.Of(record.UnusableHint)
	panics := tally(unusable, func(s *record.Series) breach {
		if s.Trouble != record.Panicked {
			return breach{}
		}
		return breach{fmt.Sprintf("after %v, the client panics", s.Failure), parseSafely}
	})
	if panics.Outcome != Pass {
		return panics
	}
	for _, s := range unusable {
		hinted := unusable.Under(s.Failure)
		plain := v.series.Of(record.NoHint).Under(record.Reply{Status: s.Failure.Status})
		if consistentlySooner(hinted, plain) {
			return failed(s, len(hinted), breach{fmt.Sprintf(
				"after %v, the client came back after %v, sooner than it ever does with no hint", s.Failure, s.Wait(1),
			), parseSafely})
		}
	}
	if stuck := v.series.Of(record.ValidHint, record.UnusableHint, record.NoHint).Where(gotStuck); len(stuck) > 0 {
		return undecided(fmt.Sprintf("after %v, the client %s, so later hints were not tried; mend that first\n%s",
			stuck[0].Failure, stuck[0].Trouble, stuck[0].Stack))
	}
	if !v.series.Any((*record.Series).Retried) {
		return undecided(neverRetried)
	}
	f.Trials += len(unusable)
	return f
}

// gotStuck is false of a series that its horizon cut off, as when it takes a huge hint at its word.
func gotStuck(s *record.Series) bool {
	cutOff := s.Trouble == record.Outlasted && s.Horizon > 0
	return !s.Returned && !cutOff
}

const parseSafely = "cap the seconds before multiplying them by time.Second, " +
	"and use the usual backoff for a value that is negative or does not parse"

func (v view) cameBackEarly(s *record.Series) breach {
	if s.Trouble == record.Panicked {
		return v.trouble(fmt.Sprintf("after %v, ", s.Failure), s)
	}
	for i := 1; i < len(s.Attempts); i++ {
		hint := s.Attempts[i-1].HTTP
		early := hint.NotBefore - s.Attempts[i].Start
		if early <= 0 {
			continue
		}
		b := breach{what: fmt.Sprintf("attempt %d came %v early, after %d with Retry-After: %s",
			i+1, early, hint.Reply.Status, hint.RetryAfter)}
		if hint.Reply.DateLayout != "" {
			// Seconds are tried first, and were obeyed.
			b.fix = "Retry-After can be a date too, in three forms: read it with http.ParseTime, and wait until then"
		}
		return b
	}
	return breach{}
}

// consistentlySooner reports whether every series with a hint came back sooner than
// any without. With jitter, a single pair would prove nothing.
func consistentlySooner(hinted, plain record.List) bool {
	if len(hinted) < record.HintRuns || len(plain) < record.HintRuns {
		return false
	}
	soonest := record.SoonestRetry(plain)
	return hinted.All(func(s *record.Series) bool { return s.RetriedBefore(soonest) })
}
