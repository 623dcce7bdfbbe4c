package allocsite

import (
	"math"
	"slices"
)

// Risen is the lines behind a rise, by what rose. It decides nothing.
type Risen struct{ InAllocs, InBytes []Site }

// noiseFloor is how many allocations the runtime may add to a run by itself.
const noiseFloor = 4

func floorFor(n int) float64 { return float64(min(noiseFloor, n)) / float64(n) }

// Compare takes as many old rounds as new, all of n iterations.
func Compare(oldRounds, newRounds []Round, n int) Risen {
	floor := floorFor(n)
	c := comparison{lines: linesOf(oldRounds, newRounds)}
	for i, old := range oldRounds {
		c.timed.old.total = append(c.timed.old.total, old.Timed)
		c.timed.new.total = append(c.timed.new.total, newRounds[i].Timed)
	}
	r := Risen{c.sites(Allocs, floor), c.sites(Bytes, floor)}
	// A new small object shifts which line opens each block, so an old line can seem to rise.
	movedByPacking := func(s Site) bool { return s.AtLeast && c.wasThere(s) }
	if slices.ContainsFunc(r.InAllocs, func(s Site) bool { return s.AtLeast && !c.wasThere(s) }) {
		r.InAllocs = slices.DeleteFunc(r.InAllocs, movedByPacking)
	}
	if len(r.InAllocs) == 1 && r.InAllocs[0].AtLeast && !c.wasThere(r.InAllocs[0]) {
		// The totals count packed objects one by one.
		if site := &r.InAllocs[0]; c.timed.leastRise(Allocs) >= site.PerOp.Allocs {
			site.PerOp.Allocs, site.AtLeast = c.timed.change().Allocs, false
		}
	}
	for i := range r.InBytes {
		c.markLarger(&r.InBytes[i], floor)
	}
	return r
}

// comparison holds the lines, and the totals. Those are exact, and leave out what
// runs while the timer is stopped.
type comparison struct {
	timed line
	lines []*line
}

func (c comparison) wasThere(s Site) bool {
	return slices.ContainsFunc(c.lines, func(l *line) bool {
		return l.function == s.Function && l.source == s.Source && len(l.old.origins) > 0
	})
}

func (c comparison) sites(m metric, floor float64) []Site {
	risen := c.risen(m, floor)
	if len(risen) == 0 {
		// Packed objects show in the profile as a few blocks, or as hardly any.
		risen = slices.DeleteFunc(slices.Clone(c.lines), func(l *line) bool {
			isNew := len(l.old.origins) == 0 && l.mostRise(m) > 0
			return !isNew && l.leastRise(m) <= 0
		})
	}
	return sitesOf(unmoved(risen, c.lines, m, floor), m, floor)
}

// risen returns the lines that rose, but for those whose rise is too large to be
// in the totals: they run while the timer is stopped.
func (c comparison) risen(m metric, floor float64) []*line {
	room := 1.5 * c.timed.mostRise(m)
	for _, l := range c.lines {
		room += l.likelyFall(m)
	}
	return slices.DeleteFunc(slices.Clone(c.lines), func(l *line) bool {
		rise := l.sureRise(m, floor)
		return rise == 0 || rise > room
	})
}

// markLarger finds a site that allocates no more often than before. If its line was
// edited, it looks new, and the line that it replaces has lost as many allocations.
func (c comparison) markLarger(s *Site, floor float64) {
	if math.Abs(s.PerOp.Allocs) < floor && c.wasThere(*s) {
		s.PerOp.Allocs, s.Larger = 0, true
		return
	}
	var replaced *line
	for _, l := range c.lines {
		lost := l.change()
		fits := lost.Allocs < 0 && nearlyEqual(-lost.Allocs, s.PerOp.Allocs, floor) && -lost.Bytes < s.PerOp.Bytes
		if fits && (replaced == nil || l.function == s.Function) {
			replaced = l
		}
	}
	if replaced != nil {
		s.PerOp, s.Larger = Amount{Bytes: s.PerOp.Bytes + replaced.change().Bytes}, true
	}
}

// Sites returns every line that allocates in each operation of a round.
func Sites(round Round, n int) []Site {
	floor := floorFor(n)
	lines := slices.DeleteFunc(linesOf(nil, []Round{round}),
		func(l *line) bool { return l.sureRise(Allocs, floor) == 0 })
	return sitesOf(lines, Allocs, floor)
}
