package allocsite

import (
	"math"
	"slices"
)

// Diff is how a benchmark's allocations per operation changed.
type Diff struct {
	Old, New float64
	// Rise is the net rise in allocations that is sure and timed, or 0. Sites
	// are the lines behind it.
	Rise  float64
	Sites []Site
	// GrownSites are the lines that allocate more bytes.
	GrownSites []Site
	// UntimedRise says that more is allocated while the timer is stopped.
	UntimedRise bool

	Allocs, Bytes Column
	// Resolution is the fewest allocations per operation that would have shown.
	Resolution float64
	// Settled says that more rounds would not change the result.
	Settled bool
}

// Column is how allocs/op or B/op changed in the profiled runs.
type Column struct {
	Rise  float64 // at least
	SetUp float64 // how much of that added set-up can explain
}

// MaxRounds of noise all but never leave two sides a full spread apart.
const MaxRounds = 5

// noiseFloor is how many allocations the runtime may add to a line by itself.
const noiseFloor = 5

func floorFor(n int) float64 { return float64(min(noiseFloor, n)) / float64(n) }

// Compare takes as many old rounds as new, all of n iterations.
func Compare(oldRounds, newRounds []Round, n int) Diff {
	floor := floorFor(n)
	before, after := columnsOf(oldRounds), columnsOf(newRounds)
	lines := linesOf(oldRounds, newRounds)
	d := Diff{Resolution: floor, Allocs: columnChange(before, after, allocs), Bytes: columnChange(before, after, bytes)}

	var fallen Amount
	var risen, grown []*line
	differs := false
	for _, l := range lines {
		if was := l.old.total.median().Allocs; was >= floor {
			d.Old += was
		}
		if is := l.new.total.median().Allocs; is >= floor {
			d.New += is
		}
		d.Resolution = max(d.Resolution, l.noise(allocs))
		differs = differs || math.Abs(l.change().Allocs) >= floor
		fallen = fallen.plus(Amount{l.likelyFall(allocs), l.likelyFall(bytes)}, 1)
		if l.sureRise(allocs, floor) > 0 {
			risen = append(risen, l)
		}
		if l.sureRise(bytes, 1) > 0 {
			grown = append(grown, l)
		}
	}
	d.Settled = len(newRounds) == MaxRounds || risen == nil && (!differs || len(newRounds) > 1)

	// The profile also sees what runs while the timer is stopped. A line whose
	// rise is too large to be missing from the columns, and is, must be there.
	room := func(m metric) float64 {
		lessSetUp := max(m(before.setUp.median())-m(after.setUp.median()), 0)
		return max(after.timed.most(m)-before.timed.least(m), 0) + 1 + m(fallen) + math.Floor(lessSetUp+0.99)
	}
	untimed := func(l *line) bool { return l.change().Allocs >= room(allocs) || l.change().Bytes > 2*room(bytes) }
	d.UntimedRise = slices.ContainsFunc(risen, untimed)
	risen, grown = slices.DeleteFunc(risen, untimed), slices.DeleteFunc(grown, untimed)

	net := -fallen.Allocs
	for _, l := range risen {
		net += l.sureRise(allocs, floor)
	}
	if net >= floor {
		d.Rise, d.Sites = net, sitesOf(unmoved(risen, lines, allocs, floor), allocs, floor)
		if len(d.Sites) == 1 && d.Sites[0].AtLeast && d.Allocs.SetUp == 0 && d.Allocs.Rise >= d.Sites[0].PerOp.Allocs {
			// allocs/op counts packed objects one by one.
			d.Sites[0].PerOp.Allocs, d.Sites[0].AtLeast = d.Allocs.Rise, false
		}
	}
	d.GrownSites = sitesOf(unmoved(grown, lines, bytes, 1), bytes, 1)
	return d
}

// Sites returns every line that allocates in each operation of a round.
func Sites(round Round, n int) []Site {
	floor := floorFor(n)
	lines := slices.DeleteFunc(linesOf(nil, []Round{round}), func(l *line) bool { return l.sureRise(allocs, floor) == 0 })
	return sitesOf(lines, allocs, floor)
}

type columns struct{ timed, setUp amounts }

func columnsOf(rounds []Round) (c columns) {
	for _, r := range rounds {
		c.timed, c.setUp = append(c.timed, r.Timed), append(c.setUp, r.SetUp)
	}
	return c
}

func columnChange(before, after columns, m metric) Column {
	// Columns are truncated, so any added set-up can tip one over by 1.
	return Column{
		Rise:  after.timed.least(m) - before.timed.most(m),
		SetUp: math.Ceil(max(after.setUp.least(m)-before.setUp.most(m), 0)),
	}
}
