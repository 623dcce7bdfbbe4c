package source

import (
	"go/ast"
	"go/types"
)

// Origin says where a context comes from.
type Origin int

// The origins of a context. Where a variable has several, the later one here wins.
const (
	Unknown  Origin = iota // a field, a global, or the result of an unknown call
	Caller                 // a parameter, a request's context, or one derived from those
	Detached               // Background, TODO or WithoutCancel, or one derived from those
)

// OriginOf traces a context expression back.
func (p *Package) OriginOf(e ast.Expr) Origin { return p.origin(e, map[*types.Var]bool{}) }

// OriginOfVar traces a variable that holds a context back.
func (p *Package) OriginOfVar(v *types.Var) Origin { return p.varOrigin(v, map[*types.Var]bool{}) }

func (p *Package) origin(e ast.Expr, seen map[*types.Var]bool) Origin {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return p.varOrigin(p.Var(e), seen)
	}
	if p.Detaches(call) {
		return Detached
	}
	if frame := p.Enter(call, nil); frame != nil && Contains(frame.Body, p.Detaches) {
		return Detached
	}
	for _, arg := range call.Args {
		if IsContext(p.TypeOf(arg)) {
			return p.origin(arg, seen)
		}
	}
	// r.Context(), of a request, a stream or a command that the caller passed in.
	if request := p.Root(p.Receiver(call)); request != nil && request.Kind() == types.ParamVar {
		return Caller
	}
	return Unknown
}

func (p *Package) varOrigin(v *types.Var, seen map[*types.Var]bool) Origin {
	if v == nil || seen[v] {
		return Unknown
	}
	seen[v] = true
	origin := Unknown
	switch v.Kind() {
	case types.ParamVar:
		origin = Caller
		// As in `go func(ctx context.Context) { ... }(context.WithoutCancel(ctx))`.
		if arg := p.literalArguments[v]; arg != nil {
			origin = max(origin, p.origin(arg, seen))
		}
	case types.FieldVar, types.PackageVar:
		return Unknown
	}
	for _, w := range p.writes[v] {
		// `if ctx == nil { ctx = context.Background() }` detaches nothing.
		if w.Value != nil && !p.IsUnderNilContextTest(w.At) {
			origin = max(origin, p.origin(w.Value, seen))
		}
	}
	return origin
}

// Detaches reports whether call makes a context that the caller cannot end.
func (p *Package) Detaches(call *ast.CallExpr) bool {
	switch p.CalleeName(call) {
	case "context.Background", "context.TODO", "context.WithoutCancel":
		return true
	}
	return false
}

// DoneOf returns ctx if e is ctx.Done() or a variable that holds it, and otherwise nil.
func (p *Package) DoneOf(e ast.Expr, frame *Frame) ast.Expr {
	if e, _ = p.Resolve(e, frame); p.CalleeName(e) == "(context.Context).Done" {
		return p.Receiver(e.(*ast.CallExpr))
	}
	return nil
}

// Watched returns the contexts of which n asks whether they have ended.
func (p *Package) Watched(n ast.Node) []ast.Expr {
	var contexts []ast.Expr
	for _, e := range All[ast.Expr](n) {
		if ctx := p.DoneOf(e, nil); ctx != nil {
			contexts = append(contexts, ctx)
		}
		call, ok := e.(*ast.CallExpr)
		if !ok {
			continue
		}
		switch name := p.CalleeName(call); {
		case name == "(context.Context).Err" && p.Receiver(call) != nil:
			contexts = append(contexts, p.Receiver(call))
		case name == "context.Cause":
			contexts = append(contexts, call.Args[0])
		}
	}
	return contexts
}

// LooksAtContext reports whether n, or a function of this package that it calls,
// asks whether a context has ended.
func (p *Package) LooksAtContext(n ast.Node) bool {
	return len(p.Watched(n)) > 0 || Contains(n, func(call *ast.CallExpr) bool {
		frame := p.Enter(call, nil)
		return frame != nil && len(p.Watched(frame.Body)) > 0
	})
}

// TestsForNilContext reports whether n compares a context, or its Done channel, with nil.
func (p *Package) TestsForNilContext(n ast.Node) bool {
	return Contains(n, func(e *ast.BinaryExpr) bool {
		return p.Types[e.Y].IsNil() && (IsContext(p.TypeOf(e.X)) || p.DoneOf(e.X, nil) != nil)
	})
}

// IsUnderNilContextTest reports whether n is in a branch of such a comparison.
func (p *Package) IsUnderNilContextTest(n ast.Node) bool {
	for outer := range p.Around(n) {
		if branch, ok := outer.(*ast.IfStmt); ok && p.TestsForNilContext(branch.Cond) {
			return true
		}
	}
	return false
}

// Channel returns the channel that a case of a select receives from, or nil.
func Channel(clause *ast.CommClause) ast.Expr {
	var receive ast.Expr
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		receive = comm.X
	case *ast.AssignStmt:
		receive = comm.Rhs[0]
	default:
		return nil
	}
	return ast.Unparen(receive).(*ast.UnaryExpr).X
}

// Cases returns the cases of a select, default included.
func Cases(stmt *ast.SelectStmt) []*ast.CommClause {
	var cases []*ast.CommClause
	for _, clause := range stmt.Body.List {
		cases = append(cases, clause.(*ast.CommClause))
	}
	return cases
}
