package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

// Ceiling is a place where the package holds a variable against a constant:
// `if n > 20` or `n = min(n, 20)`.
type Ceiling struct {
	At   ast.Node
	Most float64
}

// Ceilings returns the ceilings of v, in source order.
func (p *Package) Ceilings(v *types.Var) []Ceiling { return p.ceilings[v] }

func (p *Package) recordCeiling(n ast.Node) {
	add := func(limited, most ast.Expr) {
		// `n > 0` and `n > 1` ask whether to retry at all.
		value, _ := p.Constant(most)
		if value <= 1 {
			return
		}
		if v := p.Var(p.Unconverted(limited)); v != nil && IsCount(v.Type()) {
			p.ceilings[v] = append(p.ceilings[v], Ceiling{n, value})
		}
	}
	switch n := n.(type) {
	case *ast.BinaryExpr:
		switch n.Op {
		case token.GTR, token.GEQ, token.LSS, token.LEQ:
			add(n.X, n.Y)
			add(n.Y, n.X)
		}
	case *ast.CallExpr:
		if id, ok := n.Fun.(*ast.Ident); ok && p.Uses[id] == types.Universe.Lookup("min") && len(n.Args) == 2 {
			add(n.Args[0], n.Args[1])
			add(n.Args[1], n.Args[0])
		}
	}
}
