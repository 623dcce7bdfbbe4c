package flow

import (
	"go/ast"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// holdsForNil reports whether a predicate of this package, such as isFinal(err), is true of a nil error.
func (g *Graph) holdsForNil(call *ast.CallExpr) bool {
	return g.nilPredicates.Get(call, func() bool {
		helper := g.Src.Enter(call, g.caller)
		if helper == nil || helper.Signature.Params().Len() != 1 {
			return false
		}
		body := build(g.Src, helper.Func, helper)
		start := State[struct{}]{Step: body.Steps[0], Facts: body.NoFacts().With(helper.Signature.Params().At(0), No)}
		holds := false
		Walk(start, func(at State[struct{}]) []State[struct{}] {
			if ret, ok := at.Step.Node.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
				holds = holds || at.Facts.Value(ret.Results[0]) == Yes
			}
			return at.Next()
		})
		return holds
	})
}

// asksOnlyOfError is true of isBusy(err), errors.Is(err, target) and errors.As. With more to go on,
// as in shouldRetry(resp, err), a predicate may hold for a nil error too.
func (g *Graph) asksOnlyOfError(call *ast.CallExpr) bool {
	if len(call.Args) <= 1 || g.Src.CalleeName(call) == "errors.As" {
		return true
	}
	return source.IsError(g.Src.TypeOf(call.Args[0])) && source.IsError(g.Src.TypeOf(call.Args[1]))
}
