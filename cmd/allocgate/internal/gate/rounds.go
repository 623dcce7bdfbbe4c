package gate

import (
	"math"
	"slices"
)

const (
	// enoughRounds of noise all but never leave two sides a full spread apart.
	enoughRounds = 6
	plainMargin  = 50
	// The runtime adds fewer allocations than this to every round by itself.
	fewAllocations = 4
	// A collection makes the runtime refill its caches.
	allocationsPerCollection = 16
)

// change is one metric of the confirming rounds, as totals of n operations.
type change struct {
	metric
	n        float64
	old, new sorted
	least    float64 // the least change that counts
	// exact is the rise between runs that repeat to the last unit, or 0.
	exact float64
	warm  look // the recount, unless a background makes it useless
}

// inBackground says that the runtime's totals hold allocations that depend on time
// and not on the operations. Then the profiles' other lines are judged.
func (c *Counted) inBackground() bool { return c.Old.Background && c.New.Background }

func (c *Counted) change(m metric) change {
	if !c.inBackground() {
		return c.changeInTotals(m)
	}
	n := float64(c.New.ProfiledN)
	foreground := func(side *Counts) sorted {
		return inOrder(each(side.Profiled, func(p Profiled) float64 { return math.Round(m.of(p.Foreground) * n) }))
	}
	return change{metric: m, n: n, old: foreground(c.Old), new: foreground(c.New), least: m.floor(fewAllocations, n)}
}

func (c *Counted) changeInTotals(m metric) change {
	n := float64(c.New.Rounds[0].Short.N)
	added := func(side *Counts, of func(Run) float64) sorted {
		return inOrder(each(side.Rounds, func(r Round) float64 { return of(r.Long) - of(r.Short) }))
	}
	total := func(r Run) float64 { return m.of(r.Total) }
	collections := func(r Run) float64 { return float64(r.Collections) }
	moreCollections := max(added(c.New, collections).least()-added(c.Old, collections).least(), 0)

	ch := change{metric: m, n: n, old: added(c.Old, total), new: added(c.New, total), warm: c.look(m)}
	ch.least = m.floor(fewAllocations+allocationsPerCollection*moreCollections, n)
	before, oldRepeats := repeated(c.Old.Rounds, total)
	after, newRepeats := repeated(c.New.Rounds, total)
	if oldRepeats && newRepeats {
		ch.exact = after - before
	}
	// Rounds start cold, so their strays can blur a small rise that the warm recount
	// shows exactly. They need only show a quarter of it.
	if ch.warm.noise() == 0 && ch.medianRise() >= ch.warm.rise()/4 {
		ch.exact = max(ch.exact, ch.warm.rise())
	}
	return ch
}

// repeated returns what n operations allocate, if half of the short runs and half
// of the long ones give the very same lowest total. The others then hold strays.
func repeated(rounds []Round, total func(Run) float64) (amount float64, ok bool) {
	short := inOrder(each(rounds, func(r Round) float64 { return total(r.Short) }))
	long := inOrder(each(rounds, func(r Round) float64 { return total(r.Long) }))
	half := (len(rounds) - 1) / 2
	return long.least() - short.least(), short[half] == short.least() && long[half] == long.least()
}

func (ch change) counts(rise, from, tolerance float64) bool {
	return rise >= ch.least && rise > allowance(ch.kind, from, tolerance)
}

func (ch change) rose(tolerance float64) bool {
	rise := max(ch.new.provenRise(ch.old), ch.exact)
	return ch.counts(rise, ch.old.median(), tolerance) && !ch.couldBeStrays(rise)
}

// couldBeStrays doubts a rise of a few allocations in all. A sync.Pool makes so many
// when the benchmark moves to another processor, and may do so in most rounds.
func (ch change) couldBeStrays(rise float64) bool {
	if ch.warm.n == 0 || rise > plainMargin*ch.least {
		return false
	}
	recountAgrees := ch.warm.rise() >= ch.least
	strays := max(ch.old.spread(), ch.new.spread(), ch.warm.old.spread(), ch.warm.new.spread())
	return !recountAgrees || rise <= 2*strays && !ch.nearsThePromise(rise)
}

func (ch change) nearsThePromise(amount float64) bool {
	return amount >= ch.perAllocation*ch.n*Promised/2
}

// plainlyRose says that the recount and every round show a rise so far above their
// noise that more rounds would change nothing.
func (ch change) plainlyRose(tolerance float64) bool {
	noise := max(ch.least, ch.old.spread(), ch.new.spread(), ch.warm.noise())
	return ch.rose(tolerance) && min(ch.new.least()-ch.old.most(), ch.warm.rise()) > plainMargin*noise
}

// fell leaves out a trifle, which is no news, and strays that only the rounds show.
func (ch change) fell(tolerance float64) bool {
	fall := ch.old.provenRise(ch.new)
	recountAgrees := ch.warm.n == 0 || -ch.warm.rise() >= fall/2
	return ch.counts(fall, ch.new.median(), tolerance) && ch.nearsThePromise(fall) && recountAgrees
}

// mayRise says that more rounds might prove a rise.
func (ch change) mayRise(tolerance float64) bool {
	return ch.counts(ch.new.most()-ch.old.least(), ch.old.least(), tolerance)
}

func (ch change) medianRise() float64 { return ch.new.median() - ch.old.median() }

// isLarge says that a statistical test would fail it, given enough rounds.
func (ch change) isLarge(tolerance float64) bool {
	return ch.counts(ch.medianRise(), ch.old.median(), max(tolerance, largeRise))
}

func (c *Counted) anyChange(is func(change, float64) bool, tolerance float64) bool {
	return slices.ContainsFunc(metrics, func(m metric) bool { return is(c.change(m), tolerance) })
}

// addCounts lets the exact counts decide. The columns are as go test prints them,
// with set-up and rounding, so each only repeats its count's status.
func (r *Row) addCounts(c *Counted, tolerance float64) {
	r.Resolution, r.Background = c.resolution(), c.inBackground()
	if r.Background {
		r.Resolution = max(r.Resolution, (fewAllocations+1)/float64(c.New.ProfiledN))
	}
	for _, m := range metrics {
		counted := c.measure(m, tolerance)
		column := r.measure(m.column)
		column.Status = columnStatus(column.Status, counted.Status, c.setUpGrew(m))
		r.Measures = append(r.Measures, counted)
	}
	r.Resolution += r.measure(CountedAllocs).Old * tolerance
	switch {
	case r.measure(CountedAllocs).Status == Regressed:
		r.Sites = c.Sites.InAllocs
	case r.measure(CountedBytes).Status == Regressed:
		r.Sites = c.Sites.InBytes
	}
}

// columnStatus keeps a column's rise or fall only if the exact count has it too.
func columnStatus(column, counted Status, setUpGrew bool) Status {
	moved := column == Regressed || column == Improved
	switch {
	case moved && column == counted:
		return column
	case column == Regressed && setUpGrew:
		return SetUp
	}
	return Unchanged
}

func (c *Counted) setUpGrew(m metric) bool {
	return c.Old.Recounted && !c.inBackground() && c.look(m).setUpRise > 0
}

func (c *Counted) measure(m metric, tolerance float64) Measure {
	if len(c.New.Rounds) == 0 {
		l := c.look(m)
		return Measure{m.counted, perOp(l.old.least(), l.n), perOp(l.new.least(), l.n), Unchanged}
	}
	ch := c.change(m)
	measure := Measure{m.counted, perOp(ch.old.median(), ch.n), perOp(ch.new.median(), ch.n), Unchanged}
	switch {
	case ch.rose(tolerance):
		measure.Status = Regressed
	case ch.fell(tolerance):
		measure.Status = Improved
	case ch.counts(ch.medianRise(), ch.old.median(), tolerance):
		measure.Status = Unsteady
	}
	return measure
}

// perOp rounds away the runtime's stray allocations.
func perOp(total, n float64) float64 {
	amount := max(total, 0) / n
	if amount >= 1 {
		return math.Round(amount*1e3) / 1e3
	}
	return math.Round(amount*1e5) / 1e5
}
