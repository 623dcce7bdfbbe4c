package main

import (
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/story"
)

// table is benchmarks whose names end in key=group/key=impl, or in a group alone.
type table struct{ benchmarks []*benchlog.Benchmark }

var namePattern = regexp.MustCompile(`^[^/]+/(?:\w+=)?([^/]+?)(?:/\w+=(.+?))?(?:-\d+)?$`)

func partsOf(b *benchlog.Benchmark) (group, impl string) {
	if m := namePattern.FindStringSubmatch(b.Name); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

// Groups returns the cases, or sizes, in the order that they ran.
func (t table) Groups() []string {
	var groups []string
	for _, b := range t.benchmarks {
		group, _ := partsOf(b)
		groups = append(groups, group)
	}
	return slices.Compact(groups)
}

// Has reports whether an implementation ran in a group.
func (t table) Has(group, impl string) bool { return t.find(group, impl) != nil }

func (t table) find(group, impl string) *benchlog.Benchmark {
	for _, b := range t.benchmarks {
		if g, i := partsOf(b); g == group && i == impl {
			return b
		}
	}
	return nil
}

// Samples returns one sample for each round.
func (t table) Samples(group, impl, unit string) ([]float64, error) {
	if b := t.find(group, impl); b != nil && b.Samples(unit) != nil {
		return b.Samples(unit), nil
	}
	return nil, fmt.Errorf("no %s for %s in %s; run make report", unit, impl, group)
}

// Median returns the median of the samples.
func (t table) Median(group, impl, unit string) (float64, error) {
	samples, err := t.Samples(group, impl, unit)
	if err != nil {
		return 0, err
	}
	return story.Median(samples), nil
}

// Most returns an implementation's highest median in any group.
func (t table) Most(impl, unit string) (most float64, err error) {
	for _, group := range t.Groups() {
		m, err := t.Median(group, impl, unit)
		if err != nil {
			return 0, err
		}
		most = max(most, m)
	}
	return most, nil
}

// ratio is the executor's time over a rival's: the median over rounds, with its
// 95% confidence interval.
type ratio struct {
	Rival          string
	Median, Lo, Hi float64
}

func (r ratio) String() string { return fmt.Sprintf("%.2f (%.2f–%.2f)", r.Median, r.Lo, r.Hi) }

// Against returns the ratio that the paired benchmarks measured.
func (t table) Against(group, rival string) (ratio, error) {
	samples, err := t.Samples(group, rival, story.RatioUnit)
	if err != nil {
		return ratio{}, err
	}
	sample := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, 0.95)
	if len(summary.Warnings) > 0 {
		return ratio{}, fmt.Errorf("%s against %s: %w", group, rival, summary.Warnings[0])
	}
	return ratio{rival, summary.Center, summary.Lo, summary.Hi}, nil
}
