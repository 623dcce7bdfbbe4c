package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// This file has the ways in which a loop can skip its last wait by making it zero.

// isZeroAt reports whether a length, which may be a helper's parameter, is zero in the round being played.
func (r *lastRounds) isZeroAt(at moment, length ast.Expr, frame *source.Frame) bool {
	if at.Facts.Value(length) == flow.No {
		return true
	}
	if arg, caller := frame.Argument(r.Src.Var(length)); arg != nil {
		return r.isZeroAt(at, arg, caller)
	}
	length, _ = r.Src.Resolve(length, frame)
	return r.hasZeroFactor(at, length)
}

func (r *lastRounds) hasZeroFactor(at moment, e ast.Expr) bool {
	if product, ok := r.Src.Unconverted(e).(*ast.BinaryExpr); ok && product.Op == token.MUL {
		return r.hasZeroFactor(at, product.X) || r.hasZeroFactor(at, product.Y)
	}
	return len(r.valueAt(at, r.sumOf(e, 0))) == 0 && r.varies(e) || at.Facts.Value(e) == flow.No
}

// mayEndInZero recognises a list of waits that ends in zero, and a helper that can answer
// zero once a count is reached.
func (r *lastRounds) mayEndInZero(w loops.Wait) bool {
	return slices.ContainsFunc(w.Lengths, func(length ast.Expr) bool {
		return slices.ContainsFunc(r.Src.Inputs(length, w.Frame), func(input ast.Node) bool {
			isIterator := r.Iterator != nil && input == r.Iterator.Body
			return source.Contains(input, r.mayBeZeroAtEnd) || isIterator && source.Contains(input, r.isZeroDuration)
		})
	})
}

func (r *lastRounds) mayBeZeroAtEnd(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.CompositeLit:
		if length, _ := r.Src.Length(n, nil); length > float64(len(n.Elts)) {
			return true // The rest of an array is zero.
		}
		return len(n.Elts) > 0 && r.isZero(n.Elts[len(n.Elts)-1])
	case *ast.IndexExpr:
		_, isMap := source.Underlying(r.Src.TypeOf(n.X)).(*types.Map)
		return isMap && r.varies(n.Index)
	case *ast.CallExpr:
		switch r.Src.CalleeName(n) {
		case "append":
			return r.isZero(n.Args[len(n.Args)-1])
		case "make":
			return len(n.Args) == 2
		}
		return n != r.limit.Bound && r.varies(n) && r.knowsLimit(n)
	case *ast.ReturnStmt:
		return len(n.Results) > 0 && r.isZero(n.Results[0]) && !r.isForFirstAttempt(n)
	}
	return false
}

func (s subject) isZeroDuration(e ast.Expr) bool {
	return source.IsDuration(s.Src.TypeOf(e)) && s.isZero(e)
}

func (s subject) isZero(e ast.Expr) bool {
	n, isConstant := s.Src.Constant(e)
	return isConstant && n == 0
}

// isForFirstAttempt recognises a statement under a test such as `n == 0` or `n <= 1`.
func (s subject) isForFirstAttempt(stmt ast.Stmt) bool {
	branch, ok := s.Src.Parent(s.Src.Parent(stmt)).(*ast.IfStmt)
	if !ok {
		return false
	}
	cond, ok := branch.Cond.(*ast.BinaryExpr)
	if !ok || cond.Op == token.GTR || cond.Op == token.GEQ {
		return false
	}
	n, isConstant := s.Src.Constant(cond.Y)
	countsDown := slices.ContainsFunc(s.Limits, func(limit loops.Limit) bool { return limit.Direction < 0 })
	return isConstant && n <= 1 && !countsDown
}
