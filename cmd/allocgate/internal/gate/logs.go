package gate

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// This file judges the columns of a saved log, and makes up for what a log hides: go
// test rounds its columns down, spreads set-up over the iterations, and prints
// different things under one name.

func compare(unit string, oldSamples, newSamples []float64, tolerance float64) Measure {
	before, after := inOrder(oldSamples), inOrder(newSamples)
	m := Measure{Unit: unit, Old: before.median(), New: after.median(), Status: Unchanged}
	m.AtLeast, m.AtMost = after.withoutStray().least(), after.withoutStray().most()
	rise := func(from, to sorted) float64 {
		if rise := to.clearlyAbove(from); rise > 0 {
			return rise
		}
		return to.significantlyAbove(from)
	}
	kind := benchlog.KindOf(unit)
	switch steady := allowance(kind, m.Old, 0); {
	case !kind.Gated():
		m.Status = NotGated
	case rise(before, after) > allowance(kind, m.Old, tolerance):
		m.Status = Regressed
	case rise(after, before) > allowance(kind, m.New, tolerance):
		m.Status = Improved
	case before.spread() > steady || after.spread() > steady:
		m.Status = Unsteady
	}
	return m
}

func (s sorted) clearlyAbove(lower sorted) float64 {
	return s.withoutStray().above(lower.withoutStray())
}

// judgeRounding lets B/op decide where the allocs/op of the two sides touch through
// rounding. 10.0 prints as 9 or 10, and 11.0 as 10 or 11; but a count that merely
// drifts over a whole number looks alike. Only a new object shows in the bytes.
func (r *Row) judgeRounding(tolerance float64) {
	allocs := r.measure(benchlog.AllocsUnit)
	if allocs == nil || r.measure(benchlog.BytesUnit) == nil {
		return
	}
	before, after := inOrder(r.Old.Samples(benchlog.AllocsUnit)), inOrder(r.New.Samples(benchlog.AllocsUnit))
	if before.spread() > 1 || after.spread() > 1 {
		return
	}
	oldBytes, newBytes := inOrder(r.Old.Samples(benchlog.BytesUnit)), inOrder(r.New.Samples(benchlog.BytesUnit))
	bytesRose := newBytes.clearlyAbove(oldBytes) > 2*max(oldBytes.withoutStray().spread(), 1)

	switch {
	case allocs.Status == Regressed && after.least() <= before.most() && !bytesRose:
		allocs.Status = Unsteady
	case allocs.Status == Unsteady && after.least() >= before.most() && bytesRose &&
		allowance(benchlog.Allocs, allocs.Old, tolerance) < 1:
		allocs.Status = Regressed
	}
}

// riseFitsIterations reports whether a regressed column grew no faster than the
// iterations did, as in a benchmark whose operations work on all that came before.
func (r *Row) riseFitsIterations() bool {
	return slices.ContainsFunc(r.Measures, func(m Measure) bool {
		const slack = 1.02
		growth := float64(r.New.MostIterations) / float64(max(r.Old.FewestIterations, 1))
		return m.Status == Regressed && r.New.FewestIterations > r.Old.MostIterations && m.New <= m.Old*growth*slack
	})
}

// riseFitsSetUp reports whether a regressed column's total for the whole run may
// be the same as before, and only divided by fewer iterations.
func (r *Row) riseFitsSetUp() bool {
	return slices.ContainsFunc(r.Measures, func(m Measure) bool {
		fewerIterations := r.New.FewestIterations < r.Old.MostIterations
		oldTotalAtMost := (m.Old + 1) * float64(r.Old.MostIterations)
		return m.Status == Regressed && fewerIterations && m.New*float64(r.New.FewestIterations) < oldTotalAtMost
	})
}

// checkNotPooled refuses a benchmark whose results are really several
// measurements, if one of them rose. Pooled, they would pass as noise.
func (j *judge) checkNotPooled(r *Row) {
	for _, m := range r.Measures {
		if m.Status == NotGated || m.Status == Unchanged {
			continue
		}
		olds, news := groups(r.Old, m.Unit), groups(r.New, m.Unit)
		if len(olds)+len(news) == 2 || !someGroupRose(m.Unit, olds, news, j.policy.Tolerance) {
			continue
		}
		file, b, mixed := j.newFile, r.New, news
		if len(news) == 1 {
			file, b, mixed = j.oldFile, r.Old, olds
		}
		j.problem(file, b.Line, "%s has results that disagree, %g and then %g %s, and pooling them would hide a rise; "+
			"keep one run in each file, and give benchmarks in p and p_test different names",
			b.FullName(), mixed[0].median(), mixed[1].median(), m.Unit)
		return
	}
}

func someGroupRose(unit string, olds, news []sorted, tolerance float64) bool {
	rose := func(before, after sorted) bool { return compare(unit, before, after, tolerance).Status == Regressed }
	if len(olds) != len(news) {
		byMedian := func(a, b sorted) int { return cmp.Compare(a.median(), b.median()) }
		return rose(slices.MinFunc(olds, byMedian), slices.MaxFunc(news, byMedian))
	}
	for i := range olds {
		if rose(olds[i], news[i]) {
			return true
		}
	}
	return false
}

// groups cuts a benchmark's samples wherever one stretch of results stands clear
// of the stretch before it.
func groups(b *benchlog.Benchmark, unit string) []sorted {
	samples := b.Samples(unit)
	breaks := b.Breaks
	if len(breaks) == 0 && looksLikeTwins(b.Samples(benchlog.AllocsUnit), b.Samples(benchlog.BytesUnit)) {
		breaks = []int{len(samples) / 2}
	}
	bounds := slices.Concat([]int{0}, breaks, []int{len(samples)})
	var found []sorted
	start := 0
	for i := 1; i < len(bounds)-1; i++ {
		before, after := inOrder(samples[bounds[i-1]:bounds[i]]), inOrder(samples[bounds[i]:bounds[i+1]])
		step := max(after.clearlyAbove(before), before.clearlyAbove(after))
		if step > allowance(benchlog.KindOf(unit), before.median(), 0) {
			found, start = append(found, inOrder(samples[start:bounds[i]])), bounds[i]
		}
	}
	found = append(found, inOrder(samples[start:]))

	// Many runs of a sample or two each differ by noise alone, unless they are far apart.
	tooFewSamples := slices.ContainsFunc(found, func(s sorted) bool { return len(s) < 3 })
	medians, twoInEachRun := inOrder(each(found, sorted.median)), len(samples) >= 2*(len(breaks)+1)
	plainlyApart := twoInEachRun && farApart(medians.least(), medians.most())
	if len(breaks) > 1 && tooFewSamples && !plainlyApart {
		return []sorted{inOrder(samples)}
	}
	return found
}

func farApart(low, high float64) bool { return high > 2*low+1 }

// looksLikeTwins reports whether a column's halves are each constant and far
// apart. So go test prints one name that is in both p and p_test.
func looksLikeTwins(columns ...[]float64) bool {
	return slices.ContainsFunc(columns, func(samples []float64) bool {
		if len(samples) == 0 || len(samples)%2 == 1 {
			return false
		}
		first, second := inOrder(samples[:len(samples)/2]), inOrder(samples[len(samples)/2:])
		low, high := min(first.least(), second.least()), max(first.least(), second.least())
		if len(first) == 1 {
			return farApart(low, high) // One sample is always constant, so the gap must be plain.
		}
		return first.spread()+second.spread() == 0 && high > low+1
	})
}
