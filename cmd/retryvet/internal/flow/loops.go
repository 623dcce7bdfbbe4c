package flow

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Loop is a circle in the graph, whatever it is for.
type Loop struct {
	*Graph
	// Head is where each round starts.
	Head *Node
	// Round has the nodes from which another round can follow. A path that comes to any other has left the loop.
	Round []*Node
	// IsRecursion says that it goes round by recursive calls.
	IsRecursion bool

	has   map[*Node]bool
	inner []*Loop
}

// Has reports whether n is in [Loop.Round].
func (l *Loop) Has(n *Node) bool { return l.has[n] }

// Owns reports whether n repeats with this loop, and not with one inside it.
func (l *Loop) Owns(n *Node) bool {
	return l.Has(n) && !slices.ContainsFunc(l.inner, func(inner *Loop) bool { return inner.Has(n) })
}

// CanAvoid reports whether a round can go from one node to another and pass none that avoided accepts.
func (l *Loop) CanAvoid(from, to *Node, avoided func(*Node) bool) bool {
	return slices.Contains(Reach(from.Next, func(n *Node) []*Node {
		if !l.Has(n) || avoided(n) {
			return nil
		}
		return n.Next
	}), to)
}

// findLoops makes a loop of each node that a depth-first search comes back to.
func (g *Graph) findLoops() {
	lasts := map[*Node][]*Node{}
	entered, left := map[*Node]bool{}, map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		entered[n] = true
		for _, next := range n.Next {
			if !entered[next] {
				visit(next)
			} else if !left[next] {
				lasts[next] = append(lasts[next], n)
			}
		}
		left[n] = true
	}
	visit(g.Entry)
	for _, head := range g.Nodes {
		// Functions that call each other make one loop, whose head is the first of them.
		isRecursion := head == head.Frame.Entry
		isPartner := isRecursion && slices.ContainsFunc(g.Loops, func(outer *Loop) bool {
			return outer.IsRecursion && outer.Has(head) && outer.Head.Frame.Call == head.Frame.Call
		})
		if len(lasts[head]) > 0 && !isPartner {
			g.Loops = append(g.Loops, g.newLoop(head, lasts[head], isRecursion))
		}
	}
	for i, outer := range g.Loops {
		outer.inner = slices.DeleteFunc(slices.Clone(g.Loops[i+1:]), func(l *Loop) bool { return !outer.Has(l.Head) })
	}
}

func (g *Graph) newLoop(head *Node, lasts []*Node, isRecursion bool) *Loop {
	l := &Loop{Graph: g, Head: head, IsRecursion: isRecursion, has: map[*Node]bool{}}
	l.Round = Reach(lasts, func(n *Node) []*Node {
		if l.has[n] = true; n == head {
			return nil
		}
		return n.Prev
	})
	for _, n := range l.Round {
		if n.Op == code.Store && n.Var != nil {
			n.Var.IsStoredInLoop = true
		}
	}
	slices.SortStableFunc(l.Round, func(a, b *Node) int { return cmp.Compare(a.Site().Pos, b.Site().Pos) })
	return l
}

// Between returns the nodes on the ways from one call to another, as if they were the round of a loop. It is nil if there is no way.
func (g *Graph) Between(first, second *Node) *Loop {
	after := Reach(first.Next, func(n *Node) []*Node { return n.Next })
	if !slices.Contains(after, second) {
		return nil
	}
	l := &Loop{Graph: g, Head: first, has: map[*Node]bool{}}
	l.Round = Reach([]*Node{second}, func(n *Node) []*Node {
		l.has[n] = true
		return Filter(n.Prev, func(n *Node) bool { return slices.Contains(after, n) })
	})
	return l
}
