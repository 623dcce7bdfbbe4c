package flow

// This file names the memory behind each Load and Store, so that a counter is the same thing
// whether it is a local, a captured variable, or a field that a helper reaches through a pointer.
//
// A variable is a root and a path of fields, such as c → config → Retries. Two roots are taken
// never to overlap.

import (
	"maps"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Var is a variable or a field.
type Var struct {
	Slot Slot
	Name string
	Kind code.Kind
	// Root is the Local, Global, parameter or result that its path starts from.
	Root    *Node
	Setting code.Setting
	// IsShared says that code outside the graph can write to it at any time.
	IsShared bool
	// IsStoredInLoop says that a loop of the graph stores to it.
	IsStoredInLoop bool
	// Writers has the nodes that store to it, declare it or spoil it.
	Writers []*Node

	fields map[string]*Var
}

type rootKey struct {
	node   *Node
	global string
}

// pointee is the name of the field that stands for what a pointer points to.
const pointee = "*"

// Fields returns every variable that is reached through v.
func (v *Var) Fields() []*Var {
	var all []*Var
	for _, name := range slices.Sorted(maps.Keys(v.fields)) {
		all = append(append(all, v.fields[name]), v.fields[name].Fields()...)
	}
	return all
}

// Behind returns the variable that an address or a pointer leads to, or that a struct was copied from.
func (g *Graph) Behind(value *Node) *Var {
	switch n := value.Origin(); {
	case n.Op == code.Field:
		v := g.field(g.Behind(n.Args[0]), n.Name)
		v.Setting = n.Setting
		return v
	case n.Op == code.Load && n.Kind == code.Struct:
		return g.Behind(n.Args[0])
	case n.Op == code.Load:
		v := g.field(g.Behind(n.Args[0]), pointee)
		v.IsShared = true
		return v
	case n.Op == code.Local && len(n.Args) == 1 && n.Args[0].Kind == code.Struct:
		return g.Behind(n.Args[0])
	default:
		key := rootKey{node: n}
		if n.Op == code.Global {
			key = rootKey{global: n.FullName}
		}
		if g.roots[key] == nil {
			isShared := n.Op != code.Local && n.Kind != code.Struct
			g.roots[key] = &Var{Slot: g.newSlot(), Name: n.Name, Root: n, Setting: n.Setting, IsShared: isShared}
		}
		return g.roots[key]
	}
}

func (g *Graph) field(of *Var, name string) *Var {
	if of.fields == nil {
		of.fields = map[string]*Var{}
	}
	if of.fields[name] == nil {
		of.fields[name] = &Var{Slot: g.newSlot(), Name: name, Root: of.Root, IsShared: of.IsShared}
	}
	return of.fields[name]
}

func (g *Graph) findVariables() {
	for _, n := range g.Nodes {
		isAccess := n.Op == code.Load || n.Op == code.Store
		switch {
		case isAccess && n.Args[0].Origin().Op != code.Element && n.Args[0].Origin().Op != code.List:
			if n.Var = g.Behind(n.Args[0]); n.Op == code.Load {
				n.Var.Kind = n.Kind
			}
		case n.Op == code.Local && len(n.Args) == 0:
			n.Var = g.Behind(n)
		}
	}
	for _, n := range g.Nodes {
		switch {
		case n.Var != nil && n.Op != code.Load:
			n.Var.Writers = append(n.Var.Writers, n)
			spoil(n, n.Var.Fields())
		case n.Op == code.Call || n.Op == code.Go:
			g.spoilArguments(n)
		}
		if root := g.roots[rootKey{node: n}]; root != nil && n.Op != code.Local {
			spoil(n, root.Fields())
		}
	}
	for _, n := range g.Nodes {
		if v := n.Var; n.Op == code.Store && v != nil && v.IsShared && !v.Kind.IsNumber() && v.Kind != code.Time {
			g.Flags = append(g.Flags, v)
		}
	}
}

// spoilArguments notes what a call that is not followed can write to.
func (g *Graph) spoilArguments(call *Node) {
	if call.Purpose == code.Message || call.Op == code.Call && call.Purpose == code.Sleep {
		return
	}
	reached := func(address *Node) []*Var { return append(g.Behind(address).Fields(), g.Behind(address)) }
	share := func(variables []*Var) {
		for _, v := range variables {
			v.IsShared = true
		}
	}
	if callee := closureOf(call.FuncValue); callee != nil && !callee.IsMethod {
		for _, i := range callee.Func.Assigns {
			if spoil(call, reached(callee.Args[i])); call.Op == code.Go {
				share(reached(callee.Args[i]))
			}
		}
	}
	for i, arg := range call.Args {
		switch arg = arg.Origin(); {
		case arg.Op == code.Closure && arg.Func != nil && !arg.IsMethod:
			for _, i := range arg.Func.Assigns {
				spoil(call, reached(arg.Args[i]))
				share(reached(arg.Args[i]))
			}
		case arg.Op == code.Local || arg.Op == code.Field || arg.Op == code.Param && arg.Kind == code.Other:
			// An attempt is not expected to change the counts and settings of its own receiver.
			keepsNumbers := i == 0 && call.IsMethod || arg.Op == code.Param
			variables := slices.DeleteFunc(reached(arg), func(v *Var) bool { return keepsNumbers && v.Kind.IsNumber() })
			if spoil(call, variables); call.Op == code.Go {
				share(variables)
			}
		}
	}
}

func spoil(n *Node, variables []*Var) {
	for _, v := range variables {
		n.Spoils, v.Writers = append(n.Spoils, v), append(v.Writers, n)
	}
}

// IsLive reports whether a node's or a variable's value can still be read after a Join.
func (g *Graph) IsLive(join *Node, slot Slot) bool {
	if g.live == nil {
		g.findLive()
	}
	return g.live[join][slot]
}

func (g *Graph) findLive() {
	g.live = map[*Node]map[Slot]bool{}
	mark := func(slot Slot, uses []*Node, sets func(*Node) bool) {
		Reach(uses, func(n *Node) []*Node {
			if len(n.Prev) > 1 {
				if g.live[n] == nil {
					g.live[n] = map[Slot]bool{}
				}
				g.live[n][slot] = true
			}
			if sets(n) {
				return nil
			}
			return n.Prev
		})
	}
	loads := map[*Var][]*Node{}
	for _, n := range g.Nodes {
		mark(n.Slot, n.Users, func(earlier *Node) bool { return earlier == n })
		if n.Op == code.Load && n.Var != nil && (len(n.Var.Writers) > 0 || !n.Var.IsShared) {
			loads[n.Var] = append(loads[n.Var], n)
		}
	}
	for v, uses := range loads {
		mark(v.Slot, uses, func(earlier *Node) bool { return earlier.Var == v && earlier.Op != code.Load })
	}
}
