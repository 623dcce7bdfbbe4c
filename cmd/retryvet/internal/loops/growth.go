package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

var exponentials = []string{"math.Pow", "math.Pow10", "math.Exp", "math.Exp2", "math.Ldexp"}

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
		return slices.Contains(exponentials, l.Src.CalleeName(n))
	}
	return slices.ContainsFunc(l.Src.WritesBy(n), func(w source.Write) bool {
		switch w.Op {
		case token.MUL_ASSIGN, token.SHL_ASSIGN:
			return true
		case token.ADD_ASSIGN:
			return l.Src.MentionsVar(w.Value, w.Var)
		case token.ASSIGN:
			return l.multiplies(w.Value, w.Var) || l.helperMultiplies(w.Value, w.Var)
		}
		return false
	})
}

func (l *Loop) multiplies(code ast.Node, v *types.Var) bool {
	return source.Contains(code, func(e *ast.BinaryExpr) bool {
		isDoubled := e.Op == token.ADD && l.Src.MentionsVar(e.X, v) && l.Src.MentionsVar(e.Y, v)
		isShifted := e.Op == token.SHL && l.Src.MentionsVar(e.X, v)
		return isDoubled || isShifted || e.Op == token.MUL && l.Src.MentionsVar(e, v)
	})
}

// helperMultiplies recognises the right side of `delay = double(delay)`.
func (l *Loop) helperMultiplies(value ast.Expr, v *types.Var) bool {
	return source.Contains(value, func(call *ast.CallExpr) bool {
		helper := l.Src.Enter(call, nil)
		if helper == nil {
			return false
		}
		return slices.ContainsFunc(slices.Collect(helper.Signature.Params().Variables()), func(param *types.Var) bool {
			arg, _ := helper.Argument(param)
			return l.Src.Var(arg) == v && l.multiplies(helper.Body, param)
		})
	})
}
