package allocsite

import (
	"math"
	"slices"
)

// Diff is how a benchmark's allocations per operation changed.
type Diff struct {
	Allocs, Bytes Change
	// Resolution is the fewest allocations per operation that would have shown.
	Resolution float64
	// Settled says that more rounds would not change the result.
	Settled bool
}

// Change is how the allocations, or the bytes, of a timed operation changed.
type Change struct {
	Old, New float64
	// Least is the rise from the highest old round to the lowest new one.
	Least float64
	// Sure is a rise that stands clear of the noise, or 0.
	Sure float64
	// SetUpGrew says that more is allocated once, for the whole run.
	SetUpGrew bool
	// Sites are the lines behind a rise.
	Sites []Site
}

// MaxRounds of noise all but never leave two sides a full spread apart.
const MaxRounds = 5

// noiseFloor is how many allocations the runtime may add to a run by itself.
const noiseFloor = 5

func floorFor(n int) float64 { return float64(min(noiseFloor, n)) / float64(n) }

// rounded drops the runtime's stray allocations from a total per operation.
func rounded(x float64) float64 { return math.Round(max(x, 0)*5000) / 5000 }

// Compare takes as many old rounds as new, all of n iterations.
func Compare(oldRounds, newRounds []Round, n int) Diff {
	floor := floorFor(n)
	c := comparison{lines: linesOf(oldRounds, newRounds)}
	for i, old := range oldRounds {
		c.timed.old.total, c.timed.new.total = append(c.timed.old.total, old.Timed), append(c.timed.new.total, newRounds[i].Timed)
		c.setUp.old.total, c.setUp.new.total = append(c.setUp.old.total, old.SetUp), append(c.setUp.new.total, newRounds[i].SetUp)
	}
	d := Diff{Allocs: c.change(allocs, floor), Bytes: c.change(bytes, 1), Resolution: max(floor, c.timed.noise(allocs))}
	if d.Allocs.Sure == 0 {
		d.Allocs.Sure = c.riseUnderNoise(floor)
	}
	if sites := d.Allocs.Sites; len(sites) == 1 && sites[0].AtLeast && d.Allocs.Least >= sites[0].PerOp.Allocs {
		// The totals count packed objects one by one.
		sites[0].PerOp.Allocs, sites[0].AtLeast = rounded(c.timed.change().Allocs), false
	}
	differs := math.Abs(c.timed.change().Allocs) >= floor
	d.Settled = len(newRounds) == MaxRounds || d.Allocs.Sure == 0 && (!differs || len(newRounds) > 1)
	return d
}

// comparison judges by the totals, which are exact and leave out what runs while
// the timer is stopped. The profiles' lines say where.
type comparison struct {
	timed, setUp line
	lines        []*line
}

func (c comparison) change(m metric, floor float64) Change {
	risen := c.risen(m, floor)
	if len(risen) == 0 {
		// Packed objects show in the profile as a few blocks, or as hardly any.
		risen = slices.DeleteFunc(slices.Clone(c.lines), func(l *line) bool {
			return l.mostRise(m) <= 0 || l.leastRise(m) <= 0 && len(l.old.origins) > 0
		})
	}
	return Change{
		Old: rounded(m(c.timed.old.total.median())), New: rounded(m(c.timed.new.total.median())),
		Least: c.timed.leastRise(m), Sure: c.timed.sureRise(m, floor),
		SetUpGrew: c.setUp.leastRise(m) > 0,
		Sites:     sitesOf(unmoved(risen, c.lines, m, floor), m, floor),
	}
}

func (c comparison) fallen(m metric) (sum float64) {
	for _, l := range c.lines {
		sum += l.likelyFall(m)
	}
	return sum
}

// risen returns the lines that rose, but for those whose rise is too large to be
// in the totals: they run while the timer is stopped.
func (c comparison) risen(m metric, floor float64) []*line {
	room := 1.5*c.timed.mostRise(m) + c.fallen(m)
	return slices.DeleteFunc(slices.Clone(c.lines), func(l *line) bool {
		rise := l.sureRise(m, floor)
		return rise == 0 || rise > room
	})
}

// riseUnderNoise finds a steady line's rise that other lines' noise hides in the
// totals. That is sound only if every line is timed.
func (c comparison) riseUnderNoise(floor float64) float64 {
	var profiled float64
	for _, l := range c.lines {
		profiled += l.new.total.least(allocs)
	}
	rise := -c.fallen(allocs)
	for _, l := range c.risen(allocs, floor) {
		rise += l.sureRise(allocs, floor)
	}
	if rise < floor || profiled > c.timed.new.total.most(allocs)+floor {
		return 0
	}
	return rise
}

// Sites returns every line that allocates in each operation of a round.
func Sites(round Round, n int) []Site {
	floor := floorFor(n)
	lines := slices.DeleteFunc(linesOf(nil, []Round{round}), func(l *line) bool { return l.sureRise(allocs, floor) == 0 })
	return sitesOf(lines, allocs, floor)
}
