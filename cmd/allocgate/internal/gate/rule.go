package gate

import (
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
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
	before, after := inOrder(oldSamples), inOrder(newSamples)
	m := Measure{Unit: unit, Old: before.median(), New: after.median(), Status: Unchanged}
	kind := benchlog.KindOf(unit)
	switch steady := allowance(kind, m.Old, 0); {
	case !kind.Gated():
		m.Status = NotGated
	case after.provenRise(before) > allowance(kind, m.Old, tolerance):
		m.Status = Regressed
	case before.provenRise(after) > allowance(kind, m.New, tolerance):
		m.Status = Improved
	case before.spread() > steady || after.spread() > steady:
		m.Status = Unsteady
	}
	return m
}

// sorted holds at least one sample, in ascending order.
type sorted []float64

func inOrder(samples []float64) sorted {
	if slices.IsSorted(samples) {
		return samples
	}
	s := slices.Clone(samples)
	slices.Sort(s)
	return s
}

func (s sorted) least() float64  { return s[0] }
func (s sorted) most() float64   { return s[len(s)-1] }
func (s sorted) median() float64 { return s[(len(s)-1)/2]/2 + s[len(s)/2]/2 }
func (s sorted) spread() float64 { return s.most() - s.least() }

// provenRise returns how far s lies above lower, or 0 if noise could explain that.
func (s sorted) provenRise(lower sorted) float64 {
	if rise := s.clearRise(lower); rise > 0 {
		return rise
	}
	return s.significantRise(lower)
}

// clearRise needs no statistics, so it works on a single sample: every sample is
// higher, and by more than the lower ones differ among themselves.
func (s sorted) clearRise(lower sorted) float64 {
	s, lower = s.withoutStray(), lower.withoutStray()
	rise := s.median() - lower.median()
	if s.least() > lower.most() && rise > lower.spread() {
		return rise
	}
	return 0
}

// With enough samples even a trifle is significant, so a noisy rise must be large too.
const (
	significance = 0.01
	largeRise    = 0.10
)

// significantRise is for samples that overlap.
func (s sorted) significantRise(lower sorted) float64 {
	rise := s.median() - lower.median()
	if rise <= largeRise*max(lower.median(), 0) {
		return 0
	}
	sample := func(values sorted) *benchmath.Sample {
		return &benchmath.Sample{Values: values, Thresholds: &benchmath.DefaultThresholds}
	}
	if benchmath.AssumeNothing.Compare(sample(lower), sample(s)).P < significance {
		return rise
	}
	return 0
}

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
