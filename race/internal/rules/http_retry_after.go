package rules

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// waitsOutHint judges the hints that are dates in these layouts, or for "", seconds.
func waitsOutHint(layouts ...string) judge {
	return func(v view) Finding {
		hinted := v.series.Of(httprecord.ValidHint).Where(func(s *record.Series) bool {
			return attempted(s) && slices.Contains(layouts, httprecord.ReplyOf(s).DateLayout)
		})
		return v.ifHintsWereTried(tally(hinted, v.cameBackEarly), httprecord.ValidHint)
	}
}

func survivesUnusableHint(v view) Finding {
	unusable := v.series.Of(httprecord.UnusableHint)
	f := tally(unusable, func(s *record.Series) breach {
		hinted := unusable.Under(s.Failure)
		plain := v.withoutHint(s)
		if consistentlySooner(hinted, plain) {
			return breach{what: fmt.Sprintf(
				"after %v, the client came back after %v, sooner than it ever does with no hint", s.Failure, s.Wait(1))}
		}
		return when(s.Trouble == record.Panicked, fmt.Sprintf("after %v, the client panics", s.Failure))
	})
	return v.ifHintsWereTried(f, httprecord.UnusableHint, httprecord.NoHint)
}

// withoutHint returns the controls of a series that got an odd hint.
func (v view) withoutHint(s *record.Series) record.List {
	return v.series.Of(httprecord.NoHint).Under(httprecord.Reply{Status: httprecord.ReplyOf(s).Status})
}

// survivesElapsedHint lets the client come back whenever it likes, or give up. But
// arithmetic on a delay of zero or less may panic, or wrap around to a wait of years.
func survivesElapsedHint(v view) Finding {
	f := tally(v.series.Of(httprecord.ElapsedHint).Where(attempted), func(s *record.Series) breach {
		lead := fmt.Sprintf("after %d with Retry-After: %s, which asks for no wait, ",
			httprecord.ReplyOf(s).Status, httprecord.ExchangeOf(s.Attempts[0]).RetryAfter)
		if s.Trouble == record.Outlasted && !s.Retried() {
			quickOtherwise := v.withoutHint(s).Any(func(s *record.Series) bool { return s.RetriedBefore(s.Horizon / 60) })
			return when(quickOtherwise, fmt.Sprintf("%sthe client was still waiting after %v", lead, s.Horizon))
		}
		return when(s.Trouble == record.Panicked, lead+"the client panics")
	})
	return v.ifHintsWereTried(f, httprecord.ElapsedHint)
}

// ifHintsWereTried lets a pass stand only if the client retries, and no series got stuck.
func (v view) ifHintsWereTried(f Finding, experiments ...record.Experiment) Finding {
	switch stuck := v.series.Of(experiments...).Where(gotStuck); {
	case f.Outcome != Pass:
	case len(stuck) > 0:
		return undecided(fmt.Sprintf("after %v, the client %s, so later hints were not tried; mend that first\n%s",
			stuck[0].Failure, stuck[0].Trouble, stuck[0].Stack))
	case !v.series.Any((*record.Series).Retried):
		return neverRetried
	}
	return f
}

// gotStuck is false of a series that its horizon cut off, as when it takes a huge hint at its word.
func gotStuck(s *record.Series) bool {
	cutOff := s.Trouble == record.Outlasted && s.Horizon > 0
	return !s.Returned && !cutOff && s.Trouble != record.Panicked
}

func (v view) cameBackEarly(s *record.Series) breach {
	if last := httprecord.ExchangeOf(s.Attempts[len(s.Attempts)-1]); s.Trouble == record.Panicked && last.Reply == s.Failure {
		return v.trouble(fmt.Sprintf("after %v, ", s.Failure), s)
	}
	for i := 1; i < len(s.Attempts); i++ {
		hint := httprecord.ExchangeOf(s.Attempts[i-1])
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
	if len(hinted) < httprecord.HintRuns || len(plain) < httprecord.HintRuns {
		return false
	}
	soonest := httprecord.SoonestRetry(plain)
	return hinted.All(func(s *record.Series) bool { return s.RetriedBefore(soonest) })
}
