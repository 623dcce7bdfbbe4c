package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// MaxDepth is how many helpers or definitions in a row are followed. It also ends recursion.
const MaxDepth = 6

// Func is a function declaration or literal. The zero Func is none.
type Func struct {
	Node      ast.Node
	Body      *ast.BlockStmt
	Signature *types.Signature
}

// FuncOf returns the function that n declares, if it has a body.
func (p *Package) FuncOf(n ast.Node) (Func, bool) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if fn, ok := p.Defs[n.Name].(*types.Func); ok && n.Body != nil {
			return Func{n, n.Body, fn.Signature()}, true
		}
	case *ast.FuncLit:
		if signature, ok := p.TypeOf(n).(*types.Signature); ok {
			return Func{n, n.Body, signature}, true
		}
	}
	return Func{}, false
}

// FuncAround returns the innermost function around n.
func (p *Package) FuncAround(n ast.Node) Func {
	for outer := range p.Around(n) {
		if fn, ok := p.FuncOf(outer); ok {
			return fn
		}
	}
	return Func{}
}

// Callee returns the declared function or method that call calls, also through
// a variable such as `var sleep = time.Sleep`. It is nil for other function values.
func (p *Package) Callee(call *ast.CallExpr) *types.Func {
	return p.callees.Get(call, func() *types.Func {
		fun, _ := p.Resolve(call.Fun, nil)
		if fn, ok := typeutil.Callee(p.Info, &ast.CallExpr{Fun: fun}).(*types.Func); ok {
			return fn.Origin()
		}
		return nil
	})
}

// CalleeName returns a name such as "time.Sleep" or "(*time.Timer).Stop", or "".
func (p *Package) CalleeName(e ast.Expr) string {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return ""
	}
	if builtin, ok := typeutil.Callee(p.Info, call).(*types.Builtin); ok {
		return builtin.Name()
	}
	if fn := p.Callee(call); fn != nil {
		return fn.FullName()
	}
	return ""
}

// Receiver returns x of a call x.M(), or nil.
func (p *Package) Receiver(call *ast.CallExpr) ast.Expr {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && p.Selections[selector] != nil {
		return selector.X
	}
	return nil
}

// Frame is a call of a function of this package. The nil Frame is where the question started.
type Frame struct {
	Func
	Call   *ast.CallExpr
	Caller *Frame
	depth  int
}

// Enter returns the frame of call, or nil if the callee's body is out of sight or too deep.
func (p *Package) Enter(call *ast.CallExpr, caller *Frame) *Frame {
	frame := &Frame{Call: call, Caller: caller}
	if caller != nil {
		frame.depth = caller.depth + 1
	}
	var declaration ast.Node
	if decl := p.funcs[p.Callee(call)]; decl != nil {
		declaration = decl
	} else {
		declaration, _ = p.Resolve(call.Fun, nil)
	}
	if factory, ok := declaration.(*ast.CallExpr); ok && p.funcs[p.Callee(factory)] != nil {
		declaration = onlyResult(p.funcs[p.Callee(factory)].Body) // As in `next := newBackoff()`.
	}
	var ok bool
	if frame.Func, ok = p.FuncOf(declaration); !ok || frame.depth >= MaxDepth {
		return nil
	}
	for outer := caller; outer != nil; outer = outer.Caller {
		if outer.Node == frame.Node {
			return nil
		}
	}
	return frame
}

// Argument returns what was passed for the parameter v, and the frame that passed it.
func (f *Frame) Argument(v *types.Var) (ast.Expr, *Frame) {
	for ; f != nil; f = f.Caller {
		for i, arg := range f.Call.Args {
			if params := f.Signature.Params(); i < params.Len() && params.At(i) == v {
				return arg, f.Caller
			}
		}
	}
	return nil, nil
}

// Iterator returns the function behind `range e`, if it is in this package,
// and the frame of the call that made it.
func (p *Package) Iterator(e ast.Expr) (Func, *Frame, bool) {
	e, _ = p.Resolve(e, nil)
	call, isCall := e.(*ast.CallExpr)
	if !isCall {
		call = &ast.CallExpr{Fun: e}
	}
	frame := p.Enter(call, nil)
	if frame == nil {
		return Func{}, nil, false
	}
	if !isCall {
		return frame.Func, frame, true
	}
	fn, ok := p.FuncOf(onlyResult(frame.Body))
	return fn, frame, ok
}

// onlyResult returns x if a function has no other return statement than `return x`, and otherwise nil.
func onlyResult(body *ast.BlockStmt) ast.Expr {
	returns := All[*ast.ReturnStmt](body)
	if len(returns) != 1 || len(returns[0].Results) != 1 {
		return nil
	}
	return ast.Unparen(returns[0].Results[0])
}

// WithHelpers returns n and the bodies of this package's functions that it calls, directly or not.
func (p *Package) WithHelpers(n ast.Node) []ast.Node {
	const enough = 32
	code := []ast.Node{n}
	for i := 0; i < len(code) && len(code) < enough; i++ {
		for _, call := range All[*ast.CallExpr](code[i]) {
			if helper := p.Enter(call, nil); helper != nil && !slices.Contains(code, ast.Node(helper.Body)) {
				code = append(code, helper.Body)
			}
		}
	}
	return code
}

// IsYield reports whether call is an iterator's call of its yield function.
func (p *Package) IsYield(call *ast.CallExpr) bool {
	signature := p.FuncAround(call).Signature
	if signature == nil || signature.Params().Len() != 1 || signature.Results().Len() != 0 {
		return false
	}
	return p.Var(call.Fun) == signature.Params().At(0) && IsBool(p.TypeOf(call))
}

// VisibleAt returns the parameters and local variables that can be named at pos in the
// function fn, innermost first.
func (p *Package) VisibleAt(fn ast.Node, pos token.Pos) []*types.Var {
	var signature *ast.FuncType
	switch fn := fn.(type) {
	case *ast.FuncDecl:
		signature = fn.Type
	case *ast.FuncLit:
		signature = fn.Type
	}
	var visible []*types.Var
	innermost := p.Scopes[signature].Innermost(pos)
	for scope := innermost; scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			_, found := innermost.LookupParent(name, pos)
			if v, ok := found.(*types.Var); ok && v.Parent() == scope && v.Kind() != types.PackageVar {
				visible = append(visible, v)
			}
		}
		if scope.Parent().Parent().Parent() == types.Universe {
			break // What is left are the file and the package.
		}
	}
	return visible
}
