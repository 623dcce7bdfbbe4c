package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Value is what is known of an expression.
type Value int8

// The values.
const (
	Unknown Value = 0
	Yes     Value = 1  // true, not nil, not zero
	No      Value = -1 // false, nil, zero
)

func (v Value) not() Value { return -v }

// ValueOf returns Yes or No.
func ValueOf(b bool) Value {
	if b {
		return Yes
	}
	return No
}

// Value evaluates e.
func (f Facts) Value(e ast.Expr) Value {
	subject, isNegated := f.graph.Question(e)
	if isNegated {
		return f.value(subject).not()
	}
	return f.value(subject)
}

func (f Facts) value(e ast.Expr) Value {
	g := f.graph
	if value := g.constant(e); value != Unknown {
		return value
	}
	if value := f.lookup(g.key(e)); value != Unknown {
		return value
	}
	if err := g.MatchedError(e); err != nil && f.Value(err) == No {
		return No
	}
	switch e := e.(type) {
	case *ast.CompositeLit:
		return Yes
	case *ast.UnaryExpr:
		switch e.Op {
		case token.AND:
			return Yes
		case token.NOT:
			return f.Value(e.X).not()
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LOR:
			return max(f.Value(e.X), f.Value(e.Y))
		case token.LAND:
			return min(f.Value(e.X), f.Value(e.Y))
		}
	case *ast.CallExpr:
		if g.Src.MakesError(e) {
			return Yes
		}
		if wrapped := g.Src.ExaminedError(e); wrapped != nil && source.IsError(g.Src.TypeOf(e)) {
			return f.Value(wrapped)
		}
	}
	if isSentinel(g.Src.Var(e)) {
		return Yes
	}
	return Unknown
}

func (g *Graph) constant(e ast.Expr) Value {
	tv := g.Src.Types[e]
	if tv.IsNil() {
		return No
	}
	if n, ok := g.Src.Constant(e); ok {
		return ValueOf(n != 0)
	}
	if tv.Value != nil && tv.Value.Kind() == constant.Bool {
		return ValueOf(constant.BoolVal(tv.Value))
	}
	return Unknown
}

// Question brings a condition into a standard form, so that x == nil and
// x != nil are the same question, about x, with opposite answers.
func (g *Graph) Question(cond ast.Expr) (subject ast.Expr, isNegated bool) {
	e, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || e.Op != token.EQL && e.Op != token.NEQ {
		return ast.Unparen(cond), false
	}
	isEqual := e.Op == token.EQL
	switch {
	case g.constant(e.Y) == No:
		return ast.Unparen(e.X), isEqual
	case g.constant(e.X) == No:
		return ast.Unparen(e.Y), isEqual
	case g.constant(e.Y) == Yes && source.IsBool(g.Src.TypeOf(e.Y)):
		return ast.Unparen(e.X), !isEqual
	}
	return &ast.BinaryExpr{X: e.X, Op: token.EQL, Y: e.Y}, !isEqual
}

// MatchedError returns err of `err == ErrBusy` or isBusy(err), which hold only if err is not nil.
func (g *Graph) MatchedError(subject ast.Expr) ast.Expr {
	switch e := subject.(type) {
	case *ast.BinaryExpr:
		isErrorValue := isSentinel(g.Src.Var(e.Y)) || g.constant(e.Y) == Yes
		if e.Op == token.EQL && isErrorValue && source.IsError(g.Src.TypeOf(e.X)) {
			return e.X
		}
	case *ast.CallExpr:
		err := g.Src.ExaminedError(e)
		isPredicate := err != nil && source.IsBool(g.Src.TypeOf(e))
		if isPredicate && g.asksOnlyOfError(e) && !g.holdsForNil(e) {
			return err
		}
	}
	return nil
}

// isSentinel recognises an error such as io.EOF.
func isSentinel(v *types.Var) bool {
	return v != nil && v.Kind() == types.PackageVar && source.IsErrorVar(v)
}

// Outcome is how a function ends.
type Outcome int

// The outcomes.
const (
	Unclear Outcome = iota // there is no error or boolean result, or its value is not known
	Success                // a nil error, or true
	Failure                // an error, false, or a panic
)

// Outcome judges the step that ends a path.
func (f Facts) Outcome(end *Step) Outcome {
	ret, ok := end.Node.(*ast.ReturnStmt)
	if !ok {
		return Failure
	}
	results := f.graph.Signature.Results()
	if results.Len() == 0 {
		return Unclear
	}
	last := results.At(results.Len() - 1)
	value := f.Of(last)
	if len(ret.Results) > 0 {
		value = f.Value(ret.Results[len(ret.Results)-1])
	}
	if source.IsBool(last.Type()) {
		value = value.not()
	} else if !source.IsErrorVar(last) {
		return Unclear
	}
	return map[Value]Outcome{Yes: Failure, No: Success}[value]
}
