package race

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

var policyNeeds = []record.Experiment{record.Sample, record.CancelInWait, record.TimedOut, record.Endless}

// hindrance says why the records show no policy, or is empty if they do.
func hindrance(e *record.Evidence) string {
	return cmp.Or(e.Obstacle, rules.Hindrance(e.Subject, e.Series.Of(record.Long, record.Control)))
}

// policyOf sums up a loop's records, of which the first is a long series.
func policyOf(series record.List) Policy {
	live := series.Of(record.Long, record.Control, record.Sample)
	exhausted := append(series.Of(record.Endless), live...).Where((*record.Series).GaveUp)
	cancelled := series.Of(record.CancelInWait).Where((*record.Series).HeldBack)
	timedOut := series.Of(record.TimedOut).Where(func(s *record.Series) bool { return len(s.Attempts) > 0 })
	keepsLastError := func(s *record.Series) bool { return s.Result.WrapsLastError }

	p := Policy{
		LastErrorOnExhaustion: always(exhausted, keepsLastError),
		LastErrorOnCancel:     always(cancelled, keepsLastError),
		CauseOnCancel:         always(cancelled, func(s *record.Series) bool { return s.Result.WrapsCause }),
		RetriesTimeout:        always(timedOut, (*record.Series).Retried),
		LaterCallsAlike:       laterCallsAlike(live[0], live[1:]),
	}
	for _, s := range exhausted {
		p.Attempts = max(p.Attempts, len(s.Attempts))
	}
	if live[0].Unlimited() && !series.Of(record.Endless).Any((*record.Series).GaveUp) {
		p.Attempts = 0
	}
	waits := p.Attempts - 1
	if p.Attempts == 0 {
		waits = min(len(live[0].Attempts)-1, rules.SampledWaits)
	}
	live = append(live, series.Of(record.Endless)...)
	for n := 1; n <= waits; n++ {
		span, _ := spanOf(n, live)
		p.Waits = append(p.Waits, span)
	}
	return p
}

func always(series record.List, holds func(*record.Series) bool) Fact {
	switch {
	case len(series) == 0:
		return NotSeen
	case series.All(holds):
		return Yes
	}
	return No
}

func spanOf(wait int, series record.List) (span Span, seen bool) {
	for _, s := range series {
		if len(s.Attempts) <= wait {
			continue
		}
		length := s.Wait(wait)
		if !seen {
			span, seen = Span{length, length}, true
		}
		span = Span{min(span.Min, length), max(span.Max, length)}
	}
	return span, seen
}

// laterCallsAlike compares the first call with the second half of the later ones,
// by when a budget has run out or a backoff has reached its cap.
func laterCallsAlike(first *record.Series, later record.List) Fact {
	settled := later[len(later)/2:]
	if len(settled) == 0 {
		return NotSeen
	}
	if stopsElsewhere(first, settled) || waitsOtherwise(first, settled) {
		return No
	}
	return Yes
}

// stopsElsewhere reports whether later calls agree on a number of attempts that is not the first's.
func stopsElsewhere(first *record.Series, later record.List) bool {
	usual := len(later[0].Attempts)
	agree := later.All(func(s *record.Series) bool { return !s.Succeeded() && len(s.Attempts) == usual })
	return agree && usual != len(first.Attempts)
}

// waitsOtherwise reports whether the first call began with waits that jitter does not explain.
func waitsOtherwise(first *record.Series, later record.List) bool {
	var odd []bool
	for n := 1; n < min(len(first.Attempts), 3); n++ {
		span, seen := spanOf(n, later)
		margin := (span.Max - span.Min) / 2
		outside := first.Wait(n) < span.Min-margin || first.Wait(n)-margin > span.Max
		if seen && outside && margin == 0 {
			return true
		}
		odd = append(odd, seen && outside)
	}
	// One wait alone may lie far out by chance.
	return len(odd) > 0 && !slices.Contains(odd, false)
}
