package allocsite

// Instructions are charged to lines just as allocations are: to the innermost line of
// the repository on their stack. But a rise is often spread thinly over a function
// that is called more, so functions are picked first, and then their largest lines.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
)

const (
	mostFunctions = 5
	// After its largest line, a function's others are named if they hold this share of its rise.
	leastShareOfFunction = 0.25
)

// Instructions charges an operation's instructions to lines, and gives each line its
// median of some rounds. In any one of them, the call during which the heap happened to
// grow seems costly, and draws more than its share of the allocator's work.
func (t *Tree) Instructions(rounds []*cpuwork.Work) Profile {
	byLine := map[Origin][]float64{}
	for i, work := range rounds {
		for o, amount := range t.charge(work.Stacks()) {
			if byLine[o] == nil {
				byLine[o] = make([]float64, len(rounds))
			}
			byLine[o][i] = amount.Instructions
		}
	}
	lines := Profile{}
	for o, counts := range byLine {
		slices.Sort(counts)
		lines[o] = Amount{Instructions: counts[len(counts)/2]}
	}
	return lines
}

func (t *Tree) charge(stacks []cpuwork.Stack) Profile {
	lines, heaviest := Profile{}, map[Origin]float64{}
	for _, s := range stacks {
		o, stack := t.askedBy(s.Frames)
		if o.File == "" {
			continue
		}
		lines[o] = lines[o].plus(Amount{Instructions: s.Instructions}, 1)
		if s.Instructions > heaviest[o] {
			heaviest[o] = s.Instructions
			t.remember(o, stack)
		}
	}
	return lines
}

// askedBy returns the line of the repository that asked for some work. On a goroutine
// that a dependency started there is none, and it returns the outermost line.
func (t *Tree) askedBy(frames []cpuwork.Frame) (o Origin, stack []Position) {
	var outside Position
	for _, f := range frames {
		if p, inside := t.locate(Position{Function: f.Function, File: f.File, Line: f.Line}); inside {
			stack = append(stack, p)
		} else if stack == nil {
			outside = p
		}
	}
	if stack == nil {
		return Origin{Position: outside}, nil
	}
	if o = (Origin{Position: stack[0], Via: outside.Function}); len(stack) > 1 {
		o.Caller = stack[1]
	}
	return o, stack
}

// CompareInstructions returns the lines that do more, by function, the largest first.
func CompareInstructions(oldProfile, newProfile Profile) (sites []Site) {
	olds, news := linesOf(oldProfile), linesOf(newProfile)
	rises, byFunction := map[string]float64{}, map[string][]Site{}
	for _, gone := range pairLines(olds, news) {
		rises[gone.function] -= gone.total.Instructions
	}
	for _, l := range news {
		s := l.site(Rise{InInstructions: true})
		rises[l.function] += s.PerOp.Instructions
		byFunction[l.function] = append(byFunction[l.function], s)
	}

	functions := slices.Sorted(maps.Keys(byFunction))
	slices.SortStableFunc(functions, func(a, b string) int { return cmp.Compare(rises[b], rises[a]) })
	total := newProfile.Total().Instructions - oldProfile.Total().Instructions
	for i, function := range functions[:min(len(functions), mostFunctions)] {
		rise := rises[function]
		if rise <= 0 || i > 0 && rise < leastShare*total {
			break
		}
		for rank, s := range largestFirst(byFunction[function], Rise{InInstructions: true}) {
			if rank == 0 || s.PerOp.Instructions >= leastShareOfFunction*rise {
				s.InFunction = rise
				sites = append(sites, s)
			}
		}
	}
	return sites
}

// Join adds the lines that do more to those that allocate more. A line that does both is there once.
func Join(allocating, working []Site) []Site {
	sites := slices.Clone(allocating)
	for _, s := range working {
		if i := slices.IndexFunc(sites, func(other Site) bool { return other.Position == s.Position }); i >= 0 {
			sites[i].PerOp.Instructions, sites[i].InFunction = s.PerOp.Instructions, s.InFunction
		} else {
			sites = append(sites, s)
		}
	}
	return sites
}
