package record

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// failedAt returns attempts that start at these times, and fail at once.
func failedAt(starts ...time.Duration) (attempts []Attempt) {
	for _, start := range starts {
		attempts = append(attempts, Attempt{Start: start, End: start, Over: true})
	}
	return attempts
}

var (
	oneFailure  = failedAt(0)
	twoFailures = failedAt(0, time.Second)
	thenSuccess = append(failedAt(0), Attempt{Start: time.Second, End: time.Second, Over: true, Succeeds: true})
)

type cases map[string]Series

func checkPredicate(t *testing.T, holds func(*Series) bool, trueOf, falseOf cases) {
	t.Helper()
	for want, series := range map[bool]cases{true: trueOf, false: falseOf} {
		for name, s := range series {
			if got := holds(&s); got != want {
				t.Errorf("%s: got %t", name, got)
			}
		}
	}
}

func TestGaveUp(t *testing.T) {
	checkPredicate(t, (*Series).GaveUp, cases{
		"failed and returned": {Attempts: oneFailure, Returned: true},
	}, cases{
		"never returned": {Attempts: oneFailure},
		"was cancelled":  {Attempts: oneFailure, Returned: true, Ended: true},
		"never tried":    {Returned: true},
		"succeeded":      {Attempts: thenSuccess, Returned: true},
	})
}

func TestRetried(t *testing.T) {
	checkPredicate(t, (*Series).Retried, cases{"twice": {Attempts: twoFailures}}, cases{"once": {Attempts: oneFailure}})
}

func TestRetriedBefore(t *testing.T) {
	checkPredicate(t, func(s *Series) bool { return s.RetriedBefore(time.Second) }, cases{
		"just before": {Attempts: failedAt(0, time.Second-1)},
	}, cases{
		"on time": {Attempts: twoFailures},
		"never":   {Attempts: oneFailure},
	})
}

func TestWhatFollowedTheEnd(t *testing.T) {
	wait1 := Plan{N: 1}
	type facts struct{ asPlanned, attemptedAfter, wentOn, heldBack bool }
	for name, c := range map[string]struct {
		series Series
		want   facts
	}{
		"returned": {Series{Plan: wait1, Attempts: oneFailure, Ended: true, AttemptsAtEnd: 1, Returned: true},
			facts{asPlanned: true, heldBack: true}},
		"hung": {Series{Plan: wait1, Attempts: oneFailure, Ended: true, AttemptsAtEnd: 1}, facts{asPlanned: true}},
		"tried again": {Series{Plan: wait1, Attempts: twoFailures, Ended: true, AttemptsAtEnd: 1, Returned: true},
			facts{asPlanned: true, attemptedAfter: true, wentOn: true}},
		"ended early": {Series{Plan: wait1, Attempts: oneFailure, Ended: true, Returned: true},
			facts{attemptedAfter: true}},
		"ended late": {Series{Plan: wait1, Attempts: twoFailures, Ended: true, AttemptsAtEnd: 2, Returned: true},
			facts{}},
		"never ended": {Series{Attempts: twoFailures, Returned: true}, facts{}},
	} {
		s := c.series
		if got := (facts{s.EndedAsPlanned(), s.AttemptedAfterEnd(), s.WentOn(), s.HeldBack()}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestUnlimited(t *testing.T) {
	long := Plan{Experiment: Long}
	checkPredicate(t, (*Series).Unlimited, cases{
		"went on to the success": {Plan: long, Attempts: thenSuccess},
	}, cases{
		"gave up":        {Plan: long, Attempts: twoFailures},
		"was hurried":    {Plan: long, Attempts: thenSuccess, Hurried: true},
		"a short series": {Plan: Plan{Experiment: Control}, Attempts: thenSuccess},
	})
}

func TestNeverWoke(t *testing.T) {
	long := Plan{Experiment: Long}
	checkPredicate(t, (*Series).NeverWoke, cases{
		"blocked in its first wait":    {Plan: long, Attempts: oneFailure, Trouble: Outlasted, HeardCancel: true},
		"blocked after a wait of zero": {Plan: long, Attempts: failedAt(0, 0), Trouble: Outlasted, HeardCancel: true},
	}, cases{
		"woke once":     {Plan: long, Attempts: twoFailures, Trouble: Outlasted, HeardCancel: true},
		"deaf":          {Plan: long, Attempts: oneFailure, Trouble: Outlasted},
		"spinning":      {Plan: long, Attempts: oneFailure, Trouble: Spinning, HeardCancel: true},
		"not the first": {Plan: Plan{Experiment: Control}, Attempts: oneFailure, Trouble: Outlasted, HeardCancel: true},
	})
}

func TestMerelyLong(t *testing.T) {
	checkPredicate(t, (*Series).MerelyLong, cases{
		"a minute after a second": {Attempts: twoFailures, Trouble: Outlasted, TroubleAt: time.Minute},
		"the steepest growth":     {Attempts: twoFailures, Trouble: Outlasted, TroubleAt: 1001 * time.Second},
		"ticking through it":      {Attempts: twoFailures, Trouble: Spinning, TroubleAt: time.Minute},
	}, cases{
		"an hour after a second": {Attempts: twoFailures, Trouble: Outlasted, TroubleAt: time.Hour},
		"no time passed":         {Attempts: twoFailures, Trouble: Spinning, TroubleAt: time.Second},
		"a deadlock":             {Attempts: twoFailures, Trouble: Deadlocked, TroubleAt: time.Minute},
		"after a cancel":         {Attempts: twoFailures, Trouble: Outlasted, TroubleAt: time.Minute, Ended: true},
		"after a success":        {Attempts: thenSuccess, Trouble: Outlasted, TroubleAt: time.Minute},
		"in the first wait":      {Attempts: oneFailure, Trouble: Outlasted, TroubleAt: time.Minute},
	})
}

func TestWaitsRunFromAnEndToAStart(t *testing.T) {
	s := Series{Attempts: []Attempt{{Start: 1, End: 3}, {Start: 7, End: 8}, {Start: 8, End: 10}}, ReturnedAt: 15}
	if got := s.Waits(); !slices.Equal(got, []time.Duration{4, 0}) {
		t.Errorf("got the waits %v", got)
	}
	if got := s.WaitAfterLast(); got != 5 {
		t.Errorf("got %v after the last attempt", got)
	}
	if none := (Series{ReturnedAt: 15}); none.Waits() != nil || none.WaitAfterLast() != 15 {
		t.Errorf("with no attempt, got %v and then %v", none.Waits(), none.WaitAfterLast())
	}
}

func TestFirstSuccess(t *testing.T) {
	for want, attempts := range map[int][]Attempt{0: twoFailures, 2: slices.Concat(thenSuccess, thenSuccess)} {
		if got := (&Series{Attempts: attempts}).FirstSuccess(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestResult(t *testing.T) {
	for _, c := range []struct {
		result     Result
		text       string
		reportsEnd bool
	}{
		{Result{}, "nil", false},
		{Result{Failed: true, Text: "a\nb", WrapsLastError: true}, `"a\nb"`, false},
		{Result{Failed: true, Text: strings.Repeat("é", 500)}, `"` + strings.Repeat("é", 120) + `"`, false},
		{Result{Failed: true, WrapsContextError: true}, `""`, true},
		{Result{Failed: true, WrapsCause: true}, `""`, true},
	} {
		if c.result.String() != c.text || c.result.ReportsEnd() != c.reportsEnd {
			t.Errorf("%#v: got %s and %t", c.result, c.result, c.result.ReportsEnd())
		}
	}
}

func TestOnRealClock(t *testing.T) {
	for trouble, want := range map[Trouble]bool{
		Deadlocked: true, Spinning: true, TimeStopped: true,
		"": false, Panicked: false, Exited: false, Outlasted: false, Runaway: false,
	} {
		if got := trouble.OnRealClock(); got != want {
			t.Errorf("%q: got %t", trouble, got)
		}
	}
}
