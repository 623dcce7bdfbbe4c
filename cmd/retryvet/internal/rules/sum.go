package rules

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// sum is an integer expression in the form 2*a - b + 3, so that `i+1 == n` and `i == n-1`
// can be seen to say the same. It maps each term to its factor, and leaves out factors of zero.
type sum map[string]float64

// The terms that are not spelt as in the source.
const (
	unitTerm    = "1"
	counterTerm = "the counter"
)

// plus returns s + factor*other.
func (s sum) plus(factor float64, other sum) sum {
	total := sum{}
	maps.Copy(total, s)
	for term, n := range other {
		if total[term] += factor * n; total[term] == 0 {
			delete(total, term)
		}
	}
	return total
}

func constantSum(n float64) sum { return sum{}.plus(n, sum{unitTerm: 1}) }

// constant returns the value of a sum that has no other terms.
func (s sum) constant() (float64, bool) {
	return s[unitTerm], len(s.plus(-1, constantSum(s[unitTerm]))) == 0
}

// withCounter puts value in the place of the counter.
func (s sum) withCounter(value sum) sum {
	return s.plus(-s[counterTerm], sum{counterTerm: 1}).plus(s[counterTerm], value)
}

// sumOf rewrites e, looking through variables that are set only once.
func (r *lastRounds) sumOf(e ast.Expr, depth int) sum {
	if n, ok := r.Src.Constant(e); ok {
		return constantSum(n)
	}
	e = r.Src.Unconverted(e)
	switch e := e.(type) {
	case *ast.BinaryExpr:
		switch e.Op {
		case token.ADD:
			return r.sumOf(e.X, depth).plus(1, r.sumOf(e.Y, depth))
		case token.SUB:
			return r.sumOf(e.X, depth).plus(-1, r.sumOf(e.Y, depth))
		}
	case *ast.CallExpr:
		if r.Src.CalleeName(e) == "len" {
			return r.lengthOf(e.Args[0])
		}
	}
	v := r.Src.Var(e)
	if v != nil && v == r.limit.Counter {
		return sum{counterTerm: 1}
	}
	if value := r.Src.Definition(e); value != nil && depth < source.MaxDepth && r.isUpToDate(v, value) {
		return r.sumOf(value, depth+1)
	}
	return sum{spell(r.Src, e): 1}
}

// isUpToDate reports whether v still equals its definition wherever a round uses it.
func (r *lastRounds) isUpToDate(v *types.Var, value ast.Expr) bool {
	if !source.IsInteger(r.Src.TypeOf(value)) {
		return false
	}
	if !r.Src.MentionsVar(value, r.limit.Counter) {
		return true
	}
	for _, w := range r.Src.Writes(r.limit.Counter) {
		if r.Spans(w.At.Pos()) && w.At.Pos() > v.Pos() {
			return false
		}
	}
	return true
}

func (r *lastRounds) lengthOf(list ast.Expr) sum {
	if n, ok := r.Src.Length(list, r.Frame); ok {
		return constantSum(n)
	}
	return sum{"len " + spell(r.Src, list): 1}
}

// spell names a term so that variables of the same name stay apart.
func spell(src *source.Package, e ast.Expr) string {
	if root := src.Root(e); root != nil {
		return fmt.Sprint(types.ExprString(e), "@", root.Pos())
	}
	return types.ExprString(e)
}
