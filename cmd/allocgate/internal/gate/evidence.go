package gate

import (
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
	OldName     string  // if the base calls it something else
	Suffix      string  // -GOMAXPROCS, as go test would add it
	Old, New    *Counts // nil where that side lacks the benchmark, or skips it
	// BaseFails says why Old is nil, if the base has the benchmark and cannot run it.
	BaseFails string
	// SameInputs says that no file that it is built from or reads has changed.
	SameInputs bool
	Edit       *Edit

	// Paused is how long the Still stage took. Background says that it found
	// goroutines which allocate by themselves on both sides.
	Paused     time.Duration
	Background bool

	Lines Lines

	Instructions Instructions
	Times        []TimePair // if it looked slower
}

// Counts is one side's measurements of a benchmark.
type Counts struct {
	Pace    time.Duration // of one operation, from a first few runs
	Samples map[Stage]Samples
}

// Add records the samples that a step asked for.
func (c *Counts) Add(step Step, taken Samples) {
	if step.Stage == Count && step.N != c.Samples[Count].N() {
		c.Pace, c.Samples = c.pace(), map[Stage]Samples{}
	}
	s := c.Samples[step.Stage]
	c.Samples[step.Stage] = Samples{append(s.Short, taken.Short...), append(s.Long, taken.Long...)}
}

// pace takes the quickest that was seen, since a busy machine only adds time.
func (c *Counts) pace() time.Duration {
	pace := c.Pace
	for _, r := range c.Samples[Count].Long {
		pace = min(pace, r.Wall/time.Duration(r.N))
	}
	return pace
}

// Samples is runs of two lengths. Set-up is in both, so they differ by what the
// added operations allocate. A benchmark that calls b.Loop needs no short runs.
type Samples struct{ Short, Long []Run }

// N returns the operations that a sample counts, or 0 if there is no sample.
func (s Samples) N() int {
	switch {
	case len(s.Long) == 0:
		return 0
	case len(s.Short) == 0:
		return s.Long[0].N
	}
	return s.Long[0].N - s.Short[0].N
}

// PerOp returns what an operation allocates.
func (s Samples) PerOp() allocsite.Amount {
	level := func(m metric) float64 {
		totals, _ := s.totals(m)
		return perOp(totals.least(), float64(s.N()))
	}
	return allocsite.Amount{Allocs: level(allocsMetric), Bytes: level(bytesMetric)}
}

// Run is the runtime's totals for N operations, while the timer ran.
type Run struct {
	N           int
	Total       allocsite.Amount
	Collections int
	Time        time.Duration
	Wall        time.Duration      // with the stretches in which the timer was stopped
	Extra       map[string]float64 // from ReportMetric
}

// Edit says that a benchmark's own source differs between the sides.
type Edit struct {
	// Ran tells which version was compared.
	Ran Version `json:"ran"`
	// Old and New are what each version allocates in an operation, on the same code.
	Old *allocsite.Amount `json:"old,omitempty"`
	New *allocsite.Amount `json:"new,omitempty"`
}

// Version is whose source of a benchmark ran on the two sides.
type Version string

// The versions, from the best choice to the last.
const (
	WorkingTreeVersion Version = "working-tree"
	BaseVersion        Version = "base"
	OwnVersions        Version = "each-its-own"
)

// Lines is what profiles showed of a proven rise. It decides nothing.
type Lines struct {
	ProfiledN int
	Rise      allocsite.Amount // of each operation, in the profiled runs
	Sites     []allocsite.Site
	// OverBudget says that a profile was wanted, and would have taken too long.
	OverBudget bool
}

func each[From, To any](items []From, f func(From) To) []To {
	results := make([]To, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
