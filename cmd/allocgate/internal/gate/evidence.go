package gate

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// Evidence is all that a verdict rests on: two saved logs, or counted benchmarks.
type Evidence struct {
	Old, New *benchlog.Log
	Counted  []*Counted
	Gaps     []Gap
}

// Gap is something that the gate could not check.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Counted is a benchmark that the gate ran itself.
type Counted struct {
	Package     string
	PackageName string // as in its package clause
	Name        string
	Old, New    *Counts // nil where that side lacks the benchmark, or skips it
	// SameInputs says that no file that it is built from or reads has changed.
	SameInputs bool
	// Sites are the lines at which the profiles rose.
	Sites allocsite.Risen
}

// Counts is one side's measurements of a benchmark. Each [Stage] adds its part.
type Counts struct {
	Once      Run   // of one iteration, which shows the set-up
	Runs      []Run // all of one length
	Recounted bool  // Once and Runs are from Recount, so both sides have the same length

	Rounds     []Round
	IdleAllocs float64 // what the process allocated while the benchmark stood still

	ProfiledN int
	Profiled  []Profiled
	// Background says that the profiles show lines that allocate while the
	// benchmark stands still.
	Background bool
}

// Run is the runtime's totals for one call of a benchmark, while its timer ran.
type Run struct {
	N           int
	Total       allocsite.Amount
	Collections int
	Time        time.Duration
	Extra       map[string]float64 // from ReportMetric
}

// Round is runs of n and of 2n iterations. They differ by what n operations
// allocate, since set-up is in both.
type Round struct{ Short, Long Run }

// Profiled is a round in which every allocation was recorded. Its amounts are per operation.
type Profiled struct {
	Total allocsite.Amount
	// Foreground leaves out the lines that allocate in the background on both sides.
	Foreground allocsite.Amount
}

// columns returns the longest runs as go test would print them.
func (c *Counted) columns(side *Counts) *benchlog.Benchmark {
	if side == nil {
		return nil
	}
	runs := side.Runs
	if len(side.Rounds) > 0 {
		runs = each(side.Rounds, func(r Round) Run { return r.Long })
	}
	b := &benchlog.Benchmark{Package: c.Package, Name: c.Name}
	if len(runs) == 0 {
		return b
	}
	add := func(unit string, of func(Run) float64) {
		b.Units = append(b.Units, benchlog.Unit{Name: unit, Samples: each(runs, of)})
	}
	add(benchlog.TimeUnit, func(r Run) float64 { return math.Round(100*float64(r.Time)/float64(r.N)) / 100 })
	for _, unit := range slices.Sorted(maps.Keys(runs[0].Extra)) {
		if kind := benchlog.KindOf(unit); kind == benchlog.Other || kind == benchlog.Fraction {
			add(unit, func(r Run) float64 { return r.Extra[unit] })
		}
	}
	for _, m := range metrics {
		add(m.column, func(r Run) float64 { return math.Floor(m.of(r.Total) / float64(r.N)) })
	}
	return b
}

func each[From, To any](items []From, f func(From) To) []To {
	results := make([]To, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
