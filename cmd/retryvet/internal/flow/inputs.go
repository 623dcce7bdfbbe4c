package flow

// This file answers where a value comes from, without running anything.
//
//	d := base                 Sources(d) at the sleep: base, and the call of min
//	for try() != nil {        Inputs(d): those, and 2*d, 2 and most as well
//		time.Sleep(d)
//		d = min(2*d, most)
//	}

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Reaching returns the writers whose value a Load can see. The graph's entry stands for a value from before.
func (g *Graph) Reaching(load *Node) []*Node {
	v := load.Var
	switch {
	case v == nil || len(v.Writers) == 0:
		return []*Node{g.Entry}
	case v.Root == load.Args[0] && v.Root.Op == code.Local && len(v.Root.Prev) == 0:
		return v.Writers // It stands for a φ-node, a result or a parameter, and is set on every way in.
	}
	if _, ok := g.reaching[load]; !ok {
		writes := func(n *Node) bool { return n.Var == v && n.Op != code.Load || slices.Contains(n.Spoils, v) }
		g.reaching[load] = Filter(Reach(load.Prev, func(n *Node) []*Node {
			if writes(n) && n.Op != code.Call {
				return nil
			}
			return n.Prev
		}), func(n *Node) bool { return writes(n) || n == g.Entry })
	}
	return g.reaching[load]
}

// stored returns the values that a Load can see, and whether it can see no other.
func (g *Graph) stored(load *Node) (values []*Node, isAll bool) {
	isAll = true
	for _, writer := range g.Reaching(load) {
		if writer.Op == code.Store && writer.Var == load.Var {
			values = append(values, writer.Args[1])
		} else {
			isAll = false
		}
	}
	return values, isAll
}

// Sources returns what n can be a plain copy of. A Load is its own source if it can see a value from out of sight.
func (g *Graph) Sources(n *Node) []*Node {
	return g.SourcesBehind(n, func(*Node) *Node { return nil })
}

// SourcesBehind also returns the sources of the node that behind gives for a source, if it gives one, and so on.
func (g *Graph) SourcesBehind(n *Node, behind func(source *Node) *Node) []*Node {
	var sources []*Node
	Reach([]*Node{n}, func(n *Node) []*Node {
		var values []*Node
		isCopy := n.Op == code.Convert
		if isCopy {
			values = n.Args
		} else if n.Op == code.Load {
			values, isCopy = g.stored(n)
		}
		if !isCopy {
			sources = append(sources, n)
			if earlier := behind(n); earlier != nil {
				return []*Node{earlier}
			}
		}
		return values
	})
	return sources
}

// Inputs returns n and what it is computed from. It looks behind only the nodes that through accepts.
func (g *Graph) Inputs(n *Node, through func(*Node) bool) []*Node {
	return g.InputsOfAll([]*Node{n}, through)
}

// InputsOfAll is [Graph.Inputs] for several nodes in one pass.
func (g *Graph) InputsOfAll(nodes []*Node, through func(*Node) bool) []*Node {
	return Reach(nodes, func(n *Node) []*Node { return g.operands(n, through) })
}

// Dependents returns the nodes that have one of from among their [Graph.Inputs]. It takes one pass, where asking of
// each node in turn takes minutes in the loop of an interpreter.
func (g *Graph) Dependents(from []*Node, through func(*Node) bool) map[*Node]bool {
	dependents, users := map[*Node]bool{}, map[*Node][]*Node{}
	if len(from) == 0 {
		return dependents
	}
	for _, n := range g.Nodes {
		for _, operand := range g.operands(n, through) {
			users[operand] = append(users[operand], n)
		}
	}
	Reach(from, func(n *Node) []*Node {
		dependents[n] = true
		return users[n]
	})
	return dependents
}

// operands returns what n is computed from directly.
func (g *Graph) operands(n *Node, through func(*Node) bool) []*Node {
	switch {
	case !through(n):
		return nil
	case n.Op != code.Load:
		return n.Args
	}
	values, isAll := g.stored(n)
	if isAll {
		return values
	}
	for _, writer := range g.Reaching(n) {
		if writer.Op == code.Call && !n.Var.IsShared {
			values = append(values, writer) // As in json.Unmarshal(body, &status).
		} else if writer.Op == code.Store && writer.Var != n.Var {
			values = append(values, writer.Args[1]) // The whole struct was assigned.
		}
	}
	return append(values, n.Args...)
}

// Everything lets [Graph.Inputs] look behind every node.
func Everything(*Node) bool { return true }

// Arithmetic keeps [Graph.Inputs] out of operations, whose results are news and not computed.
func Arithmetic(n *Node) bool { return !n.IsOperation() && n.Op != code.Field && n.Op != code.Select }

// Uses returns the nodes that use n's value or a copy of it, other than to make a copy.
func (g *Graph) Uses(n *Node) []*Node {
	var uses []*Node
	Reach([]*Node{n}, func(n *Node) []*Node {
		var copies []*Node
		for _, user := range n.Users {
			switch {
			case user.Op == code.Convert:
				copies = append(copies, user)
			case user.Op == code.Store && user.Args[1] == n && user.Var != nil && !user.Var.IsShared && user.Args[0].Op != code.Field:
				copies = append(copies, Filter(user.Args[0].Users, func(n *Node) bool { return n.Op == code.Load })...)
				uses = append(uses, Filter(user.Args[0].Users, func(n *Node) bool { return n.Op == code.Closure })...)
			default:
				uses = append(uses, user)
			}
		}
		return copies
	})
	return uses
}

// DoneOf returns ctx if channel is ctx.Done(), and otherwise nil. channel may be nil.
func (g *Graph) DoneOf(channel *Node) *Node {
	if channel == nil {
		return nil
	}
	for _, source := range g.Sources(channel) {
		if source.Calls("(context.Context).Done") {
			return source.Args[0]
		}
	}
	return nil
}
