package rules

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// waitsOutHint judges the hints that are dates in these layouts, or for "", seconds.
func waitsOutHint(layouts ...string) judge {
	return func(v view) Finding {
		hinted := v.series.Of(record.ValidHint).Where(func(s *record.Series) bool {
			return attempted(s) && slices.Contains(layouts, s.Failure.DateLayout)
		})
		return v.ifHintsWereTried(tally(hinted, v.cameBackEarly), record.ValidHint)
	}
}

func survivesUnusableHint(v view) Finding {
	unusable := v.series.Of(record.UnusableHint)
	f := tally(unusable, func(s *record.Series) breach {
		hinted := unusable.Under(s.Failure)
		plain := v.series.Of(record.NoHint).Under(record.Reply{Status: s.Failure.Status})
		if consistentlySooner(hinted, plain) {
			return breach{what: fmt.Sprintf(
				"after %v, the client came back after %v, sooner than it ever does with no hint", s.Failure, s.Wait(1))}
		}
		return when(s.Trouble == record.Panicked, fmt.Sprintf("after %v, the client panics", s.Failure))
	})
	return v.ifHintsWereTried(f, record.UnusableHint, record.NoHint)
}

// ifHintsWereTried lets a pass stand only if the client retries, and no series got stuck.
func (v view) ifHintsWereTried(f Finding, experiments ...record.Experiment) Finding {
	switch stuck := v.series.Of(experiments...).Where(gotStuck); {
	case f.Outcome != Pass:
	case len(stuck) > 0:
		return undecided(fmt.Sprintf("after %v, the client %s, so later hints were not tried; mend that first\n%s",
			stuck[0].Failure, stuck[0].Trouble, stuck[0].Stack))
	case !v.series.Any((*record.Series).Retried):
		return undecided(neverRetried)
	}
	return f
}

// gotStuck is false of a series that its horizon cut off, as when it takes a huge hint at its word.
func gotStuck(s *record.Series) bool {
	cutOff := s.Trouble == record.Outlasted && s.Horizon > 0
	return !s.Returned && !cutOff && s.Trouble != record.Panicked
}

func (v view) cameBackEarly(s *record.Series) breach {
	if last := s.Attempts[len(s.Attempts)-1].HTTP; s.Trouble == record.Panicked && last.Reply == s.Failure {
		return v.trouble(fmt.Sprintf("after %v, ", s.Failure), s)
	}
	for i := 1; i < len(s.Attempts); i++ {
		hint := s.Attempts[i-1].HTTP
		early := hint.NotBefore - s.Attempts[i].Start
		if early <= 0 {
			continue
		}
		return breach{what: fmt.Sprintf("attempt %d came %v early, after %d with Retry-After: %s",
			i+1, early, hint.Reply.Status, hint.RetryAfter)}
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
