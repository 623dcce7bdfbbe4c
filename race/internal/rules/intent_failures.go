package rules

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// retriesAsIntended fails each attempt in that way, and then only the second.
func retriesAsIntended(v view) Finding {
	var plans []record.Plan
	for _, failure := range v.Intent.Retries {
		throughout := v.intended(max(v.Intent.Attempts+1, 3))
		throughout.Failure = failure
		plans = append(plans, throughout)
		if len(v.usual().Attempts) > 2 {
			plans = append(plans, v.oddAt(2, failure))
		}
	}
	return v.judgePlans(plans, func(s *record.Series) breach {
		n := max(s.Odd.From, 1)
		if len(s.Attempts) == n && s.Trouble != "" {
			return v.trouble(fmt.Sprintf("after %v, ", s.FailureAt(n)), s)
		}
		return when(len(s.Attempts) == n,
			fmt.Sprintf("%v is meant to be retried, and %s gave up when attempt %d failed with it", s.FailureAt(n), v.name(), n))
	})
}

// stopsOnAsIntended fails the first attempt in that way, the second, and a later one.
func stopsOnAsIntended(v view) Finding {
	var plans []record.Plan
	reached := len(v.usual().Attempts)
	for _, failure := range v.Intent.StopsOn {
		for _, n := range slices.Compact([]int{1, min(reached, 2), min(reached, 5)}) {
			plans = append(plans, v.oddAt(max(n, 1), failure))
		}
	}
	return v.judgePlans(plans, func(s *record.Series) breach {
		n := s.Odd.From
		lead := fmt.Sprintf("%v is meant to end the series, and when attempt %d failed with it, ", s.Odd.Failure, n)
		switch {
		case len(s.Attempts) < n:
			return breach{}
		case len(s.Attempts) > n:
			return breach{what: fmt.Sprintf("%sattempt %d followed", lead, n+1)}
		case s.Trouble != "":
			return v.trouble(lead, s)
		case s.WaitAfterLast() > 0:
			return breach{what: fmt.Sprintf("%s%s waited %v", lead, v.name(), s.WaitAfterLast())}
		}
		return when(!s.Result.Failed, lead+v.name()+" returned nil")
	})
}

// oddAt plans a series in which attempt n has that failure, and the next succeeds.
func (v view) oddAt(n int, failure record.Failure) record.Plan {
	plan := v.intended(n + 1)
	plan.Odd = record.FailingAt(n, failure)
	return plan
}

// judgePlans has each plan run once, and examines the series.
func (v view) judgePlans(plans []record.Plan, examine func(*record.Series) breach) Finding {
	ran := v.series.Where(func(s *record.Series) bool { return slices.Contains(plans, s.Plan) })
	f := tally(ran, examine)
	switch wants := v.missing(1, plans...); {
	case f.Outcome == Fail:
	case len(wants) > 0:
		return wanting(wants, notYetRun)
	case !ran.All(attempted):
		return notReached
	}
	return f
}
