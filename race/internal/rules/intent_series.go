package rules

import (
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

const notYetRun = "the intent takes series of its own"

// intended returns a plan under the usual failure.
func (v view) intended(succeedAt int) record.Plan {
	return record.Plan{Experiment: record.Intended, SucceedAt: succeedAt, Failure: v.usual().Failure}
}

// failing returns the series in which quick attempts failed throughout, in a way that
// was probed or is meant to be retried.
func (v view) failing() record.List {
	long := v.series.Of(record.Long)
	return v.series.Where(func(s *record.Series) bool {
		meant := len(long.Under(s.Failure)) > 0 || slices.Contains(v.Intent.Retries, s.Failure)
		return meant && s.Odd == record.Odd{} && s.SlowAttempts == 0 && attempted(s)
	})
}

// Samples returns the series that are still needed to see the spread of each wait.
func Samples(e *record.Evidence) []record.Batch {
	v := view{Evidence: e, series: e.Series}
	if !v.series.Of(record.Long).Any(attempted) {
		return nil
	}
	return v.missingSpread()
}

// SampledWaits is how many waits of an endless subject are sampled.
const SampledWaits = 64

func (v view) missingSpread() []record.Batch {
	fewestRuns, attemptsInAll := min(16, v.Samples), 20*v.Samples
	first := v.usual()
	attempts := len(first.Attempts)
	plan := record.Plan{Experiment: record.Sample, SucceedAt: first.SucceedAt, Failure: first.Failure}
	if !first.GaveUp() {
		attempts = min(attempts, SampledWaits+1)
		plan.SucceedAt = attempts
	}
	// A series that takes years wears out its bubble, and a new one is slow to make.
	if first.Attempts[attempts-1].Start > record.Year {
		return v.missing(fewestRuns, plan)
	}
	return v.missing(min(max(attemptsInAll/attempts, fewestRuns), v.Samples), plan)
}
