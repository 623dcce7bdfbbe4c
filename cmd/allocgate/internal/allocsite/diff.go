package allocsite

// To compare two profiles, each new line is paired with the old line that it was:
// the same text in the same function, or else that text moved, or else an edit of it.
//
//	old  for range 300 { add() }                      300
//	new  for range 300 { add() }; if rare { add() }   300.001    shown as +0.001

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
	// InFunction is how many more instructions all the lines of its function ask for.
	InFunction float64 `json:"instructionsInFunction,omitempty"`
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

// Rise is what the gate has proven, and so what the lines must explain.
type Rise struct {
	InBytes        bool // and not in the number of allocations
	PerOp          float64
	Strays         float64 // allocations per operation that chance could add to a line of the profile
	InInstructions bool    // and not in allocations at all
}

func (r Rise) of(a Amount) float64 {
	switch {
	case r.InInstructions:
		return a.Instructions
	case r.InBytes:
		return a.Bytes
	}
	return a.Allocs
}

// A line is named if it holds this share of the rise. The gate proves only a rise
// that stands clear of the noise, so what is left out includes the noise.
const leastShare = 0.05

// Compare returns the lines behind a rise, the largest first. The profiles are per operation.
func Compare(oldProfile, newProfile Profile, rise Rise) []Site {
	olds, news := linesOf(oldProfile), linesOf(newProfile)
	pairLines(olds, news)
	var sites, newAndPacked []Site
	for _, l := range news {
		s := l.site(rise)
		if s.AtLeast && l.was == nil && rise.of(s.PerOp) > 0 {
			newAndPacked = append(newAndPacked, s) // Up to 16 objects show as one block.
		} else if rise.of(s.PerOp) >= leastShare*rise.PerOp {
			sites = append(sites, s)
		}
	}
	// Any new object can shift which line opens each block, so an old line can seem to rise.
	// Blocks, and what may be strays, are named only if the sure lines leave something to explain.
	unpacked := slices.DeleteFunc(slices.Clone(sites), func(s Site) bool { return s.AtLeast && !s.Larger })
	sure := slices.DeleteFunc(slices.Clone(unpacked), func(s Site) bool { return s.PerOp.Allocs <= rise.Strays && !s.Larger })
	explained := 0.0
	for _, s := range sure {
		explained += rise.of(s.PerOp)
	}
	if explained >= (1-leastShare)*rise.PerOp {
		return largestFirst(sure, rise)
	}
	if newAndPacked != nil {
		sites = unpacked
	}
	if len(sites) == 0 && len(newAndPacked) == 1 && !rise.InBytes && rise.PerOp >= newAndPacked[0].PerOp.Allocs {
		newAndPacked[0].PerOp.Allocs, newAndPacked[0].AtLeast = rise.PerOp, false // The totals count each object.
	}
	return largestFirst(append(sites, newAndPacked...), rise)
}

// Sites returns the lines that allocate in a profile, which is per operation.
func Sites(p Profile, least float64) (sites []Site) {
	for _, l := range linesOf(p) {
		if l.total.Allocs >= least {
			sites = append(sites, l.site(Rise{}))
		}
	}
	return largestFirst(sites, Rise{})
}

func largestFirst(sites []Site, rise Rise) []Site {
	slices.SortStableFunc(sites, func(a, b Site) int { return cmp.Compare(rise.of(b.PerOp), rise.of(a.PerOp)) })
	return sites
}

// line is all that one text allocates in one function, wherever in it the text stands.
type line struct {
	function, source string
	total            Amount
	origins          map[Origin]Amount
	was              *line
}

func linesOf(p Profile) []*line {
	lines := map[[2]string]*line{}
	for o, a := range p {
		key := [2]string{o.Function, o.Source}
		if lines[key] == nil {
			lines[key] = &line{function: o.Function, source: o.Source, origins: map[Origin]Amount{}}
		}
		l := lines[key]
		l.total, l.origins[o.shown()] = l.total.plus(a, 1), l.origins[o.shown()].plus(a, 1)
	}
	all := slices.SortedFunc(maps.Values(lines), func(a, b *line) int {
		return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.source, b.source))
	})
	return slices.DeleteFunc(all, func(l *line) bool { return l.total.Allocs <= 0 && l.total.Bytes <= 0 && l.total.Instructions <= 0 }) // set-up
}

// pairLines tries the surest likeness first. Each gives 0 for lines that are not alike.
func pairLines(olds, news []*line) (unpaired []*line) {
	for _, likeness := range []func(old, l *line) int{
		func(old, l *line) int { return oneIf(old.function == l.function && old.source == l.source) },
		func(old, l *line) int { return oneIf(old.source == l.source && old.source != "") },
		func(old, l *line) int { return oneIf(old.function == l.function) * sharedText(old.source, l.source) },
		func(old, l *line) int { // rewritten, unless several new lines could be the one
			fits := func(l *line) bool {
				return l.was == nil && l.total.Allocs > 0 && nearlyEqual(old.total.Allocs, l.total.Allocs)
			}
			return oneIf(fits(l) && !slices.ContainsFunc(news, func(other *line) bool { return other != l && fits(other) }))
		},
	} {
		type candidate struct {
			old, l *line
			score  int
		}
		var candidates []candidate
		for _, l := range news {
			for _, old := range olds {
				if l.was == nil && likeness(old, l) > 0 {
					candidates = append(candidates, candidate{old, l, likeness(old, l)})
				}
			}
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return b.score - a.score })
		for _, c := range candidates {
			if i := slices.Index(olds, c.old); i >= 0 && c.l.was == nil {
				c.l.was, olds = c.old, slices.Delete(olds, i, i+1)
			}
		}
	}
	return olds
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// sharedText returns how much two lines share at their ends, or 0 if that is under
// half of the shorter one.
func sharedText(a, b string) int {
	shorter, start, end := min(len(a), len(b)), 0, 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return (start + end) * oneIf(2*(start+end) >= shorter)
}

func nearlyEqual(a, b float64) bool { return math.Abs(a-b) <= 0.02*min(a, b) }

// site picks, where one text stands on several lines or has several callers, the
// one that the old side does not account for.
func (l *line) site(rise Rise) Site {
	byPosition := func(a, b Origin) int {
		return cmp.Or(a.Line-b.Line, a.Caller.Line-b.Caller.Line, cmp.Compare(a.Via, b.Via), oneIf(a.AtLeast)-oneIf(b.AtLeast))
	}
	candidates := slices.SortedFunc(maps.Keys(l.origins), byPosition)
	was := cmp.Or(l.was, &line{})
	for _, old := range slices.SortedFunc(maps.Keys(was.origins), byPosition) {
		i := slices.IndexFunc(candidates, func(o Origin) bool {
			samePath := o.Caller.Source == old.Caller.Source && o.Via == old.Via
			return samePath && nearlyEqual(rise.of(l.origins[o]), rise.of(was.origins[old]))
		})
		if i >= 0 && len(candidates) > 1 {
			candidates = slices.Delete(candidates, i, i+1)
		}
	}
	s := Site{PerOp: l.total.plus(was.total, -1)}
	s.Origin = slices.MaxFunc(candidates, func(a, b Origin) int {
		return cmp.Compare(rise.of(l.origins[a]), rise.of(l.origins[b]))
	})
	if rise.InBytes && nearlyEqual(l.total.Allocs, was.total.Allocs) {
		s.PerOp.Allocs, s.Larger = 0, true
	}
	return s
}
