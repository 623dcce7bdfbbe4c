package allocsite

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Site is a line that allocates, with its amount per operation.
type Site struct {
	Origin
	PerOp Amount `json:"perOp"`
	// Larger says that the line allocates as often as before, but more bytes.
	Larger bool `json:"larger,omitempty"`
	// Causes are changed lines that may explain the rise, if this one did not change.
	Causes []Cause `json:"causes,omitempty"`
}

// Cause is a changed line behind a site.
type Cause struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source"`
	Why    string `json:"why"`
}

// metric picks the allocations or the bytes.
type metric func(Amount) float64

// amounts has one entry for each round.
type amounts []Amount

func (as amounts) sorted(m metric) []float64 {
	values := make([]float64, len(as))
	for i, a := range as {
		values[i] = m(a)
	}
	slices.Sort(values)
	return values
}

func (as amounts) least(m metric) float64  { return as.sorted(m)[0] }
func (as amounts) most(m metric) float64   { return as.sorted(m)[len(as)-1] }
func (as amounts) spread(m metric) float64 { return as.most(m) - as.least(m) }

func (as amounts) median() Amount {
	return Amount{as.sorted(Allocs)[len(as)/2], as.sorted(Bytes)[len(as)/2]}
}

// line is known by its function and its text, so it is the same after a move.
type line struct {
	function, source string
	old, new         side
}

type side struct {
	total   amounts
	origins map[Origin]Amount // averaged over the rounds
}

func linesOf(oldRounds, newRounds []Round) []*line {
	lines := map[[2]string]*line{}
	add := func(rounds []Round, pick func(*line) *side) {
		for i, round := range rounds {
			for o, a := range round.PerOp {
				key := [2]string{o.Function, o.Source}
				if lines[key] == nil {
					empty := func() side { return side{make(amounts, len(newRounds)), map[Origin]Amount{}} }
					lines[key] = &line{o.Function, o.Source, empty(), empty()}
				}
				s := pick(lines[key])
				s.total[i] = s.total[i].plus(a, 1)
				s.origins[o] = s.origins[o].plus(a, 1/float64(len(rounds)))
			}
		}
	}
	add(oldRounds, func(l *line) *side { return &l.old })
	add(newRounds, func(l *line) *side { return &l.new })
	return slices.SortedFunc(maps.Values(lines), func(a, b *line) int {
		return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.source, b.source))
	})
}

func (l *line) change() Amount { return l.new.total.median().plus(l.old.total.median(), -1) }

func (l *line) noise(m metric) float64 { return max(l.old.total.spread(m), l.new.total.spread(m)) }

func (l *line) leastRise(m metric) float64 { return l.new.total.least(m) - l.old.total.most(m) }
func (l *line) mostRise(m metric) float64  { return l.new.total.most(m) - l.old.total.least(m) }

// sureRise is the least that the line rose by, if that stands clear of its noise.
func (l *line) sureRise(m metric, floor float64) float64 {
	if rise := l.leastRise(m); rise >= floor && rise > l.noise(m) {
		return rise
	}
	return 0
}

// likelyFall is the most that the line fell by, if it fell in every round.
func (l *line) likelyFall(m metric) float64 {
	if l.mostRise(m) < 0 {
		return -l.leastRise(m)
	}
	return 0
}

func nearlyEqual(a, b, floor float64) bool { return math.Abs(a-b) < floor/2+0.02*min(a, b) }

// unmoved returns the risen lines that no fallen line accounts for. A line that
// was edited, or moved to another function, is one of each.
func unmoved(risen, all []*line, m metric, floor float64) []*line {
	fallen := slices.DeleteFunc(slices.Clone(all), func(l *line) bool { return l.likelyFall(m) == 0 })
	rest := slices.Clone(risen)
	for _, alike := range []func(a, b *line) bool{
		func(a, b *line) bool { return a.source == b.source },
		func(a, b *line) bool {
			return a.function == b.function && math.Abs(a.change().Bytes) == math.Abs(b.change().Bytes)
		},
		func(*line, *line) bool { return true },
	} {
		for _, l := range slices.Clone(rest) {
			matches := func(lines []*line, sign float64) []*line {
				return slices.DeleteFunc(slices.Clone(lines), func(other *line) bool {
					return !alike(l, other) || !nearlyEqual(m(l.change()), sign*m(other.change()), floor)
				})
			}
			// Where more lines rose than fell, there is no telling which is new.
			if gone := matches(fallen, -1); len(gone) > 0 && len(gone) >= len(matches(rest, 1)) {
				fallen = slices.DeleteFunc(fallen, func(f *line) bool { return f == gone[0] })
				rest = slices.DeleteFunc(rest, func(r *line) bool { return r == l })
			}
		}
	}
	if len(rest) == 0 {
		return risen
	}
	return rest
}

// site picks, where one text stands on several lines or has several callers, the
// one that the old side does not account for.
func (l *line) site(m metric, floor float64) Site {
	byPosition := func(a, b Origin) int {
		return cmp.Or(a.Line-b.Line, a.Caller.Line-b.Caller.Line, cmp.Compare(a.Via, b.Via))
	}
	candidates := slices.SortedFunc(maps.Keys(l.new.origins), byPosition)
	for _, old := range slices.SortedFunc(maps.Keys(l.old.origins), byPosition) {
		i := slices.IndexFunc(candidates, func(o Origin) bool {
			samePath := o.Caller.Source == old.Caller.Source && o.Via == old.Via
			return samePath && nearlyEqual(m(l.new.origins[o]), m(l.old.origins[old]), floor)
		})
		if i >= 0 && len(candidates) > 1 {
			candidates = slices.Delete(candidates, i, i+1)
		}
	}
	largest := slices.MaxFunc(candidates, func(a, b Origin) int {
		return cmp.Compare(m(l.new.origins[a]), m(l.new.origins[b]))
	})
	return Site{Origin: largest, PerOp: l.change()}
}

func sitesOf(lines []*line, m metric, floor float64) []Site {
	var sites []Site
	for _, l := range lines {
		// Noise can put a line below zero, so one that is gone can seem to rise.
		if len(l.new.origins) > 0 {
			sites = append(sites, l.site(m, floor))
		}
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return cmp.Compare(m(b.PerOp), m(a.PerOp)) })
	return sites
}
