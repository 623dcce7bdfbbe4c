package gate

// This file is the gate's one model of noise.
//
// A side's samples are its true value, blurred, and now and then a stray far from
// it. Without the strays they form a band. A rise is proven if the new band lies
// above the old one, by more than a band is wide:
//
//	old  27 27 28 27 (41)      band 27 to 28
//	new  30 31 30 30  31       band 30 to 31: a rise of 3
//
// Bands that overlap can still prove a large rise, by benchstat's test.
//
// Only what counts as a stray depends on the source. In a saved log (logs.go) it is one
// sample far out on either side. In the gate's own counts (comparison.go) the runtime
// can only add, so the upper half is set aside.

import (
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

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

// withoutStray is the band of a log's samples. It drops one that lies far from three
// or more others, so that it neither causes a regression nor hides one.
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

// lowerHalf is the band of the gate's own counts. It holds atLeast samples, if there are so many.
func (s sorted) lowerHalf(atLeast int) sorted { return s[:min(max((len(s)+1)/2, atLeast), len(s))] }

// above returns how far one band lies above another, or 0 if noise could explain
// that. It needs no statistics, so it works on a single sample.
func (s sorted) above(lower sorted) float64 {
	if rise := s.median() - lower.median(); s.least() > lower.most() && rise > lower.spread() {
		return rise
	}
	return 0
}

// With enough samples even a trifle is significant, so a noisy rise must be large too.
const (
	significance = 0.01
	largeRise    = 0.10
)

// significantlyAbove is for samples that overlap. It takes them all, strays too.
func (s sorted) significantlyAbove(lower sorted) float64 {
	if rise := s.median() - lower.median(); rise > largeRise*max(lower.median(), 0) && s.pValue(lower) < significance {
		return rise
	}
	return 0
}

// pValue is the chance that noise alone would sort two sides so far apart.
func (s sorted) pValue(other sorted) float64 {
	sample := func(values sorted) *benchmath.Sample {
		return &benchmath.Sample{Values: values, Thresholds: &benchmath.DefaultThresholds}
	}
	return benchmath.AssumeNothing.Compare(sample(other), sample(s)).P
}

// allowance returns the rise over old that is no regression, even if it is proven.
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
