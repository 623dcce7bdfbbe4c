package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"text/template"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/retrylab/retrylab/internal/benchlog"
)

// table is benchmarks whose names end in key=group/key=impl.
type table struct{ benchmarks []*benchlog.Benchmark }

var namePattern = regexp.MustCompile(`^[^/]+/\w+=([^/]+)/\w+=(.+?)(-\d+)?$`)

func partsOf(b *benchlog.Benchmark) (group, impl string) {
	if m := namePattern.FindStringSubmatch(b.Name); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

// Groups returns the stories, or sizes, in the order that they ran.
func (t table) Groups() []string {
	var groups []string
	for _, b := range t.benchmarks {
		group, _ := partsOf(b)
		groups = append(groups, group)
	}
	return slices.Compact(groups)
}

// Impls returns the implementations that ran in a group.
func (t table) Impls(group string) []string {
	var impls []string
	for _, b := range t.benchmarks {
		if g, impl := partsOf(b); g == group {
			impls = append(impls, impl)
		}
	}
	return impls
}

// Samples returns one sample for each round.
func (t table) Samples(group, impl, unit string) ([]float64, error) {
	for _, b := range t.benchmarks {
		if g, i := partsOf(b); g == group && i == impl && b.Samples(unit) != nil {
			return b.Samples(unit), nil
		}
	}
	return nil, fmt.Errorf("no %s for %s in %s", unit, impl, group)
}

// Median returns the median of the samples.
func (t table) Median(group, impl, unit string) (float64, error) {
	samples, err := t.Samples(group, impl, unit)
	if err != nil {
		return 0, err
	}
	return median(samples), nil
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

func median(samples []float64) float64 {
	s := slices.Sorted(slices.Values(samples))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// ratio is one sample over another, round by round.
type ratio struct{ Median, least, most float64 }

func (r ratio) String() string { return fmt.Sprintf("%.3fx (%.2f to %.2f)", r.Median, r.least, r.most) }

func ratioOf(over, under []float64) (ratio, error) {
	if len(over) != len(under) {
		return ratio{}, fmt.Errorf("%d rounds against %d", len(over), len(under))
	}
	each := make([]float64, len(over))
	for i := range each {
		each[i] = over[i] / under[i]
	}
	return ratio{median(each), slices.Min(each), slices.Max(each)}, nil
}

// Against returns the executor's ratio to another implementation.
func (t table) Against(group, impl, unit string) (ratio, error) {
	ours, err := t.Samples(group, executor, unit)
	if err != nil {
		return ratio{}, err
	}
	theirs, err := t.Samples(group, impl, unit)
	if err != nil {
		return ratio{}, err
	}
	return ratioOf(ours, theirs)
}

var english = message.NewPrinter(language.English)

func whole(x float64) string { return english.Sprintf("%d", int64(math.Round(x))) }

var formats = template.FuncMap{
	"ratio": ratioOf,
	"whole": whole,
	"count": func(n int) string { return whole(float64(n)) },
	"ms":    func(ns float64) string { return fmt.Sprintf("%.2f", ns/1e6) },
	"target": func(got, most float64) string {
		if got <= most {
			return "met"
		}
		return "**missed**"
	},
}
