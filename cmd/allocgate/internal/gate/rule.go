package gate

import (
	"slices"

	"github.com/retrylab/retrylab/internal/benchlog"
)

// allowance returns the rise over old that is no regression.
func allowance(kind benchlog.Kind, old, tolerance float64) float64 {
	switch kind {
	case benchlog.Bytes:
		return old * max(tolerance, 0.01)
	case benchlog.Fraction:
		// Below one in a thousand lies the runtime's housekeeping, and go test
		// prints only four digits.
		return 0.0005 + old*max(tolerance, 0.001)
	default:
		return old * tolerance
	}
}

func compare(unit string, oldSamples, newSamples []float64, tolerance float64) Measure {
	before, after := sorted(slices.Sorted(slices.Values(oldSamples))), sorted(slices.Sorted(slices.Values(newSamples)))
	m := Measure{Unit: unit, Old: before.median(), New: after.median(), Status: Unchanged}
	kind := benchlog.KindOf(unit)
	exceeds := func(higher, lower sorted) bool {
		higher, lower = higher.withoutStray(), lower.withoutStray()
		rise := higher.median() - lower.median()
		return higher[0] > lower[len(lower)-1] && rise > lower.spread() && rise > allowance(kind, lower.median(), tolerance)
	}
	switch steady := allowance(kind, m.Old, 0); {
	case !kind.Gated():
		m.Status = NotGated
	case exceeds(after, before):
		m.Status = Regressed
	case exceeds(before, after):
		m.Status = Improved
	case before.spread() > steady || after.spread() > steady:
		m.Status = Unsteady
	}
	return m
}

// sorted holds at least one sample, in ascending order.
type sorted []float64

func (s sorted) median() float64 { return s[(len(s)-1)/2]/2 + s[len(s)/2]/2 }

func (s sorted) spread() float64 { return s[len(s)-1] - s[0] }

// withoutStray drops one sample that lies far from three or more others, so that
// it neither causes a regression nor hides one.
func (s sorted) withoutStray() sorted {
	if len(s) >= 4 {
		for _, rest := range []sorted{s[1:], s[:len(s)-1]} {
			if s.spread() > 4*rest.spread() {
				return rest
			}
		}
	}
	return s
}
