package rules

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	// scheduleRuns series tell a wait that is always short from one that jitter shortened.
	scheduleRuns = 32
	// scheduleLength attempts overflow a Duration that grows by a tenth at each.
	scheduleLength = 300
	// longTail is more short waits in a row than jitter would make.
	longTail = 32
)

// schedule holds the lengths that each wait had, sorted. Wait n is at index n-1.
type schedule [][]time.Duration

// scheduleOf goes as far as most series did, since a few prove nothing about jitter.
func scheduleOf(series record.List) (s schedule) {
	for _, one := range series {
		for i, w := range waitsBeforeSuccess(one) {
			if i == len(s) {
				s = append(s, nil)
			}
			s[i] = append(s[i], w)
		}
	}
	for i, lengths := range s {
		if len(lengths) < scheduleRuns*3/4 {
			return s[:i]
		}
		slices.Sort(lengths)
	}
	return s
}

// firstWait returns the first wait that is not always zero, at its longest.
func (s schedule) firstWait() time.Duration {
	for _, lengths := range s {
		if longest := slices.Max(lengths); longest > 0 {
			return longest
		}
	}
	return 0
}

// missingSamples returns the series that a schedule still needs. Short ones will do,
// unless it is the late waits of the first series that look wrong.
func missingSamples(firstWaits []time.Duration, series record.List) []record.Batch {
	more := record.Plan{Experiment: record.Sample, SucceedAt: scheduleLength}
	if len(firstWaits) >= scheduleLength {
		highest := func(waits []time.Duration) time.Duration { return slices.Max(waits[len(waits)-longTail:]) }
		if highest(firstWaits) < highest(firstWaits[:scheduleLength-1])/2 {
			more.SucceedAt = record.LongLoop
		}
	}
	runs := series.Count(func(s *record.Series) bool { return s.SucceedAt >= more.SucceedAt })
	return more.Times(scheduleRuns - runs)
}

func waitsBeforeSuccess(s *record.Series) []time.Duration {
	if s.Succeeded() {
		return s.Waits()[:s.FirstSuccess()-1]
	}
	return s.Waits()
}

// upTo cuts a series off after wait n, so that its timeline ends at the fault.
func upTo(s *record.Series, n int) *record.Series {
	cut := *s
	cut.Attempts, cut.Returned, cut.Stack = s.Attempts[:min(n+1, len(s.Attempts))], false, ""
	return &cut
}
