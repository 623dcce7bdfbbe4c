package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// contextAtHand spells the caller's context as the loop could at pos.
// It returns "" if there is none, or if the loop is meant to outlive it.
func contextAtHand(l *loops.Loop, pos token.Pos) string {
	used := contextsUsed(l)
	for _, ctx := range used {
		if l.Src.OriginOf(ctx) == source.Caller && isVisible(l.Src, ctx, pos) && !isCleanup(l, ctx) {
			return types.ExprString(ctx)
		}
	}
	if slices.ContainsFunc(used, func(ctx ast.Expr) bool { return l.Src.OriginOf(ctx) == source.Detached }) {
		return ""
	}
	for _, v := range l.Src.VisibleAt(l.Node, pos) {
		switch {
		case !isMeantFor(l, v):
		case source.IsContext(v.Type()) && l.Src.OriginOfVar(v) == source.Caller:
			if !hasEnded(l, v) {
				return v.Name()
			}
		case source.IsRequest(v.Type()) && v.Kind() == types.ParamVar:
			return v.Name() + ".Context()"
		}
	}
	return ""
}

// contextsUsed returns the variables and calls such as r.Context() in the loop that are contexts.
// One that is only given to WithoutCancel is not used.
func contextsUsed(l *loops.Loop) []ast.Expr {
	return slices.DeleteFunc(source.All[ast.Expr](l.Body), func(e ast.Expr) bool {
		call, isArgument := l.Src.Parent(e).(*ast.CallExpr)
		if isArgument && l.Src.Detaches(call) {
			return true
		}
		return !l.Spans(e.Pos()) || !source.IsContext(l.Src.TypeOf(e)) || l.Src.Types[e].IsType()
	})
}

// isVisible reports whether ctx can be written at pos, and is not made for one attempt only.
func isVisible(src *source.Package, ctx ast.Expr, pos token.Pos) bool {
	if call, ok := ctx.(*ast.CallExpr); ok {
		return len(call.Args) == 0
	}
	v := src.Var(ctx)
	isParameter := v != nil && v.Kind() == types.ParamVar
	return isParameter && v.Parent() != nil && v.Parent().Contains(pos)
}

func isCleanup(l *loops.Loop, ctx ast.Expr) bool {
	v := l.Src.Var(ctx)
	return v != nil && hasEnded(l, v)
}

// hasEnded reports whether the loop runs only once ctx has ended: it tidies up afterwards.
func hasEnded(l *loops.Loop, ctx *types.Var) bool {
	isDone := func(channel ast.Expr) bool { return l.Src.Var(l.Src.DoneOf(channel, nil)) == ctx }
	for outer := range l.Src.Around(l.Stmt) {
		switch outer := outer.(type) {
		case *ast.CommClause:
			if isDone(source.Channel(outer)) {
				return true
			}
		case *ast.BlockStmt:
			for _, stmt := range outer.List {
				receive, ok := stmt.(*ast.ExprStmt)
				if ok && stmt.Pos() < l.Stmt.Pos() && source.IsReceive(receive.X) {
					if isDone(ast.Unparen(receive.X).(*ast.UnaryExpr).X) {
						return true
					}
				}
			}
		}
	}
	return false
}

// isMeantFor reports whether v belongs to the loop's work. A goroutine, a deferred call or
// a callback that never mentions a captured context may well be meant to outlive it.
func isMeantFor(l *loops.Loop, v *types.Var) bool {
	if l.Spans(v.Pos()) {
		return false
	}
	for fn := l.Func; !source.Within(v.Pos(), fn.Node); fn = l.Src.FuncAround(fn.Node) {
		if l.Src.MentionsVar(fn.Body, v) {
			return true
		}
		if !runsInPlace(l.Src, fn.Node) {
			return false
		}
	}
	return true
}

// runsInPlace reports whether a function literal is only ever called by the function around it.
func runsInPlace(src *source.Package, literal ast.Node) bool {
	isPlainCall := func(fun ast.Node) bool {
		call, ok := src.Parent(fun).(*ast.CallExpr)
		if !ok || call.Fun != fun {
			return false
		}
		return !source.Is[*ast.GoStmt](src.Parent(call)) && !source.Is[*ast.DeferStmt](src.Parent(call))
	}
	writes := src.WritesBy(src.Parent(literal))
	if len(writes) != 1 || writes[0].Var.Kind() != types.LocalVar {
		return isPlainCall(literal)
	}
	for n := range ast.Preorder(src.FuncAround(literal).Body) {
		if id, ok := n.(*ast.Ident); ok && src.Uses[id] == writes[0].Var && !isPlainCall(id) {
			return false
		}
	}
	return true
}
