package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// The names of the executor in the benchmarks.
const (
	pooled   = "retry-pool"
	unpooled = "retry-newtimer"
)

// againstLibraries returns the executor's ratio to every version of every library,
// the fastest library first.
func (r *results) againstLibraries(path string) ([]ratio, error) {
	var ratios []ratio
	for _, l := range slices.Concat(r.Libraries.Newest().Subjects, r.Libraries.Older().Subjects) {
		against, err := r.Paired.Against(path, l.Name)
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, against)
	}
	if ratios == nil {
		return nil, errors.New("the survey has no libraries")
	}
	slices.SortStableFunc(ratios, func(a, b ratio) int { return cmp.Compare(b.Median, a.Median) })
	return ratios, nil
}

// Fastest returns the executor's ratio to the fastest library on a path.
func (r *results) Fastest(path string) (ratio, error) {
	ratios, err := r.againstLibraries(path)
	if err != nil {
		return ratio{}, err
	}
	return ratios[0], nil
}

// Cost returns the nanoseconds of the pooled or unpooled executor on a path, and
// its allocations where they were counted.
func (r *results) Cost(path, impl string) (string, error) {
	ns, err := r.Paired.Median(path, "itself", "ns/op")
	if err != nil {
		return "", err
	}
	if impl != pooled {
		// Scaling by the paired ratio keeps the machine's drift out of the gap between the two.
		ours, err := r.Paired.Against(path, impl)
		if err != nil {
			return "", err
		}
		ns /= ours.Median
	}
	if !r.Survey.Has(path, impl) {
		return whole(ns), nil
	}
	allocs, err := r.Survey.Median(path, impl, "allocs/op")
	return fmt.Sprintf("%s (%s)", whole(ns), whole(allocs)), err
}

// loss is the libraries that beat the executor on a path, the fastest first.
type loss struct {
	Path string
	To   []ratio
}

// Losses returns the paths on which a library's median is below the executor's.
func (r *results) Losses() (losses []loss, err error) {
	for _, path := range r.Paired.Groups() {
		ratios, err := r.againstLibraries(path)
		if err != nil {
			return nil, err
		}
		if to := slices.DeleteFunc(ratios, func(r ratio) bool { return r.Median <= 1 }); len(to) > 0 {
			losses = append(losses, loss{path, to})
		}
	}
	return losses, nil
}

// LateShare returns the share of series with this wait that started a late attempt.
func (r *results) LateShare(wait string) (float64, error) {
	late, lateErr := r.Late.Median(wait, "unchecked", "late")
	series, err := r.Late.Median(wait, "unchecked", "series")
	return late / series, errors.Join(lateErr, err)
}
