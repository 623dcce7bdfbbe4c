package main

import (
	"cmp"
	"slices"
)

// counted is a loop's instructions on each path, in the order of CountedPaths.
type counted struct {
	Impl   string
	Counts []float64
}

// CountedPaths returns the paths on which instructions were counted.
func (r *results) CountedPaths() []string {
	return []string{"first-try", "two-retries", "cancelled-in-wait"}
}

// Counted returns every loop's instructions, the fewest for two retries first.
func (r *results) Counted() (rows []counted, err error) {
	for _, b := range r.Instructions.benchmarks {
		// The floor is no loop that one could ship.
		if b.group != "two-retries" || b.impl == "floor" {
			continue
		}
		row := counted{Impl: b.impl}
		for _, path := range r.CountedPaths() {
			n, err := r.Instructions.Median(path, b.impl, "instructions/op")
			if err != nil {
				return nil, err
			}
			row.Counts = append(row.Counts, n)
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b counted) int { return cmp.Compare(a.Counts[1], b.Counts[1]) })
	return rows, nil
}

// CountedSpread returns the most that one count differed between runs, in percent.
func (r *results) CountedSpread() (percent float64) {
	for _, b := range r.Instructions.benchmarks {
		samples := b.samples["instructions/op"]
		percent = max(percent, 100*(slices.Max(samples)/slices.Min(samples)-1))
	}
	return percent
}

// repeatability is what make repeatability recorded. It takes half an hour, so make
// report keeps it and does not measure it again.
type repeatability struct {
	Valgrind            string
	Runs, UnchangedPass int
	Benchmarks          map[string]struct {
		Promised, Failed int
		Moved            float64
	}
}

func (repeatability) FileName() string { return "instructions-gate.json" }

// repeated sums up the benchmarks for which every run promised to fail a rise of 3%.
type repeated struct {
	Promised, AlwaysFailed int
	Moved                  float64 // the most, in percent, between two sides with the same code
}

// Promised sums up the benchmarks that always had the finest resolution.
func (r repeatability) Promised() (total repeated) {
	for _, b := range r.Benchmarks {
		if b.Promised < r.Runs {
			continue
		}
		if total.Promised++; b.Failed == r.Runs {
			total.AlwaysFailed++
		}
		total.Moved = max(total.Moved, b.Moved)
	}
	return total
}
