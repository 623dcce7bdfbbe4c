package rules

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

func noWaitAfterLast(v view) Finding {
	waited := func(s *record.Series) breach {
		return when(waitedAfterLast(s), fmt.Sprintf("%s waited %v after its last attempt", v.name(), s.WaitAfterLast()))
	}
	f := v.judgeExhaustion(waited)
	if f.Outcome == Fail {
		return v.unlessOutOfTime(f)
	}
	// Slow attempts that reach the same limit show a wait that depends on their length.
	sameLimit := func(s *record.Series) bool {
		return s.Heeds && s.DeadStarts == 0 && len(s.Attempts) == len(v.first().Attempts)
	}
	if slowed := tally(v.series.Of(record.Slow).Where(sameLimit), waited); f.Outcome == Pass && slowed.Outcome == Fail {
		return slowed
	}
	return f
}

func errorAfterLast(v view) Finding {
	returnedNil := func(s *record.Series) breach { return when(!s.Result.Failed, v.name()+" gave up and returned nil") }
	// Slow attempts show another way to give up: at the end of a time budget.
	if slowed := tally(v.series.Of(record.Slow).Where((*record.Series).GaveUp), returnedNil); slowed.Outcome == Fail {
		return gravest([]Finding{v.judgeExhaustion(returnedNil), slowed})
	}
	return v.judgeExhaustion(returnedNil)
}

// judgeExhaustion examines the series that gave up.
func (v view) judgeExhaustion(examine func(*record.Series) breach) Finding {
	failing := v.series.Of(record.Long, record.Control, record.Endless)
	if exhausted := failing.Where((*record.Series).GaveUp); len(exhausted) > 0 {
		return tally(exhausted, examine)
	}
	if !v.first().Unlimited() {
		return undecided(v.name() + " was never seen to give up, so it showed no last attempt; " +
			"mend any other failure, and cap its waits if they add up to centuries")
	}
	most := 0
	for _, s := range failing {
		most = max(most, len(s.Attempts))
	}
	return notApplicable(fmt.Sprintf("%s has no last attempt: it was still retrying at attempt %d", v.name(), most))
}

func waitedAfterLast(s *record.Series) bool { return s.GaveUp() && s.WaitAfterLast() > 0 }

// unlessOutOfTime tells a needless wait from one that the subject's own time budget
// cut short. It repeats the series with slow attempts, which use up a budget but
// not a limit on attempts.
func (v view) unlessOutOfTime(f Finding) Finding {
	example := f.Example
	slowed := record.Plan{
		Experiment: record.Slow, Failure: example.Failure,
		SucceedAt: example.SucceedAt, SlowAttempts: example.SucceedAt,
	}
	barely, much := slowed, slowed
	barely.AttemptTime = time.Nanosecond
	much.AttemptTime = min(example.ReturnedAt, record.Year/time.Duration(len(example.Attempts)))

	ran := v.series.Following
	if len(ran(barely)) == 0 || len(ran(much)) == 0 {
		return wanting([]record.Batch{{barely}, {much}},
			"the wait after the last attempt may be a time budget running out")
	}

	fewest := len(example.Attempts)
	for _, s := range f.offenders {
		fewest = min(fewest, len(s.Attempts))
	}
	limitIsACount := waitedAfterLast(ran(much)[0]) && len(ran(much)[0].Attempts) >= fewest
	limitIsAnInstant := ran(barely)[0].GaveUp() && ran(barely)[0].ReturnedAt == example.ReturnedAt
	switch {
	case !limitIsACount && limitIsAnInstant:
		return notApplicable(fmt.Sprintf("%s has no last attempt: its own time budget of %v ends it in a wait",
			v.name(), example.ReturnedAt))
	case !limitIsACount:
		return undecided(v.name() + " waited after its last attempt, but has a time budget of its own, " +
			"which may end in a wait; take that out for this test to settle it")
	case f.Broken < f.Trials && v.shape.LimitVaries():
		return undecided("some series ended in a wait, but the number of attempts varies, as behind a breaker; " +
			"build that inside the function that is checked to settle it")
	}
	return f
}
