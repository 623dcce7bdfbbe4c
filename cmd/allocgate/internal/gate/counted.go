package gate

// This file turns a counted benchmark into a row of the verdict.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

func (j *judge) addCounted(c *Counted) {
	row := c.row()
	if !j.policy.selects(row) {
		return
	}
	lacking := row.compareColumns(j.policy.Tolerance)
	switch {
	case c.Old == nil || c.New == nil:
	case c.SameInputs:
		row.SameInputs = true
	case Next(c, j.policy, Effort{}).Stage != Done:
		row.Measures = nil
		j.problem("", 0, "%s was not counted to the end", row.New.FullName())
	default:
		row.addCounts(c, j.policy.Tolerance)
		j.addInstructions(row, c.Instructions)
		row.Slower = provenSlowdown(c.Times)
	}
	j.add(row, lacking)
}

func (c *Counted) row() *Row {
	return &Row{
		Old: c.columns(c.Old, cmp.Or(c.OldName, c.Name)), New: c.columns(c.New, c.Name),
		Edit: c.Edit, baseFails: c.BaseFails, packageName: c.PackageName, suffix: c.Suffix,
	}
}

// columns returns a side's runs as go test would print them.
func (c *Counted) columns(side *Counts, name string) *benchlog.Benchmark {
	if side == nil {
		return nil
	}
	runs := side.Samples[Count].Long
	if rounds := side.Samples[Confirm].Long; rounds != nil && !c.Background {
		runs = rounds
	}
	b := &benchlog.Benchmark{Package: c.Package, Name: name + c.Suffix}
	if len(runs) == 0 {
		return b
	}
	add := func(unit string, of func(Run) float64) {
		b.Units = append(b.Units, benchlog.Unit{Name: unit, Samples: each(runs, of)})
	}
	add(benchlog.TimeUnit, func(r Run) float64 { return math.Round(100*float64(r.Time)/float64(r.N)) / 100 })
	if rounds := side.Samples[Confirm].Long; rounds != nil {
		runs = rounds
	}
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

// deciding returns the look that the verdict rests on.
func (c *Counted) deciding(tolerance float64) look {
	near, far := c.looks(tolerance)
	if far.anyRose() {
		return far
	}
	return near
}

// addCounts lets the exact counts decide. The columns are as go test prints them,
// with set-up and rounding, so each only repeats its count's status.
func (r *Row) addCounts(c *Counted, tolerance float64) {
	near, _ := c.looks(tolerance)
	r.Resolution, r.Background = near.resolution(), c.Background
	r.Sites, r.LinesOverBudget = c.Lines.Sites, c.Lines.OverBudget
	l := c.deciding(tolerance)
	for _, m := range metrics {
		counted, column := l.measure(m), r.measure(m.column)
		first := near.compare(Count, m)
		switch {
		case column.Status == counted.Status && column.Status != Unsteady:
		case column.Status == Regressed && first.setUpRise > first.margin() && !c.Background:
			column.Status = SetUp
		default:
			column.Status = Unchanged
		}
		r.Measures = append(r.Measures, counted)
	}
	// A unit of the benchmark's own must prove a rise in fresh processes, like any other.
	for i, m := range r.Measures {
		if !m.exact && benchlog.KindOf(m.Unit) == benchlog.Fraction && m.Status == Regressed &&
			near.samples(Confirm) < enoughRounds && !near.anyRose() {
			r.Measures[i].Status = Unsteady
		}
	}
}

func (l look) measure(m metric) Measure {
	c := l.compare(l.latest(), m)
	inOne := func(total float64) float64 { return perOp(total, c.n) }
	measure := Measure{
		Unit: m.counted, Old: c.perOp(c.old.least()), New: c.perOp(c.new.least()), Status: l.status(m),
		OldSamples: each(c.old, inOne), NewSamples: each(c.new, inOne), exact: true,
	}
	measure.AtLeast, measure.AtMost = c.bounds()
	// If two stages disagree, the amount depends on where a sample ends, as that of a
	// slice does which grows by a quarter at a time.
	first := l.compare(l.first, m)
	if measure.Status == Regressed && math.Abs(first.rise()/first.n-c.rise()/c.n) > c.rise()/c.n/100+first.margin()/first.n {
		measure.AtMost += c.rise() / c.n / 3
	}
	// Round up to the headroom's first digit. New is rounded itself, so it may be the higher.
	if headroom := math.Abs(measure.AtMost - measure.New); headroom > 0 {
		steps := math.Pow10(min(max(-int(math.Floor(math.Log10(headroom))), 0), 5))
		measure.AtMost = math.Ceil(measure.AtMost*steps) / steps
	}
	return measure
}

// perOp rounds away the runtime's stray allocations.
func perOp(total, n float64) float64 {
	amount, steps := total/n, 1e5
	if amount >= 1 {
		steps = 1e3
	}
	return math.Round(amount*steps) / steps
}
