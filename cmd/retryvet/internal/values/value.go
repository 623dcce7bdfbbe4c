// Package values is the evaluator. It walks the paths of a graph and knows what it can of each value.
//
// One evaluator serves every question, by being told what to assume:
//
//	Does a failed attempt lead to another?    It knows which errors are nil on each path.
//	Does the Done case lead to an attempt?    It is told that the context has ended.
//	Is there a wait after the last attempt?   It counts, with 12 for a limit that the caller chooses.
//	Does the delay overflow?                  It counts, wraps as Go does, and keeps a clock.
//
// What it does not know is a symbol, such as "the error from that call". A branch on a symbol is
// taken both ways, and each way learns the answer.
package values

import (
	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// Value is what is known of a value on one path. False and nil are 0, true is 1,
// and a string or a slice is its length.
type Value struct {
	Knowledge Knowledge
	code.Number
	// Of is the node that gave an unknown value, or the value that it is a test of.
	Of *flow.Node
	// Link says how it depends on that node's value, and IsNegated that it is the opposite.
	Link      Link
	IsNegated bool
	// HasOverflowed says that it was computed from a number that did not fit its type.
	HasOverflowed bool
}

// Knowledge is how much is known of a value.
type Knowledge uint8

// The degrees of knowledge.
const (
	Unknown Knowledge = iota
	NotZero
	Exact
)

// Link is how an unknown value depends on another.
type Link uint8

// The links.
const (
	Same    Link = iota // it is zero just when the other is
	Matches             // it is true for some errors, and never for nil, as errors.Is is
	Judges              // it is what an unknown function says of an error
)

// Int returns an exact integer or duration.
func Int(n int64) Value { return Value{Knowledge: Exact, Number: code.Number{Int: n}} }

// Float returns an exact float.
func Float(f float64) Value {
	return Value{Knowledge: Exact, Number: code.Number{Float: f, IsFloat: true}}
}

// Set is an error or a pointer that is not nil.
var Set = Value{Knowledge: NotZero}

func truth(isTrue bool) Value {
	if isTrue {
		return Int(1)
	}
	return Int(0)
}

// IsZero reports whether the value is known to be 0, false or nil.
func (v Value) IsZero() bool { return v.Knowledge == Exact && v.AsFloat() == 0 }

// IsSet reports whether the value is known not to be 0, false or nil.
func (v Value) IsSet() bool { return v.Knowledge != Unknown && !v.IsZero() }

// AsFloat returns an exact number as a float.
func (v Value) AsFloat() float64 {
	if v.IsFloat {
		return v.Float
	}
	return float64(v.Int)
}

func (v Value) not() Value {
	if v.Knowledge != Unknown {
		return truth(v.IsZero())
	}
	v.IsNegated = !v.IsNegated
	return v
}

// Constant returns n's value if constants alone decide it, or settings that are only ever given constants.
func Constant(g *flow.Graph, n *flow.Node) Value { return constant(g, n, 0) }

func constant(g *flow.Graph, n *flow.Node, depth int) Value {
	const deepest = 16
	if n.Op == code.Load {
		if sources := g.Sources(n); len(sources) == 1 {
			n = sources[0]
		}
	}
	if fixed := Fixed(n); fixed.Knowledge == Exact || depth > deepest || n.Op == code.Load || n.IsOperation() {
		return fixed
	}
	args := make([]Value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = constant(g, arg, depth+1)
	}
	return compute(n, args)
}

// Fixed returns the largest value of a setting that its package only ever gives constants.
func Fixed(n *flow.Node) Value {
	setting := n.Setting
	if n.Op == code.Load && n.Var != nil {
		setting = n.Var.Setting
	} else if n.Op != code.Param {
		return Value{}
	}
	if !setting.IsFixed {
		return Value{}
	}
	return Value{Knowledge: Exact, Number: setting.Most}
}
