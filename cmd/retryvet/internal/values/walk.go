package values

// This file walks every path, in time that does not double with each if statement.
//
// Where ways meet, a path that knows the same as an earlier one ends there. Once a few have gone on
// from one place, a further one is blended with the most alike, and goes on with what both know.
// So paths can lose knowledge, but none is lost.

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

const (
	// mostApart is how many paths with the same note are kept apart at one place.
	mostApart = 8
	// longestRun is how often paths may go round without a fork, as in a loop that computes a delay.
	longestRun = 100_000
	// mostSteps is where a walk gives up.
	mostSteps = 10_000_000
)

// Walk follows each path from start, and calls visit after each node, start's too. A path ends
// when visit returns false. Each has a note of its own, in which visit keeps what has happened on it.
func Walk[Note comparable](start *State, visit func(*State, *Note) bool) {
	type path struct {
		*State
		note Note
	}
	type place struct {
		at       *flow.Node
		round    int
		hasEnded bool
		note     Note
	}
	scenario, seen := start.scenario, map[place][]*State{}
	runLeft, stepsLeft := longestRun, mostSteps
	for queue := []path{{State: start.clone()}}; len(queue) > 0; queue = queue[1:] {
		for p := queue[0]; p.Round <= max(scenario.Rounds, 1) && visit(p.State, &p.note); {
			if stepsLeft--; stepsLeft < 0 {
				scenario.Graph.IsTooLarge = true
				return
			}
			if len(p.At.Prev) > 1 {
				p.dropUnused()
				here := place{p.At, p.Round, p.HasEnded, p.note}
				if runLeft--; scenario.Rounds == 0 || p.hasForked || runLeft < 0 || p.At == scenario.Head {
					earlier, isNew := p.meet(seen[here])
					if seen[here] = earlier; !isNew {
						break
					}
				}
			}
			ways := p.ways()
			if len(ways) == 0 {
				break
			}
			p.hasForked = p.hasForked || len(ways) > 1
			for _, way := range ways[1:] {
				other := p.clone()
				other.enter(way)
				queue = append(queue, path{other, p.note})
			}
			p.enter(ways[0])
		}
		queue[0].State = nil
	}
}

// meet compares s with the paths that have gone on from its place, and reports whether it should go on too.
func (s *State) meet(earlier []*State) (all []*State, isNew bool) {
	s.hasForked = false
	if slices.ContainsFunc(earlier, func(other *State) bool {
		return len(other.known) == len(s.known) && len(other.differences(s)) == 0
	}) {
		return earlier, false
	}
	if len(earlier) < mostApart {
		return append(earlier, s.clone()), true
	}
	nearest := slices.MinFunc(earlier, func(a, b *State) int { return cmp.Compare(len(a.differences(s)), len(b.differences(s))) })
	lost := nearest.differences(s)
	for _, slot := range lost {
		delete(nearest.known, slot)
	}
	s.known = nearest.clone().known
	return earlier, len(lost) > 0
}
