package gate

// A benchmark gets two looks. The near one keeps the collector quiet, so that it can see
// one allocation in 1,000 operations. The far one is a much longer run with the
// collector left alone, for a rise that starts late, or a pool that is really emptied.
//
// Each look starts with a cheap stage, which can only clear the benchmark. If that
// leaves a doubt, rounds in fresh processes decide:
//
//	near  Count ──doubt──▶ Still ──▶ Confirm
//	        │ clear                    │ no rise
//	        ▼◀─────────────────────────┘
//	far   Reach ──doubt──▶ Still ──▶ ConfirmReach

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// Promised is the finest resolution that is stated, in allocations per operation.
const Promised = 0.001

// Where a collection empties the pools, setting them up again can take this many allocations.
const straysPerCollection = 16

type look struct {
	*Counted
	first, confirming Stage
	tolerance         float64
}

func (c *Counted) looks(tolerance float64) (near, far look) {
	return look{c, Count, Confirm, tolerance}, look{c, Reach, ConfirmReach, tolerance}
}

func (l look) isNear() bool { return l.first == Count }

func (l look) samples(stage Stage) int {
	return min(len(l.Old.Samples[stage].Long), len(l.New.Samples[stage].Long))
}

// latest returns the most telling stage that has been taken.
func (l look) latest() Stage {
	if l.samples(l.confirming) > 0 {
		return l.confirming
	}
	return l.first
}

func (l look) compare(stage Stage, m metric) comparison {
	inBand := 2
	if stage == l.confirming && l.samples(stage) >= fewestRounds {
		inBand = fewestRounds
	}
	c := compareSamples(m, l.Old.Samples[stage], l.New.Samples[stage], inBand, l.tolerance)
	if l.isNear() {
		return c
	}
	// Here the collector is free to add its own, so rare rises are left to the near look.
	collections := inOrder(each(l.New.Samples[stage].Long, func(r Run) float64 { return float64(r.Collections) }))
	c.floor = m.perStray * max(c.n/100, straysPerCollection*collections.most(), strays)
	if stage == Reach { // One sample shows no noise, so the near look's stands in.
		near := compareSamples(m, l.Old.Samples[Count], l.New.Samples[Count], inBand, 0)
		c.noise, c.oldNoise = near.noise*c.n/near.n, near.oldNoise*c.n/near.n
	}
	return c
}

func (l look) anyMetric(stage Stage, is func(comparison) bool) bool {
	return slices.ContainsFunc(metrics, func(m metric) bool { return is(l.compare(stage, m)) })
}

func (l look) anyRose() bool {
	return l.samples(l.confirming) > 0 && l.anyMetric(l.confirming, comparison.proven)
}

// status judges one metric. Only rounds can show a change.
func (l look) status(m metric) Status {
	if l.samples(l.confirming) < fewestRounds {
		return Unchanged
	}
	c := l.compare(l.confirming, m)
	switch fall := c.reversed(); {
	case c.proven():
		return Regressed
	case fall.apart() && fall.rise() >= fall.n*Promised/2:
		return Improved
	case c.rise() > max(c.floor, c.allowed):
		return Unsteady
	}
	return Unchanged
}

// resolution returns a rise in allocations per operation that would have failed.
func (l look) resolution() float64 {
	c, counted := l.compare(l.latest(), allocsMetric), float64(l.New.Samples[Count].N())
	longer := max(lengthening*counted/c.n, 1) // A small rise would have been confirmed in longer samples.
	if l.Background {
		longer = 1
	}
	resolution := max(c.resolution(longer), Promised)
	if counted < fineN {
		resolution = max(resolution, 1) // On a busier machine, its samples would be shorter still.
	}
	return resolution + c.allowed/c.n
}

// customUnitRose looks at the units that the benchmark counts itself, with ReportMetric.
func (l look) customUnitRose() bool {
	row := l.row()
	row.compareColumns(0)
	return l.isNear() && slices.ContainsFunc(row.Measures, func(m Measure) bool {
		return benchlog.KindOf(m.Unit) == benchlog.Fraction && m.New-m.Old > allowance(benchlog.Fraction, m.Old, l.tolerance)
	})
}
