// Package flow draws one graph of a function together with the code that it merely delegates to.
//
// A retry can be spread over a wait helper, a delay function, an iterator, a callback, or functions
// that call each other. Here those calls are replaced by the steps that they run, and a recursive
// call by a jump. Whatever its form in the source, a retry is then a loop in one graph:
//
//	func get(n int) error {           get:  try()
//		if try() == nil { … }               if it worked, return
//		nap(n)                              time.Sleep(n * time.Second)
//		return get(n + 1)                   n = n + 1; goto get
//	}
//
// Calls that do work of their own stay as single nodes.
package flow

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

// Graph is a function with its helpers in place.
type Graph struct {
	Entry *Node
	// Nodes has those that can be reached. Constants and the addresses of globals are only arguments.
	Nodes []*Node
	// Loops has the outer ones first.
	Loops []*Loop
	// Flags has the shared variables that the graph stores to, other than numbers.
	Flags []*Var
	// IsTooLarge is set by a walk that gave up, so that the function is not taken for checked.
	IsTooLarge bool

	slots    int
	roots    map[rootKey]*Var
	reaching map[*Node][]*Node
	live     map[*Node]map[Slot]bool
}

// Slot numbers the nodes and variables of a graph.
type Slot int

// Node is a step in its place in a graph. A helper that is called twice has two nodes for each step.
type Node struct {
	code.Step
	Slot Slot
	// StepIndex is its place in Frame.Func.Steps.
	StepIndex int
	Frame     *Frame
	// Args and FuncValue stand for the step's In and Via, and Next for its To.
	Args       []*Node
	FuncValue  *Node
	Next, Prev []*Node
	Users      []*Node
	// Var is what a Load reads, a Store writes or a Local declares. It is nil for an element of a list.
	Var *Var
	// Spoils has the variables whose values are unknown after this node.
	Spoils []*Var
	// IsRecursion says that the node was a recursive call, and is now a jump.
	IsRecursion bool
	// Wait is set if the node lets time pass.
	Wait *Wait
}

// Frame is one call that was replaced by the callee's steps, or the graph's own function.
type Frame struct {
	Func *code.Func
	Kind FrameKind
	// Call is the node that stands for the call's result. The graph's own function has none.
	Call *Node
	// Library is set if Func is a model of a library's loop.
	Library *library.Retrier
	Entry   *Node
}

// IsModel reports whether the frame stands in for a loop that cannot be read.
func (f *Frame) IsModel() bool { return f.Func.Name == "" }

// FrameKind is why a function's steps are in the graph.
type FrameKind int

// The kinds of frame.
const (
	Own      FrameKind = iota // it is the graph's function, or calls back into it
	Callback                  // it is a literal or a loop's body in that function's text
	Helper                    // see [code.Helper]
	Repeater                  // see [code.Repeater]
)

// Site returns the node as the function's own text has it: itself, or the call that leads to it.
func (n *Node) Site() *Node {
	for n.Frame.Kind == Helper || n.Frame.Kind == Repeater {
		n = n.Frame.Call
	}
	return n
}

// Origin follows a value back through conversions and copies.
func (n *Node) Origin() *Node {
	for n.Op == code.Convert {
		n = n.Args[0]
	}
	return n
}

// IsOperation reports whether the node calls something that does or observes something.
// What a helper calls on its way is not counted.
func (n *Node) IsOperation() bool {
	return n.Op == code.Call && n.Purpose == code.Operation && n.Frame.Kind != Helper
}

// Takes reports whether an argument is of the kind.
func (n *Node) Takes(kind code.Kind) bool { return n.Arg(kind) != nil }

// Arg returns the first argument of the kind, or nil.
func (n *Node) Arg(kind code.Kind) *Node {
	if i := slices.IndexFunc(n.Args, func(arg *Node) bool { return arg.Kind == kind }); i >= 0 {
		return n.Args[i]
	}
	return nil
}

// Channel returns the channel that the Choice of a select's case receives from, or nil.
func (n *Node) Channel() *Node {
	if n.Op != code.Choice || n.IsSend || n.Args[0].Op != code.Select || n.Index == len(n.Args[0].Args) {
		return nil
	}
	return n.Args[0].Args[n.Index]
}

// Blocks reports whether the node is a send, a receive, or a select with no default.
func (n *Node) Blocks() bool {
	return n.Op == code.Send || n.Op == code.Receive || n.Op == code.Select && len(n.Next) == len(n.Args)
}

// Reach returns the nodes that next leads to from the given ones, these included, in the order found.
func Reach(from []*Node, next func(*Node) []*Node) []*Node {
	seen := map[*Node]bool{}
	var found []*Node
	add := func(nodes []*Node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n], found = true, append(found, n)
			}
		}
	}
	add(from)
	for i := 0; i < len(found); i++ {
		add(next(found[i]))
	}
	return found
}

// Filter returns the nodes that keep accepts.
func Filter(nodes []*Node, keep func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !keep(n) })
}

// Build draws the graph of f.
func Build(f *code.Func) *Graph {
	g := &Graph{roots: map[rootKey]*Var{}, reaching: map[*Node][]*Node{}}
	g.Entry = g.expand(&Frame{Func: f}, nil, nil).first
	g.link()
	g.findVariables()
	g.findWaits()
	g.link()
	g.findLoops()
	return g
}

func (g *Graph) newSlot() Slot {
	g.slots++
	return Slot(g.slots)
}

func (g *Graph) newNode(frame *Frame, step code.Step, args ...*Node) *Node {
	return &Node{Step: step, Slot: g.newSlot(), Frame: frame, Args: args}
}

// link fills in Nodes, Prev and Users.
func (g *Graph) link() {
	g.Nodes = Reach([]*Node{g.Entry}, func(n *Node) []*Node { return n.Next })
	for _, n := range g.Nodes {
		n.Prev = nil
		for _, arg := range n.Args {
			arg.Users = nil
		}
	}
	for _, n := range g.Nodes {
		for _, next := range n.Next {
			next.Prev = append(next.Prev, n)
		}
		for _, arg := range n.Args {
			arg.Users = append(arg.Users, n)
		}
	}
}
