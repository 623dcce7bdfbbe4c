// Package source answers questions about one type-checked package that need no
// control flow: what a variable is set to, what a call is for, where a context
// comes from. It knows nothing of retry loops.
package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
)

// Package is an index of the files of one package.
type Package struct {
	*types.Info
	parents   map[ast.Node]ast.Node
	funcs     map[*types.Func]*ast.FuncDecl
	writes    map[*types.Var][]Write
	arguments map[*types.Var][]ast.Expr
	ceilings  map[*types.Var][]Ceiling
	callees   Memo[*ast.CallExpr, *types.Func]
	// literalArguments has what is passed to each function literal that is called where it stands.
	literalArguments map[*types.Var]ast.Expr
}

// Index reads the files once.
func Index(files []*ast.File, info *types.Info) *Package {
	p := &Package{
		Info:      info,
		parents:   map[ast.Node]ast.Node{},
		funcs:     map[*types.Func]*ast.FuncDecl{},
		writes:    map[*types.Var][]Write{},
		ceilings:  map[*types.Var][]Ceiling{},
		arguments: map[*types.Var][]ast.Expr{},

		literalArguments: map[*types.Var]ast.Expr{},
	}
	var calls []*ast.CallExpr
	for _, file := range files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if len(stack) > 0 {
				p.parents[n] = stack[len(stack)-1]
			}
			if call, ok := n.(*ast.CallExpr); ok {
				calls = append(calls, call)
			}
			p.record(n)
			p.recordCeiling(n)
			return true
		})
	}
	// Only now are the variables known through which a function may be called.
	for _, call := range calls {
		p.recordArguments(call)
	}
	return p
}

func (p *Package) record(n ast.Node) {
	for _, w := range p.WritesBy(n) {
		p.writes[w.Var] = append(p.writes[w.Var], w)
	}
	if decl, ok := n.(*ast.FuncDecl); ok && decl.Body != nil {
		if fn, ok := p.Defs[decl.Name].(*types.Func); ok {
			p.funcs[fn] = decl
		}
	}
}

// Parent returns the node directly around n.
func (p *Package) Parent(n ast.Node) ast.Node { return p.parents[n] }

// Around yields the nodes around n, innermost first.
func (p *Package) Around(n ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for outer := p.parents[n]; outer != nil && yield(outer); outer = p.parents[outer] {
		}
	}
}

// Var returns the variable or field that e names, or nil.
func (p *Package) Var(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := p.ObjectOf(e).(*types.Var); ok {
			return v.Origin()
		}
	case *ast.SelectorExpr:
		return p.Var(e.Sel)
	case *ast.StarExpr:
		return p.Var(e.X)
	}
	return nil
}

// Root returns the variable at the start of a chain such as v.a[i].b, or nil.
func (p *Package) Root(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if p.Selections[e] != nil {
			return p.Root(e.X)
		}
	case *ast.IndexExpr:
		return p.Root(e.X)
	}
	return p.Var(e)
}

// Vars yields each mention of a variable or field in n.
func (p *Package) Vars(n ast.Node) iter.Seq[*types.Var] {
	return func(yield func(*types.Var) bool) {
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok && p.Var(id) != nil && !yield(p.Var(id)) {
				return
			}
		}
	}
}

// Mentions reports whether n names a variable or field that matches.
func (p *Package) Mentions(n ast.Node, matches func(*types.Var) bool) bool {
	for v := range p.Vars(n) {
		if matches(v) {
			return true
		}
	}
	return false
}

// MentionsVar reports whether n names v.
func (p *Package) MentionsVar(n ast.Node, v *types.Var) bool {
	return p.Mentions(n, func(other *types.Var) bool { return other == v })
}

// All returns the nodes of type N in root, apart from those in function literals,
// which do not run where they are written.
func All[N ast.Node](root ast.Node) []N {
	var found []N
	ast.Inspect(root, func(n ast.Node) bool {
		if match, ok := n.(N); ok {
			found = append(found, match)
		}
		return !Is[*ast.FuncLit](n)
	})
	return found
}

// Contains reports whether one of the nodes that [All] returns matches.
func Contains[N ast.Node](root ast.Node, matches func(N) bool) bool {
	return slices.ContainsFunc(All[N](root), matches)
}

// Is reports whether n has type N.
func Is[N ast.Node](n ast.Node) bool {
	_, ok := n.(N)
	return ok
}

// Within reports whether pos lies in n.
func Within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// IsComparison reports whether e is one of == != < <= > >=.
func IsComparison(e *ast.BinaryExpr) bool { return e.Op.Precedence() == token.EQL.Precedence() }
