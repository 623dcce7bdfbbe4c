package loops

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Grows reports whether the length of w is multiplied by itself, shifted or raised to a power.
func (l *Loop) Grows(w Wait) bool {
	for _, length := range w.Lengths {
		for _, input := range l.Src.Inputs(length, w.Frame) {
			if source.Contains(input, l.isGrowth) {
				return true
			}
		}
	}
	return false
}

func (l *Loop) isGrowth(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		return n.Op == token.SHL && l.Src.Types[n].Value == nil
	case *ast.CallExpr:
		return slices.Contains([]string{"math.Pow", "math.Exp", "math.Exp2", "math.Ldexp"}, l.Src.CalleeName(n))
	}
	return slices.ContainsFunc(l.Src.WritesBy(n), func(w source.Write) bool {
		switch w.Op {
		case token.MUL_ASSIGN, token.SHL_ASSIGN:
			return true
		case token.ADD_ASSIGN:
			return l.Src.MentionsVar(w.Value, w.Var)
		case token.ASSIGN:
			return source.Contains(w.Value, func(e *ast.BinaryExpr) bool {
				isDoubled := e.Op == token.ADD && l.Src.MentionsVar(e.X, w.Var) && l.Src.MentionsVar(e.Y, w.Var)
				return isDoubled || e.Op == token.MUL && l.Src.MentionsVar(e, w.Var)
			})
		}
		return false
	})
}
