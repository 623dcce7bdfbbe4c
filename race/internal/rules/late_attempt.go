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

// noAttemptAfterEnd fails a loop that goes on whenever its context ends at some point.
func noAttemptAfterEnd(v view) Finding {
	ended := v.series.Of(endings...).Ended()
	f := tally(ended.Where(func(s *record.Series) bool { return !v.lostTieAtOnce(s) }), lateAttempt)
	if f.Outcome == Pass {
		return v.ifEachWaitShows(f, missingStop)
	}
	tossedEnough := func(s *record.Series) bool { return len(ended.Following(s.Plan)) >= record.CoinTosses }
	if f.Outcome == Fail && f.offenders.All(retriedAtOnce) && !f.offenders.Any(tossedEnough) {
		return wanting(v.moreTosses(f.offenders), "the loop went on with no wait, always or only in a tie")
	}
	return mindingDeadlines(f)
}

// moreTosses repeats each plan a few times, and only the first of them in full.
func (v view) moreTosses(offenders record.List) (wants []record.Batch) {
	const few = 12
	runs := map[record.Plan]int{}
	for _, s := range offenders {
		runs[s.Plan]++
	}
	for _, s := range offenders {
		if runs[s.Plan] >= few {
			return append(wants, s.Times(record.CoinTosses)...)
		}
		if !slices.ContainsFunc(wants, func(b record.Batch) bool { return b[0] == s.Plan }) {
			wants = append(wants, s.Times(few)...)
		}
	}
	return wants
}

func noAttemptAfterTie(v view) Finding {
	lost := tally(v.series.Of(endings...).Where(v.lostTieAtOnce), tieLost)
	for _, w := range v.shape.Waits {
		if lost.Outcome != Fail {
			lost = lostTie(v.series.At(w.N))
		}
	}
	if lost.Outcome != Fail {
		return v.ifEachWaitShows(Finding{Outcome: Pass, Trials: len(v.series.Of(ties...))}, missingTie)
	}
	lost.Trials = max(lost.Trials, len(v.series.Following(lost.Example.Plan)))
	wait := min(max(lost.Example.AttemptsAtEnd, 1), len(v.first().Attempts))
	if module := v.first().Attempts[wait-1].WaitModule; module != "" {
		lost.Fix = fmt.Sprintf("the select is in the module %s; have your operation return ctx.Err() before it acts, "+
			"or accept the tie alone with race.Except(%q)", module, "no-attempt-after-cancel/tie")
		return lost
	}
	return mindingDeadlines(lost)
}

func tieLost(s *record.Series) breach {
	n := max(s.AttemptsAtEnd, 1)
	return breach{what: fmt.Sprintf(
		"the context had ended when the timer of wait %d woke the loop, and attempt %d started all the same", n, n+1)}
}

// lateAttempt judges a series whose context ended while the loop was not running.
func lateAttempt(s *record.Series) breach {
	// One attempt on a context that had ended before the call is a matter of policy.
	allowed := max(s.AttemptsAtEnd, 1)
	if len(s.Attempts) <= allowed || tiedWithDeadline(s) {
		return breach{}
	}
	return breach{what: fmt.Sprintf("attempt %d started after the context had ended", allowed+1)}
}

// retriedAtOnce reports whether a late attempt followed a wait of zero that began on
// the ended context. A select then has both its cases ready.
func retriedAtOnce(s *record.Series) bool {
	n := max(s.AttemptsAtEnd, 1)
	if !s.Ended || lateAttempt(s).what == "" {
		return false
	}
	return (s.AttemptsAtEnd == 0 || s.Attempts[n-1].Cancelled) && s.Wait(n) == 0
}

// lostTieAtOnce reports whether that was a tie: another series like it held back.
func (v view) lostTieAtOnce(s *record.Series) bool {
	return retriedAtOnce(s) && v.series.Any(func(other *record.Series) bool {
		alike := other.Ended && other.AttemptsAtEnd == s.AttemptsAtEnd && other.Plan == s.Plan
		return alike && other.Returned && lateAttempt(other).what == ""
	})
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
		f := tally(tosses, func(s *record.Series) breach { return when(s.WentOn(), tieLost(s).what) })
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

func heldBack(series record.List, experiments ...record.Experiment) bool {
	return series.Of(experiments...).Any((*record.Series).HeldBack)
}

// missingStop says what has not been shown of one wait, given the series aimed at it.
func missingStop(w record.Wait, series record.List) string {
	if !heldBack(series, record.CancelInAttempt) || w.Longest > 0 && !heldBack(series, record.CancelInWait) {
		return neverStoppedAt(w)
	}
	return ""
}

func missingTie(w record.Wait, series record.List) string {
	// With no wait, cancelling in the attempt was the tie.
	if why := missingStop(w, series); why != "" || w.Longest == 0 {
		return why
	}
	// A loop that returns at the moment of the cancel heard it some other way, so its timer did not win.
	heldBackAfterTimer := func(s *record.Series) bool { return s.HeldBack() && s.ReturnedAt > s.EndedAt }
	if heldBack(series, record.TieByClock, record.TieAtNextCheck) ||
		series.Of(record.TieByDeafSelect).Any(heldBackAfterTimer) {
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
		return notReached
	}
	if v.TimersHidden {
		return undecided("this Go hides when a timer is due, so not every stage of each wait was found; " +
			"use a Go that retrylab knows to settle it")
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
