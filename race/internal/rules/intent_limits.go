package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// attemptsAsIntended wants the exact count under the usual failure. Under another, a
// subject may choose to give up sooner, but never later.
func attemptsAsIntended(v view) Finding {
	meant, usual := v.Intent.Attempts, v.usual()
	if meant == record.Unlimited {
		return v.neverGivesUp()
	}
	f := tally(v.failing(), func(s *record.Series) breach {
		made := len(s.Attempts)
		if s.Succeeded() {
			made = s.FirstSuccess()
		}
		wrong := made > meant || made < meant && s.GaveUp() && s.Failure == usual.Failure
		count := fmt.Sprint(made)
		if !s.GaveUp() {
			count = "at least " + count
		}
		return when(wrong, fmt.Sprintf("%d attempt(s) are meant, and %s made %s%s", meant, v.name(), count, whenFailing(s)))
	})
	if f.Outcome != Pass || v.failing().Under(usual.Failure).Any((*record.Series).GaveUp) {
		return f
	}
	if wants := v.missing(1, v.intended(meant+1)); len(wants) > 0 && usual.Trouble == "" {
		return wanting(wants, notYetRun)
	}
	return undecided(v.name() + " was never seen to give up; mend any other failure, and cap its waits if they add up to centuries")
}

func (v view) neverGivesUp() Finding {
	usual := v.usual()
	f := tally(v.failing().Under(usual.Failure), func(s *record.Series) breach {
		return when(s.GaveUp(), fmt.Sprintf("it is meant never to give up, and %s did after %d attempt(s) and %v%s",
			v.name(), len(s.Attempts), s.ReturnedAt, whenFailing(s)))
	})
	switch {
	case f.Outcome != Pass, usual.MerelyLong():
		return f
	case usual.Hurried:
		return undecided(tooSlow)
	case !usual.Unlimited():
		return undecided(v.name() + " stopped making attempts, and did not return; mend any other failure")
	}
	// A time limit shows only if attempts or waits take time.
	slow := v.intended(hoursOfFailure + 1)
	slow.SlowAttempts, slow.AttemptTime, slow.Heeds = hoursOfFailure, time.Hour, true
	if wants := v.missing(1, slow); len(wants) > 0 {
		return wanting(wants, notYetRun)
	}
	if s := v.series.Following(slow)[0]; s.GaveUp() {
		return failed(s, 1, breach{what: fmt.Sprintf("it is meant never to give up, and %s did after %v of slow attempts",
			v.name(), s.ReturnedAt)})
	}
	return f
}

const hoursOfFailure = 25

// whenFailing names the failure, if it has a name.
func whenFailing(s *record.Series) string {
	if s.Failure == nil {
		return ""
	}
	return fmt.Sprintf(", when they failed with %v", s.Failure)
}

func shortestWaitAsIntended(v view) Finding {
	floor := v.Intent.ShortestWait
	return v.judgeWaits(fmt.Sprintf("at least %v", floor), func(wait time.Duration, over bool) bool {
		return over && wait < floor
	})
}

func longestWaitAsIntended(v view) Finding {
	ceiling := v.Intent.LongestWait
	return v.judgeWaits(fmt.Sprintf("at most %v", ceiling), func(wait time.Duration, _ bool) bool { return wait > ceiling })
}

// judgeWaits looks for a wrong wait among those that the subject chose by itself. One that
// is not over is the one in which a series was given up.
func (v view) judgeWaits(meant string, wrong func(wait time.Duration, over bool) bool) Finding {
	choseAWait := func(s *record.Series) bool {
		return (s.Retried() || s.Trouble == record.Outlasted) && !s.Attempts[0].Hinted
	}
	wrongAt := map[*record.Series]int{}
	f := tally(v.failing().Where(choseAWait), func(s *record.Series) breach {
		for i, wait := range waitsBeforeSuccess(s) {
			if !s.Attempts[i].Hinted && wrong(wait, true) {
				wrongAt[s] = i + 1
				return breach{what: fmt.Sprintf("every wait is meant to be %s, and wait %d was %v", meant, i+1, wait)}
			}
		}
		wrongAt[s] = len(s.Attempts)
		stuckFor := s.TroubleAt - s.LastAttemptEnd()
		return when(s.Trouble == record.Outlasted && !s.Succeeded() && wrong(stuckFor, false),
			fmt.Sprintf("every wait is meant to be %s, and wait %d was not over after %v", meant, len(s.Attempts), stuckFor))
	})
	if f.Outcome == Fail {
		f.Example = upTo(f.Example, wrongAt[f.Example])
	}
	return v.onceSampled(f)
}

// onceSampled lets a pass stand only when jitter has had its chances.
func (v view) onceSampled(f Finding) Finding {
	if f.Outcome == Pass && len(v.missingSpread()) > 0 {
		return wanting(v.missingSpread(), notYetRun)
	}
	return f
}

// budgetAsIntended slows the attempts down, which finds a loop that adds up only its waits,
// and ends one just inside the budget, which finds a loop that does not look ahead.
func budgetAsIntended(v view) Finding {
	const attempts = 40
	budget := v.Intent.Budget
	var plans []record.Plan
	for _, each := range []time.Duration{budget/(attempts-2) + 1, budget / 3, budget - 1, budget + 1} {
		plan := v.intended(attempts)
		plan.SlowAttempts, plan.AttemptTime, plan.Heeds = attempts, each, true
		plans = append(plans, plan)
	}
	firstLate := func(s *record.Series) int {
		return slices.IndexFunc(s.Attempts, func(a record.Attempt) bool { return a.Start > budget })
	}
	timed := v.series.Where(func(s *record.Series) bool {
		return attempted(s) && (!s.Is(record.Intended) || slices.Contains(plans, s.Plan))
	})
	f := tally(timed, func(s *record.Series) breach {
		if late := firstLate(s); late >= 0 {
			return breach{what: fmt.Sprintf("no attempt is meant to start after %v, and attempt %d started at %v",
				budget, late+1, s.Attempts[late].Start)}
		}
		return breach{}
	})
	if f.Outcome == Fail {
		f.Example = upTo(f.Example, firstLate(f.Example))
	}
	if wants := v.missing(1, plans...); f.Outcome == Pass && len(wants) > 0 {
		return wanting(wants, notYetRun)
	}
	return v.onceSampled(f)
}
