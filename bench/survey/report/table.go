package main

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"

	"github.com/retrylab/retrylab/internal/story"
)

// table is benchmarks whose names end in key=group/key=impl, or in a group alone.
type table struct{ benchmarks []*benchmark }

type benchmark struct {
	group, impl string
	samples     map[string][]float64 // by unit, one for each round
}

var namePattern = regexp.MustCompile(`^[^/]+/(?:\w+=)?([^/]+?)(?:/\w+=(.+?))?(?:-\d+)?$`)

// readTable reads the output of go test -bench.
func readTable(output []byte, file string) (t table, err error) {
	reader := benchfmt.NewReader(bytes.NewReader(output), file)
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			return t, record
		case *benchfmt.Result:
			if err := t.add(record); err != nil {
				return t, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	if len(t.benchmarks) == 0 || bytes.Contains(output, []byte("FAIL")) {
		return t, fmt.Errorf("%s is not the output of benchmarks that passed; run make report", file)
	}
	return t, reader.Err()
}

func (t *table) add(result *benchfmt.Result) error {
	var group, impl string
	if m := namePattern.FindStringSubmatch(result.Name.String()); m != nil {
		group, impl = m[1], m[2]
	}
	b := t.find(group, impl)
	if b == nil {
		b = &benchmark{group, impl, map[string][]float64{}}
		t.benchmarks = append(t.benchmarks, b)
	}
	for _, v := range result.Values {
		if v.OrigUnit != "" { // benchfmt turns ns/op into sec/op
			v.Value, v.Unit = v.OrigValue, v.OrigUnit
		}
		if math.IsNaN(v.Value) { // benchmath never returns from one
			return fmt.Errorf("%s has a sample in %s that is no number", result.Name, v.Unit)
		}
		b.samples[v.Unit] = append(b.samples[v.Unit], v.Value)
	}
	return nil
}

// Groups returns the cases, or sizes, in the order that they ran.
func (t table) Groups() []string {
	var groups []string
	for _, b := range t.benchmarks {
		groups = append(groups, b.group)
	}
	return slices.Compact(groups)
}

// Has reports whether an implementation ran in a group.
func (t table) Has(group, impl string) bool { return t.find(group, impl) != nil }

func (t table) find(group, impl string) *benchmark {
	for _, b := range t.benchmarks {
		if b.group == group && b.impl == impl {
			return b
		}
	}
	return nil
}

// Samples returns one sample for each round.
func (t table) Samples(group, impl, unit string) ([]float64, error) {
	if b := t.find(group, impl); b != nil && b.samples[unit] != nil {
		return b.samples[unit], nil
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
