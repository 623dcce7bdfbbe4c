package rules

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// In ties by the clock, the cancel can land between a correct loop's check and its
// call. In the others, it is over before the loop wakes.
var (
	clockTies   = needs(record.TieByClock, record.TieByDeadline, record.TieByExpiry)
	orderedTies = needs(record.TieByDeafSelect, record.TieBySlowDone)
)

func noAttemptAfterCancel(v view) Finding {
	f := mindingDeadlines(tally(v.series.Of(endings...).Ended(), lateAttempt))
	if f.Outcome != Pass {
		return f
	}
	for _, w := range v.shape.Waits {
		if tie := lostTie(v.series.At(w.N)); tie.Outcome == Fail {
			return mindingDeadlines(tie)
		}
	}
	f.Trials += len(v.series.Of(ties...))
	return v.ifEachWaitShows(f, missingTie)
}

// lateAttempt judges a series whose context ended while the loop was not running.
func lateAttempt(s *record.Series) breach {
	// One attempt on a context that had ended before the call is a matter of policy.
	allowed := max(s.AttemptsAtEnd, 1)
	if len(s.Attempts) <= allowed || tiedWithDeadline(s) {
		return breach{}
	}
	return breach{
		fmt.Sprintf("attempt %d started after the context had ended", allowed+1),
		"check ctx.Err() before each retry, and return if it is not nil; a bare break leaves only the select",
	}
}

// tiedWithDeadline reports whether the last attempt began at the very instant of the
// deadline, and no attempt had heard of it. The loop may not have heard either.
func tiedWithDeadline(s *record.Series) bool {
	if !s.HasDeadline() || len(s.Attempts) == 0 {
		return false
	}
	heard := slices.ContainsFunc(s.Attempts, func(a record.Attempt) bool { return a.Cancelled })
	return !heard && s.Attempts[len(s.Attempts)-1].Start == s.EndedAt
}

// lostTie judges the ties that were forced in one wait.
func lostTie(series record.List) Finding {
	for _, experiment := range slices.Concat(clockTies, orderedTies) {
		tosses := series.Of(experiment)
		f := tally(tosses, func(s *record.Series) breach {
			return when(s.WentOn(), fmt.Sprintf("the context had ended when the timer of wait %d woke the loop, "+
				"and attempt %d started all the same", s.N, s.N+1))
		})
		if f.Outcome == Fail && (slices.Contains(orderedTies, experiment) || lostBeyondChance(tosses)) {
			return f
		}
	}
	return Finding{Outcome: Pass}
}

// lostBeyondChance reports whether a loop lost ties by the clock as no correct one
// can. A correct loop holds back whenever the cancel runs first: every other time.
func lostBeyondChance(tosses record.List) bool {
	enough := len(tosses) >= record.CoinTosses && tosses.Count((*record.Series).WentOn) >= record.TiesLostBeyondChance
	return enough && !tosses.Any((*record.Series).HeldBack)
}

// missingTie says what has not been shown of one wait, given the series aimed at it.
func missingTie(w record.Wait, series record.List) string {
	heldBack := func(experiments ...record.Experiment) bool {
		return series.Of(experiments...).Any((*record.Series).HeldBack)
	}
	if !heldBack(record.CancelInAttempt) {
		return neverStoppedAt(w)
	}
	if w.Longest == 0 {
		return "" // With no wait, cancelling in the attempt was the tie.
	}
	if !heldBack(record.CancelInWait) {
		return neverStoppedAt(w)
	}
	// A loop that returns at the moment of the cancel heard it some other way, so its timer did not win.
	heldBackAfterTimer := func(s *record.Series) bool { return s.HeldBack() && s.ReturnedAt > s.EndedAt }
	if heldBack(record.TieByClock, record.TieAtNextCheck) || series.Of(record.TieByDeafSelect).Any(heldBackAfterTimer) {
		return ""
	}
	return fmt.Sprintf("no tie could be forced at wait %d: it varies in length, other timers fire in it, and the "+
		"loop does not ask the caller's context after waking; turn jitter off for this test to settle it", w.N)
}

func neverStoppedAt(w record.Wait) string {
	return fmt.Sprintf("no series was seen to stop at wait %d; mend any other failure, "+
		"and build any budget or breaker inside the function that is checked", w.N)
}

// ifEachWaitShows returns the pass if no evidence is missing for any wait that
// the subject is sure to reach. It adds how many waits were left out.
func (v view) ifEachWaitShows(pass Finding, missing func(record.Wait, record.List) string) Finding {
	if len(v.shape.Waits) == 0 {
		return undecided(notReached)
	}
	for i, w := range v.shape.Waits {
		if i > 0 && !v.shape.WouldRetry(w.N) {
			continue
		}
		if why := missing(w, v.series.At(w.N)); why != "" {
			return undecided(why)
		}
	}
	if seen := len(v.first().Attempts) - 1; seen > len(v.shape.Waits) {
		pass.What = fmt.Sprintf("probed %d of the %d waits seen", len(v.shape.Waits), seen)
	}
	return pass
}

// mindingDeadlines points the fix at the deadline, if a cancel was never mishandled.
func mindingDeadlines(f Finding) Finding {
	if f.Outcome == Fail && f.offenders.All((*record.Series).EndsByDeadline) {
		f.Fix = "treat a deadline like a cancel: act on ctx.Done() and on any ctx.Err(), not on context.Canceled alone"
	}
	return f
}
