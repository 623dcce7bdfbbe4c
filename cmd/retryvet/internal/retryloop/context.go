package retryloop

// This file finds the caller's context, as the text could name it at a wait. That is a matter of
// scope and spelling, so it reads the syntax and not the graph.
//
//	func f(ctx context.Context, r *http.Request)   // ctx and r.Context() count, used or not
//	c.send(c.ctx)                                  // a field counts if the retry uses it
//	ctx = context.WithoutCancel(ctx)               // the retry is meant to outlive its caller

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// origin says where a context comes from. Where a variable has several, the later one here wins.
type origin int

const (
	unknownOrigin origin = iota // a global, or the result of an unknown call
	fromCaller                  // a parameter, a field, a request's context, or one derived from those
	detached                    // Background, TODO or WithoutCancel, or one derived from those
)

// ContextAt spells the caller's context at site. It returns "" if there is none, or if the retry is meant to outlive it.
func (r *Retry) ContextAt(site inspector.Cursor) string {
	text := r.Syntax
	if r.Form == Recursion {
		text = FuncAround(site)
	}
	isDetached := false
	for _, used := range r.contextsUsed(text) {
		e := used.Node().(ast.Expr)
		switch r.originOf(e, text, nil) {
		case fromCaller:
			if v := r.rootOf(e); v != nil && r.IsVisible(v, site) && !r.isForOneRound(v) && !r.hasEnded(v, text) {
				return types.ExprString(e)
			}
		case detached:
			isDetached = true
		}
	}
	if isDetached {
		return ""
	}
	for scope := r.ScopeAt(site); scope != r.Pass.Pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			v, ok := scope.Lookup(name).(*types.Var)
			if !ok || !r.IsVisible(v, site) || r.isForOneRound(v) || !r.isMeantFor(v, text) || r.hasEnded(v, text) {
				continue
			}
			if kind := code.KindOf(v.Type()); kind == code.Context && r.originOfVar(v, text, nil) == fromCaller {
				return name
			} else if kind == code.Request && v.Kind() == types.ParamVar {
				return name + ".Context()"
			}
		}
	}
	return r.fieldThatAHelperAsks(site)
}

// fieldThatAHelperAsks spells c.ctx if the retry calls a method such as c.isCancelled(), which asks that field.
func (r *Retry) fieldThatAHelperAsks(site inspector.Cursor) string {
	for _, ask := range flow.Filter(r.Round, func(n *flow.Node) bool { return n.AsksContext() && n.Frame.Kind == flow.Helper }) {
		path, n := "", ask.Args[0].Origin()
		for ; n.Op == code.Load || n.Op == code.Field; n = n.Args[0].Origin() {
			if n.Op == code.Field {
				path = "." + n.Name + path
			}
		}
		if n.Op == code.Param && path != "" {
			if found, err := types.Eval(r.Pass.Fset, r.Pass.Pkg, site.Node().Pos(), n.Name+path); err == nil && code.KindOf(found.Type) == code.Context {
				return n.Name + path
			}
		}
	}
	return ""
}

// contextsUsed returns the expressions in text that are contexts, but for those that are only detached from.
func (r *Retry) contextsUsed(text inspector.Cursor) []inspector.Cursor {
	start, end := text.Node().Pos(), text.Node().End()
	if r.Form == Statement {
		_, end = r.Span()
	}
	var used []inspector.Cursor
	FuncAround(text).Inspect(nil, func(c inspector.Cursor) bool {
		e, ok := c.Node().(ast.Expr)
		if !ok || e.Pos() < start || e.Pos() >= end || code.KindOf(r.Pass.TypesInfo.TypeOf(e)) != code.Context {
			return true
		}
		isKey := c.ParentEdgeKind() == edge.KeyValueExpr_Key
		if r.Pass.TypesInfo.Types[e].IsValue() && !isKey {
			used = append(used, c)
		}
		call, isCall := e.(*ast.CallExpr)
		return isCall && !r.detaches(call)
	})
	return used
}

// rootOf returns v of v, v.field or v.Context(), which can be written again elsewhere, and otherwise nil.
func (s *Source) rootOf(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := s.Pass.TypesInfo.ObjectOf(e).(*types.Var)
		return v
	case *ast.SelectorExpr:
		return s.rootOf(e.X)
	case *ast.CallExpr:
		if len(e.Args) == 0 {
			return s.rootOf(e.Fun)
		}
	}
	return nil
}

// contextGetter tells r.Context() from a call that makes a new context each time.
var contextGetter = regexp.MustCompile(`(?i)\.(get)?(context|ctx)$`)

func (s *Source) originOf(e ast.Expr, near inspector.Cursor, seen []*types.Var) origin {
	call, isCall := ast.Unparen(e).(*ast.CallExpr)
	if isCall && s.detaches(call) {
		return detached
	}
	if isCall {
		for _, arg := range call.Args {
			if code.KindOf(s.Pass.TypesInfo.TypeOf(arg)) == code.Context {
				return s.originOf(arg, near, seen)
			}
		}
	}
	switch root := s.rootOf(e); {
	case root == nil || root.Kind() == types.PackageVar:
		return unknownOrigin
	case isCall && (root.Kind() == types.LocalVar || !contextGetter.MatchString(types.ExprString(call.Fun))):
		return unknownOrigin
	case code.KindOf(root.Type()) == code.Context:
		return s.originOfVar(root, near, seen)
	}
	return fromCaller
}

func (s *Source) originOfVar(v *types.Var, near inspector.Cursor, seen []*types.Var) (found origin) {
	if slices.Contains(seen, v) {
		return unknownOrigin
	}
	if v.Kind() == types.ParamVar {
		found = fromCaller
	}
	for _, value := range s.ValuesOf(v, near) {
		// `if ctx == nil { ctx = context.Background() }` detaches nothing.
		if !s.IsUnderNilContextTest(value) {
			found = max(found, s.originOf(value.Node().(ast.Expr), near, append(seen, v)))
		}
	}
	return found
}

func (s *Source) detaches(call *ast.CallExpr) bool {
	fn := typeutil.StaticCallee(s.Pass.TypesInfo, call)
	if fn == nil {
		return false
	}
	step := code.Step{Op: code.Call, FullName: fn.FullName(), CallInfo: code.CallInfo{Func: s.Code.Lookup(fn)}}
	return step.Detaches()
}

// IsUnderNilContextTest reports whether c is in a branch of a comparison of a context, or its Done channel, with nil.
func (s *Source) IsUnderNilContextTest(c inspector.Cursor) bool {
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		for n := range ast.Preorder(branch.Node().(*ast.IfStmt).Cond) {
			test, ok := n.(*ast.BinaryExpr)
			if ok && s.Pass.TypesInfo.Types[test.Y].IsNil() {
				if code.KindOf(s.Pass.TypesInfo.TypeOf(test.X)) == code.Context || s.DoneIn(test.X) != nil {
					return true
				}
			}
		}
	}
	return false
}

// DoneIn returns ctx of the first ctx.Done() in n, or nil. n may be nil.
func (s *Source) DoneIn(n ast.Node) ast.Expr {
	if n == nil {
		return nil
	}
	for n := range ast.Preorder(n) {
		if done, ok := n.(*ast.SelectorExpr); ok && done.Sel.Name == "Done" && code.KindOf(s.Pass.TypesInfo.TypeOf(done.X)) == code.Context {
			return done.X
		}
	}
	return nil
}

// IsVisible reports whether v's name means v at site.
func (s *Source) IsVisible(v *types.Var, site inspector.Cursor) bool {
	_, found := s.ScopeAt(site).LookupParent(v.Name(), site.Node().Pos())
	return found == v
}

// isForOneRound reports whether v is declared in the loop, as an attempt's own context is.
func (r *Retry) isForOneRound(v *types.Var) bool {
	if r.Form == Recursion {
		return v.Kind() == types.LocalVar && r.Syntax.Node().Pos() < v.Pos()
	}
	start, end := r.Span()
	return start <= v.Pos() && v.Pos() < end
}

// hasEnded reports whether text runs only once ctx has ended: it tidies up afterwards.
func (s *Source) hasEnded(ctx *types.Var, text inspector.Cursor) bool {
	awaits := func(stmt ast.Stmt) bool {
		receive, ok := stmt.(*ast.ExprStmt)
		return ok && stmt.End() < text.Node().Pos() && isReceive(receive.X) && s.rootOf(s.DoneIn(stmt)) == ctx
	}
	for outer := range text.Enclosing((*ast.CommClause)(nil), (*ast.BlockStmt)(nil)) {
		if clause, ok := outer.Node().(*ast.CommClause); ok && awaits(clause.Comm) {
			return true
		} else if !ok && slices.ContainsFunc(outer.Node().(*ast.BlockStmt).List, awaits) {
			return true
		}
	}
	return false
}

func isReceive(e ast.Expr) bool {
	receive, ok := ast.Unparen(e).(*ast.UnaryExpr)
	return ok && receive.Op == token.ARROW
}

// isMeantFor reports whether v belongs to the work of text. A goroutine, a deferred call or
// a callback that never mentions a captured context may well be meant to outlive it.
func (s *Source) isMeantFor(v *types.Var, text inspector.Cursor) bool {
	for literal := range text.Enclosing((*ast.FuncLit)(nil)) {
		if literal.Node().Pos() <= v.Pos() || len(s.Mentions(v, literal)) > 0 {
			return true
		}
		if !s.runsInPlace(literal) {
			return false
		}
	}
	return true
}

// runsInPlace reports whether a function literal is only ever called by the function around it.
func (s *Source) runsInPlace(literal inspector.Cursor) bool {
	isNoPlainCall := func(fun inspector.Cursor) bool {
		how := fun.Parent().ParentEdgeKind()
		return fun.ParentEdgeKind() != edge.CallExpr_Fun || how == edge.GoStmt_Call || how == edge.DeferStmt_Call
	}
	assign, ok := literal.Parent().Node().(*ast.AssignStmt)
	if !ok || assign.Tok != token.DEFINE {
		return !isNoPlainCall(literal)
	}
	name := s.rootOf(assign.Lhs[literal.ParentEdgeIndex()])
	return !slices.ContainsFunc(s.Mentions(name, FuncAround(literal.Parent())), isNoPlainCall)
}
