package rules

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
)

func cancelEndsWait(v view) Finding {
	f := mindingDeadlines(tally(v.series.Ended().Where(showsHowWaitEnds), v.waitedOn))
	if f.Outcome != Pass {
		return f
	}
	return v.ifEachWaitShows(f, func(w record.Wait, series record.List) string {
		if w.Longest == 0 || series.Of(record.CancelInWait).Any((*record.Series).EndedAsPlanned) {
			return ""
		}
		return neverStoppedAt(w)
	})
}

// showsHowWaitEnds picks, among series whose context ended, those that this rule answers for.
func showsHowWaitEnds(s *record.Series) bool {
	if s.Is(ties...) {
		// A tie holds the loop up by itself, so only a hang counts. One that sleeps
		// inside Done may do so under a lock of the loop's, and so cause the hang.
		stalledByItself := s.Trouble.OnRealClock() && !s.Is(record.TieBySlowDone)
		return s.Trouble == record.Outlasted || stalledByItself
	}
	endedBeforeSuccess := s.AttemptsAtEnd < s.SucceedAt
	return endedBeforeSuccess && s.Trouble != record.Panicked
}

func (v view) waitedOn(s *record.Series) breach {
	if s.Trouble != "" && s.Trouble != record.Runaway {
		return v.trouble("after the context ended, ", s)
	}
	// The subject is free to act once the context, and any attempt under way, has ended.
	free, acted := s.EndedAt, s.ReturnedAt
	if s.AttemptsAtEnd > 0 {
		free = max(free, s.Attempts[s.AttemptsAtEnd-1].End)
	}
	if s.AttemptedAfterEnd() {
		acted = s.Attempts[s.AttemptsAtEnd].Start
	}
	return when(acted > free,
		fmt.Sprintf("%s went on waiting for %v after the context had ended", v.name(), acted-free))
}

func cancelIsReported(v view) Finding {
	mustReport := func(s *record.Series) bool { return v.wasCutShort(s) || claimsSuccess(s) }
	f := tally(v.series.Where(mustReport), v.hidesCancel)
	if f.Fix == "" {
		return mindingDeadlines(f)
	}
	return f
}

// claimsSuccess reports whether a cancelled series returned nil though no attempt
// succeeded. After a last attempt any error will do, but nil never does.
func claimsSuccess(s *record.Series) bool {
	return s.HeldBack() && !s.Succeeded() && !s.Result.Failed
}

// wasCutShort reports whether the series would have gone on, but for its context.
func (v view) wasCutShort(s *record.Series) bool {
	stoppedUnfinished := s.Ended && s.Returned && !s.Succeeded()
	// A loop that ignored the end is another rule's business.
	wentOn := s.AttemptedAfterEnd() && !s.Is(record.CancelBeforeStart)
	if !stoppedUnfinished || wentOn || v.mayHaveDecidedFirst(s) {
		return false
	}
	stoppedInWait := s.Is(record.CancelInWait) && s.HeldBack()
	return len(s.Attempts) == 0 || stoppedInWait || v.shape.WouldRetry(len(s.Attempts))
}

// mayHaveDecidedFirst reports whether the subject may have chosen to give up, for a
// reason of its own, at the instant when its context ended and before it heard so.
func (v view) mayHaveDecidedFirst(s *record.Series) bool {
	switch s.Experiment {
	case record.TieByDeadline, record.TieByExpiry:
		return true // It may read the clock and see the deadline there.
	case record.TieByClock:
		// Aimed at the loop's next timer, the cancel may have met its own time budget.
		return !record.WaitOf(s.N, v.series.Of(record.Long, record.Control)).Steady()
	}
	return tiedWithDeadline(s)
}

func (v view) hidesCancel(s *record.Series) breach {
	// A consumer has no result to claim, so nil may stand for a clean shutdown.
	if s.Result.ReportsEnd() || v.Intent.Consumer && !s.Result.Failed {
		return breach{}
	}
	b := breach{what: fmt.Sprintf("%s returned %v, which does not lead to %q", v.name(), s.Result, s.EndText())}
	onlyAsText := strings.Contains(s.Result.Text, s.EndText()) || strings.Contains(s.Result.Text, record.CauseText)
	switch {
	case !s.Result.Failed:
		b.fix = "return ctx.Err() when the context ends; nil tells the caller that the operation succeeded"
	case onlyAsText:
		b.fix = "the error is there, but only as text: wrap it with %w, not %v, and give an error type an Unwrap method"
	}
	return b
}

func attemptSeesCancel(v view) Finding {
	endedInAttempt := func(s *record.Series) bool { return len(s.Attempts) >= s.N && s.Attempts[s.N-1].Cancelled }
	series := v.series.Of(record.CancelInAttempt, record.DeadlineInAttempt).Where(endedInAttempt)
	return mindingDeadlines(tally(series, func(s *record.Series) breach {
		return when(!s.Attempts[s.N-1].SawCancel,
			fmt.Sprintf("the caller's context ended in attempt %d, and op's did not", s.N))
	}))
}
