package gate

// This file applies the model of noise.go to the gate's own counts. All amounts are
// totals of the n operations in a sample.
//
//	level   a side's lowest sample, less its lowest set-up
//	rise    the new level, less the old
//	noise   the width of the wider band, plus that of the set-up's
//	floor   what the runtime could add to every sample, and so to no band's width
//	margin  floor + 2 × noise: what a rise must exceed to be proven
//
// A change can bring noise of its own, and enough rounds prove a rise in spite of that.
// So only the old band's width may be a reason to stop measuring.
//
// For example, 8,000 operations that count 160,000, 160,000 and 160,007 on both sides
// have no noise and a margin of 3. One more allocation in 1,000 would add 8, and fail.

import (
	"math"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

const (
	// The runtime can add this many allocations to every sample by itself,
	strays = 3
	// or this many to each operation of a long one.
	strayRate = 1.0 / 25_000
)

const (
	// A few samples can lie close together by chance, so a band that proves anything holds
	// this many. That is also what benchstat needs.
	fewestRounds = 6
	enoughRounds = 2 * fewestRounds // for half of them to be strays
	mostRounds   = 4 * fewestRounds // for a large rise that the noise still hides
)

// metric is allocations or bytes.
type metric struct {
	column, counted string
	kind            benchlog.Kind
	of              func(allocsite.Amount) float64
	perStray        float64 // what one small allocation adds to it
}

// The units for an operation's exact amounts: not rounded down, and without set-up.
const (
	countedPrefix = "counted-"
	CountedAllocs = countedPrefix + benchlog.AllocsUnit
	CountedBytes  = countedPrefix + benchlog.BytesUnit
)

var (
	allocsMetric = metric{benchlog.AllocsUnit, CountedAllocs, benchlog.Allocs, allocsite.Allocs, 1}
	bytesMetric  = metric{benchlog.BytesUnit, CountedBytes, benchlog.Bytes, allocsite.Bytes, 8}
	metrics      = []metric{bytesMetric, allocsMetric}
)

// comparison is one metric of one stage, on both sides.
type comparison struct {
	n            float64
	old, new     sorted
	noise, floor float64
	oldNoise     float64 // the width of the old band alone
	allowed      float64 // by the unit and the user
	setUpRise    float64
}

// compareSamples leaves at least so many samples in a band.
func compareSamples(m metric, old, current Samples, inBand int, tolerance float64) comparison {
	c := comparison{n: float64(current.N())}
	var oldSetUp, newSetUp sorted
	c.old, oldSetUp = old.totals(m)
	c.new, newSetUp = current.totals(m)
	wider := func(a, b sorted) float64 { return max(a.lowerHalf(inBand).spread(), b.lowerHalf(inBand).spread()) }
	c.noise = wider(c.old, c.new) + wider(oldSetUp, newSetUp)
	c.oldNoise = c.old.lowerHalf(inBand).spread()
	c.setUpRise = newSetUp.least() - oldSetUp.least()
	// One more in every operation counts, however few the operations.
	c.floor = min(m.perStray*max(strays, c.n*strayRate), c.n/2)
	c.allowed = allowance(m.kind, c.old.least(), tolerance)
	return c
}

// totals returns what each sample's operations added to the set-up, and the set-up.
func (s Samples) totals(m metric) (operations, setUp sorted) {
	setUp = sorted{0}
	if len(s.Short) > 0 {
		setUp = inOrder(each(s.Short, func(r Run) float64 { return m.of(r.Total) }))
	}
	return inOrder(each(s.Long, func(r Run) float64 { return max(m.of(r.Total)-setUp.least(), 0) })), setUp
}

func (c comparison) rise() float64   { return c.new.least() - c.old.least() }
func (c comparison) margin() float64 { return c.floor + 2*c.noise }

func (c comparison) reversed() comparison {
	c.old, c.new = c.new, c.old
	return c
}

// apart says that the bands show a rise that counts.
func (c comparison) apart() bool { return c.rise() > max(c.margin(), c.allowed) }

// large says that a statistical test could prove a rise that the noise hides.
func (c comparison) large() bool {
	const floors = 20 // Next to a level of 0, a few strays are a large share too.
	return c.new.median()-c.old.median() > max(largeRise*c.old.median(), c.allowed, floors*c.floor)
}

// proven takes samples that each come from a process of their own.
func (c comparison) proven() bool {
	switch rounds := len(c.new); {
	case rounds < fewestRounds:
		return false
	case c.apart():
		return true
	case rounds >= mostRounds && c.large():
		return c.new.significantlyAbove(c.old) > 0
	}
	// The test is repeated after each batch of rounds, so it asks for more.
	return c.pastOldNoise() && c.new.pValue(c.old) < significance/100
}

// pastOldNoise is apart without the noise that a change brings, as a pool does that collections empty.
func (c comparison) pastOldNoise() bool { return c.rise() > max(c.floor+2*c.oldNoise, c.allowed) }

// suspect says that more samples, if they were so many times longer, might prove a
// rise. The rise would grow with them, and the floor would not.
func (c comparison) suspect(longer float64) bool {
	return c.rise() > max((c.floor+c.oldNoise)/max(longer, 2), c.allowed/2) || c.large()
}

// resolution returns a rise in each operation that would first be suspect, and then be
// proven in samples so many times longer. It is twice the margin of those samples, in
// which the noise is taken to grow as fast as the rise.
func (c comparison) resolution(longer float64) float64 {
	if c.noise > 0 && len(c.new) < enoughRounds { // So narrow a band may be luck, unless it repeats exactly.
		c.noise = max(2*c.noise, c.old.spread(), c.new.spread())
	}
	c.floor /= longer
	return 2 * c.margin() / c.n
}

// perOp returns an operation's share of a total, without the runtime's strays.
func (c comparison) perOp(total float64) float64 {
	if whole := math.Round(total / c.n); whole >= 1 && math.Abs(total-whole*c.n) < c.floor {
		return whole
	}
	return perOp(total, c.n)
}

// bounds returns what an operation surely allocates on the new side, and an amount
// that no other run will find it sure to exceed.
func (c comparison) bounds() (atLeast, atMost float64) {
	level := c.new.least()
	atLeast = (level - c.margin()) / c.n
	if whole := math.Round(level / c.n); math.Abs(level-whole*c.n)+c.noise < c.floor {
		return atLeast, whole
	}
	return atLeast, (c.new.median() + c.noise + 1) / c.n // A sample may have ended just before a rare allocation.
}
