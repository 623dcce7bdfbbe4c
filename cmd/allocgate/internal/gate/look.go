package gate

import (
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// The quick stages can clear a benchmark, and never fail one. They take a run of
// one iteration from runs of n+1, which leaves n operations without set-up.

const (
	// Promised is the resolution that a quiet benchmark gets from FineN operations.
	Promised = 0.001
	// FineN is the fewest operations that show one allocation in 1,000 twice.
	FineN = 2000
	// Rarer allocations than this cannot be told from the runtime's own.
	rarest = 1.0 / 25_000
	// A rise of this many times the noise seen in a few runs survives all stages.
	noiseMargin = 8
	// Operations slower than fineTime get runs whose length depends on the machine's
	// load. The next run may be this many times shorter.
	fineTime   = 250 * time.Microsecond
	loadMargin = 4
	// Past slowTime, a busy machine may run only a few operations.
	slowTime = 500 * time.Microsecond
)

// metric is allocations or bytes.
type metric struct {
	column, counted string
	kind            benchlog.Kind
	of              func(allocsite.Amount) float64
	perAllocation   float64 // what one small allocation adds to it
}

// The units for an operation's exact amounts: not rounded down, and without set-up.
const (
	CountedAllocs = "counted-allocs/op"
	CountedBytes  = "counted-B/op"
)

var (
	allocsMetric = metric{benchlog.AllocsUnit, CountedAllocs, benchlog.Allocs, allocsite.Allocs, 1}
	bytesMetric  = metric{benchlog.BytesUnit, CountedBytes, benchlog.Bytes, allocsite.Bytes, 8}
	metrics      = []metric{bytesMetric, allocsMetric}
)

// floor returns the least change in n operations that means anything: that of a
// few allocations, or of one unit in every operation if that is less.
func (m metric) floor(few, n float64) float64 { return min(m.perAllocation*max(few, n*rarest), n) }

// look is one metric of the quick runs, scaled to n operations on both sides.
type look struct {
	n         float64
	old, new  sorted
	setUpRise float64
	matters   float64 // the least change that is worth a closer look
}

func (c *Counted) look(m metric) look {
	l := look{n: float64(min(c.Old.Runs[0].N, c.New.Runs[0].N) - 1)}
	net := func(side *Counts) sorted {
		return inOrder(each(side.Runs, func(r Run) float64 {
			return (m.of(r.Total) - m.of(side.Once.Total)) * l.n / float64(r.N-1)
		}))
	}
	l.old, l.new = net(c.Old), net(c.New)
	l.setUpRise = m.of(c.New.Once.Total) - m.of(c.Old.Once.Total)
	l.matters = max(m.floor(2, l.n), allowance(m.kind, l.old.least(), 0)/2)
	return l
}

// rise compares the lowest runs, because the runtime's noise only ever adds.
func (l look) rise() float64 { return l.new.least() - l.old.least() }

// noise is how far a side's runs lie apart. Where the lowest comes twice, the others
// hold strays. Otherwise only the highest of three or more is taken for one.
func (l look) noise() float64 {
	of := func(runs sorted) float64 {
		if runs[1] == runs.least() {
			return 0
		}
		return runs[:max(len(runs)-1, 2)].spread()
	}
	return max(of(l.old), of(l.new))
}

func (l look) resolution() float64 {
	// A single stray cannot hide the five allocations that one in 1,000 comes to here.
	if l.n >= confirmN && l.noise() <= 1 {
		return Promised
	}
	return max((l.matters+noiseMargin*l.noise())/l.n, Promised)
}

// resolution is a rise in allocations that fails whenever the gate is run.
func (c *Counted) resolution() float64 {
	l, run := c.look(allocsMetric), c.New.Runs[0]
	perOp := min(c.New.Once.Time, run.Time/time.Duration(run.N))
	// One more in every operation shows in a run of any length.
	atAnyLength := max(l.resolution(), 1)
	switch {
	case l.n >= FineN && perOp <= fineTime:
		return l.resolution()
	case l.n < FineN && perOp > slowTime:
		return atAnyLength
	}
	return min(loadMargin*l.resolution(), atAnyLength)
}

func (l look) same() bool {
	return math.Abs(l.rise()) < l.matters && math.Abs(l.setUpRise) < l.matters
}

// quiet says that two runs a side are enough: a recount would resolve no better.
func (l look) quiet() bool {
	return l.noise() < l.matters && (l.n < FineN || l.resolution() == Promised)
}

// differs says that a recount's sides are further apart than their noise suggests.
// A noisy run of one iteration can hide a rise, so totals with set-up count too.
func (l look) differs() bool {
	return l.above(l.new, l.old, max(l.setUpRise, 0)) || l.above(l.old, l.new, 0)
}

func (l look) above(higher, lower sorted, extra float64) bool {
	lowestRose := higher.least()+extra-lower.least() >= l.matters
	rise := higher.median() + extra - lower.median()
	// However noisy the runs, more of them might prove a large rise.
	mayBeLarge := rise > max(l.matters, lower.median()*largeRise/2)
	return lowestRose && rise > 2*l.noise() || mayBeLarge
}

func (c *Counted) clearedByCount() bool {
	return c.look(allocsMetric).same() && c.look(allocsMetric).quiet() && c.look(bytesMetric).same()
}

func (c *Counted) differsOnRecount() bool {
	return slices.ContainsFunc(metrics, func(m metric) bool { return c.look(m).differs() })
}

func (c *Counted) roseExactlyOnRecount() bool {
	l := c.look(allocsMetric)
	return l.noise() == 0 && l.rise() >= fewAllocations
}

// customUnitRose looks at the units that the benchmark counts itself.
func (c *Counted) customUnitRose() bool {
	row := c.row()
	row.compareColumns(0)
	return slices.ContainsFunc(row.Measures, func(m Measure) bool {
		return benchlog.KindOf(m.Unit) == benchlog.Fraction && m.New-m.Old > allowance(benchlog.Fraction, m.Old, 0)
	})
}

func (c *Counted) row() *Row {
	return &Row{Old: c.columns(c.Old), New: c.columns(c.New), packageName: c.PackageName}
}
