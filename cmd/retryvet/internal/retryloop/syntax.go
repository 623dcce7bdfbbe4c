package retryloop

// This file has small questions about the package's text.

import (
	"cmp"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// FuncAround returns the innermost function declaration or literal at c, or else its file.
func FuncAround(c inspector.Cursor) inspector.Cursor {
	for outer := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil), (*ast.File)(nil)) {
		return outer
	}
	return c
}

// ScopeAt returns the innermost scope at c.
func (s *Source) ScopeAt(c inspector.Cursor) *types.Scope {
	var outer *types.Scope
	if decl, ok := FuncAround(c).Node().(*ast.FuncDecl); ok {
		outer = s.Pass.TypesInfo.Scopes[decl.Type]
	}
	if scope := cmp.Or(outer, s.Pass.Pkg.Scope()).Innermost(c.Node().Pos()); scope != nil {
		return scope
	}
	return s.Pass.Pkg.Scope()
}

// Mentions returns the uses of an object within a piece of text.
func (s *Source) Mentions(object types.Object, within inspector.Cursor) []inspector.Cursor {
	var uses []inspector.Cursor
	for id := range within.Preorder((*ast.Ident)(nil)) {
		if s.Pass.TypesInfo.Uses[id.Node().(*ast.Ident)] == object {
			uses = append(uses, id)
		}
	}
	return uses
}

// ValuesOf returns the expressions that are assigned to v, which is used at near. For `v, x := f()` that is
// the call, and for the parameter of a literal that is called on the spot it is the argument.
func (s *Source) ValuesOf(v *types.Var, near inspector.Cursor) []inspector.Cursor {
	within := s.Root
	if v.Kind() != types.PackageVar {
		for decl := range near.Enclosing((*ast.FuncDecl)(nil), (*ast.GenDecl)(nil)) {
			within = decl
		}
	}
	var found []inspector.Cursor
	for id := range within.Preorder((*ast.Ident)(nil)) {
		if s.Pass.TypesInfo.ObjectOf(id.Node().(*ast.Ident)) != v {
			continue
		}
		parent, i := id.Parent(), id.ParentEdgeIndex()
		switch n := parent.Node().(type) {
		case *ast.AssignStmt:
			if id.ParentEdgeKind() == edge.AssignStmt_Lhs {
				found = append(found, parent.ChildAt(edge.AssignStmt_Rhs, min(i, len(n.Rhs)-1)))
			}
		case *ast.ValueSpec:
			if id.ParentEdgeKind() == edge.ValueSpec_Names && len(n.Values) > 0 {
				found = append(found, parent.ChildAt(edge.ValueSpec_Values, min(i, len(n.Values)-1)))
			}
		case *ast.Field:
			found = append(found, s.argumentFor(v, FuncAround(id))...)
		}
	}
	return found
}

func (s *Source) argumentFor(param *types.Var, literal inspector.Cursor) []inspector.Cursor {
	if literal.ParentEdgeKind() != edge.CallExpr_Fun {
		return nil
	}
	params := s.Pass.TypesInfo.TypeOf(literal.Node().(ast.Expr)).(*types.Signature).Params()
	for i := range min(params.Len(), len(literal.Parent().Node().(*ast.CallExpr).Args)) {
		if params.At(i) == param {
			return []inspector.Cursor{literal.Parent().ChildAt(edge.CallExpr_Args, i)}
		}
	}
	return nil
}

// FileOf returns the file that c is in.
func FileOf(c inspector.Cursor) *ast.File {
	for file := range c.Enclosing((*ast.File)(nil)) {
		return file.Node().(*ast.File)
	}
	return &ast.File{}
}
