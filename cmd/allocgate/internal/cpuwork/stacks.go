package cpuwork

// callgrind records no stacks, only who called whom and what those calls cost. So a
// function's instructions are shared among its callers in proportion, and theirs in turn:
//
//	memmove ran 1,000 instructions; the calls from a.go:4 cost 900, and from a.go:9, 100
//
//	900  memmove ← a.go:4
//	100  memmove ← a.go:9
//
// That is exact for the calling line, and an estimate further out. It decides nothing.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
)

// Stack is a way to some of an operation's instructions.
type Stack struct {
	Frames       []Frame // innermost first
	Instructions float64
}

// A caller with less than this share of the operation gives it to the largest caller.
// Otherwise the ways through a large program would be without number.
const leastShare = 0.0001

// Stacks divides the total among stacks. The stacks are without package testing.
func (w *Work) Stacks() (stacks []Stack) {
	least := leastShare * w.Total()
	for _, f := range w.functions {
		f.recursive = w.leadsTo(f, f, map[*function]bool{})
	}
	for _, entry := range slices.Sorted(maps.Keys(w.functions)) {
		f := w.functions[entry]
		lines := w.lines(f)
		if lines == nil {
			continue
		}
		for _, way := range w.waysTo([]*function{f}, 1, least/math.Abs(f.total())) {
			for _, line := range lines {
				frames := slices.DeleteFunc(slices.Concat(line.Frames, way.frames), inTesting)
				stacks = append(stacks, Stack{frames, line.Instructions * way.share})
			}
		}
	}
	return stacks
}

// lines returns a function's own instructions, as stacks that end in it.
func (w *Work) lines(f *function) (lines []Stack) {
	for _, address := range slices.Sorted(maps.Keys(f.own)) {
		frames := w.code.at(address).Frames
		if inRuntime(f.Frame) { // Nobody edits its lines, and they are many.
			frames = []Frame{{Function: f.Function, File: f.File}}
		}
		i := slices.IndexFunc(lines, func(line Stack) bool { return slices.Equal(line.Frames, frames) })
		if i < 0 {
			i, lines = len(lines), append(lines, Stack{Frames: frames})
		}
		lines[i].Instructions += f.own[address]
	}
	return lines
}

// way is a chain of callers, with its share of the function that it leads to.
type way struct {
	frames []Frame
	share  float64
}

// waysTo shares out the calls of the last function in a chain. It does not go round
// a recursion, whose work so goes to the call that began it.
func (w *Work) waysTo(chain []*function, share, least float64) (ways []way) {
	f := chain[len(chain)-1]
	var callers []callgrind.Address
	var all, passedOn float64
	cost := map[callgrind.Address]float64{}
	for _, from := range w.countedCallers(f) {
		if cost[from] = f.callers[from]; f.recursive {
			cost[from] *= w.shareFromOutside(w.functionAt(from), chain)
		}
		if cost[from] > 0 {
			callers, all = append(callers, from), all+cost[from]
		}
	}
	if callers == nil {
		return []way{{share: share}}
	}
	slices.SortStableFunc(callers, func(a, b callgrind.Address) int { return cmp.Compare(cost[a], cost[b]) })
	for i, from := range callers {
		part := share * cost[from] / all
		if i == len(callers)-1 {
			part += passedOn
		} else if part < least {
			passedOn += part
			continue
		}
		for _, outer := range w.waysTo(append(slices.Clip(chain), w.functionAt(from)), part, least) {
			ways = append(ways, way{slices.Concat(w.code.at(from).Frames, outer.frames), outer.share})
		}
	}
	return ways
}

// leadsTo reports whether one function calls another, directly or not.
func (w *Work) leadsTo(outer, inner *function, seen map[*function]bool) bool {
	seen[inner] = true
	for from := range inner.callers {
		if caller := w.functionAt(from); caller == outer || caller != nil && !seen[caller] && w.leadsTo(outer, caller, seen) {
			return true
		}
	}
	return false
}

// shareFromOutside returns how much of f's cost was not asked for by the chain itself.
// The rest is already in the cost of the calls that began the recursion.
func (w *Work) shareFromOutside(f *function, chain []*function) float64 {
	shares, visited := map[*function]float64{}, map[*function]bool{}
	for _, onChain := range chain {
		shares[onChain], visited[onChain] = 0, true
	}
	var visit func(f *function)
	visit = func(f *function) {
		if visited[f] {
			return
		}
		if visited[f] = true; !f.recursive {
			shares[f] = 1
			return
		}
		var outside, all float64
		for _, from := range w.countedCallers(f) {
			visit(w.functionAt(from))
			if share, known := shares[w.functionAt(from)]; known { // Otherwise it is of another recursion.
				outside, all = outside+share*f.callers[from], all+f.callers[from]
			}
		}
		if all > 0 {
			shares[f] = outside / all
		}
	}
	visit(f)
	return shares[f]
}
