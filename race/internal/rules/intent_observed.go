package rules

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// ObservingNeeds lists the experiments that [Observed] reads.
var ObservingNeeds = slices.Concat(failingRuns, needs(record.Herd))

// Observed returns an intent that the subject keeps, and the series that would add to it.
// Each field is guessed from the records, and kept only if its own judge passes it, so
// that the result can be pasted into the test. Each of the failures is tried as one to
// retry, and as one to stop on.
func Observed(e *record.Evidence, failures []record.Failure) (seen record.Intent, wants []record.Batch) {
	holds := func(guess record.Intent) bool {
		supposed := *e
		supposed.Intent = guess
		rule := intentTable[slices.IndexFunc(intentTable, func(r Rule) bool { return r.stated(guess) })]
		f := rule.Judge(&supposed)
		wants = record.Union(wants, f.Wants)
		return f.Outcome == Pass
	}
	v := view{Evidence: e, series: e.Series.Of(slices.Concat(needs(record.Long, record.Control), failingRuns)...)}
	if !v.series.Of(record.Long).Any(attempted) {
		return seen, nil
	}
	if wants = v.missingSpread(); len(wants) > 0 {
		return seen, wants
	}

	for _, failure := range failures {
		one := []record.Failure{failure}
		switch {
		case !v.usual().Retried():
		case holds(record.Intent{Retries: one}):
			seen.Retries = append(seen.Retries, failure)
		case holds(record.Intent{StopsOn: one}):
			seen.StopsOn = append(seen.StopsOn, failure)
		}
	}
	// The first is the one that the other rules would fail attempts with.
	if i := slices.Index(seen.Retries, v.usual().Failure); i > 0 {
		seen.Retries = slices.Insert(slices.Delete(seen.Retries, i, i+1), 0, v.usual().Failure)
	}
	retrying := *e
	retrying.Intent.Retries, v.Evidence = seen.Retries, &retrying // The waits after those count too.

	attempts := record.Unlimited
	gaveUp := v.failing().Under(v.usual().Failure).Where((*record.Series).GaveUp)
	if len(gaveUp) > 0 {
		attempts = len(gaveUp[0].Attempts)
	}
	if holds(record.Intent{Attempts: attempts}) {
		seen.Attempts = attempts
	}
	shortest, longest, varies := v.boundsOfWaits()
	if shortest > 0 && holds(record.Intent{ShortestWait: shortest}) {
		seen.ShortestWait = shortest
	}
	if longest > 0 && longest < record.Year && holds(record.Intent{LongestWait: longest}) {
		seen.LongestWait = longest
	}
	// A subject that watches the clock gives up after one attempt that lasts a day.
	dayLong := v.intended(2)
	dayLong.Odd = record.Odd{From: 1, To: 1, Time: 24 * time.Hour}
	if len(gaveUp) > 0 && v.usual().Retried() {
		wants = record.Union(wants, v.missing(1, dayLong))
		budget := boundOfBudget(gaveUp, longest)
		if v.series.Following(dayLong).Any((*record.Series).GaveUp) && holds(record.Intent{Budget: budget}) {
			seen.Budget = budget
		}
	}
	seen.Jitter = varies && holds(record.Intent{Jitter: true})
	seen.Consumer = e.Intent.Consumer
	return seen, wants
}

// boundsOfWaits widens each wait that varies, since another run may draw further out. Even
// jitter passes a margin of 12 spreads in n samples less than once in 10,000 times.
func (v view) boundsOfWaits() (shortest, longest time.Duration, varies bool) {
	chosen := v.failing().Where(func(s *record.Series) bool { return !s.Attempts[0].Hinted })
	shortest = record.Year
	for n := 1; n < min(len(v.usual().Attempts), record.LongLoop); n++ {
		w := record.WaitOf(n, chosen)
		low, high := w.Shortest, w.Longest
		if high > low {
			samples := chosen.Count(func(s *record.Series) bool { return len(s.Attempts) > n })
			margin := (high - low) * 12 / time.Duration(samples)
			low, high, varies = low-margin, high+margin, true
		}
		shortest, longest = min(shortest, low), max(longest, high)
	}
	if varies {
		shortest, longest = shortest.Truncate(record.UnitOfDigits(shortest, 2)), roundUp(longest)
	}
	return min(shortest, longest), longest, varies
}

// boundOfBudget returns a time after which no attempt starts. Each series that gave up had
// used its budget, or would have in one more wait.
func boundOfBudget(gaveUp record.List, longestWait time.Duration) time.Duration {
	earliest := record.Year
	for _, s := range gaveUp {
		earliest = min(earliest, s.LastAttemptEnd())
	}
	return roundUp(earliest + longestWait)
}

// roundUp leaves two digits.
func roundUp(d time.Duration) time.Duration {
	unit := record.UnitOfDigits(d, 2)
	return (d + unit - 1).Truncate(unit)
}
