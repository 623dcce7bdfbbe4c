package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Write is one place where a variable or field gets a value.
type Write struct {
	Var *types.Var
	// At is the statement, declaration or element of a literal.
	At ast.Node
	// Op is ASSIGN, an operator such as MUL_ASSIGN or INC, VAR for a declaration
	// without a value, RANGE for a range variable, or AND where the address is taken.
	Op token.Token
	// Value is the right-hand side, or nil. Several variables may share one call.
	Value ast.Expr
}

// Writes returns the writes to v, in source order.
func (p *Package) Writes(v *types.Var) []Write { return p.writes[v] }

// WritesBy returns the writes that n itself makes.
func (p *Package) WritesBy(n ast.Node) []Write {
	var writes []Write
	add := func(op token.Token, targets []ast.Expr, values ...ast.Expr) {
		for i, target := range targets {
			w := Write{Var: p.Var(target), At: n, Op: op}
			if len(values) > 0 {
				w.Value = values[min(i, len(values)-1)]
			}
			if w.Var != nil {
				writes = append(writes, w)
			}
		}
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		op := n.Tok
		if op == token.DEFINE {
			op = token.ASSIGN
		}
		add(op, n.Lhs, n.Rhs...)
	case *ast.ValueSpec:
		var names []ast.Expr
		for _, name := range n.Names {
			names = append(names, name)
		}
		op := token.ASSIGN
		if len(n.Values) == 0 {
			op = token.VAR
		}
		add(op, names, n.Values...)
	case *ast.IncDecStmt:
		add(n.Tok, []ast.Expr{n.X})
	case *ast.RangeStmt:
		add(token.RANGE, []ast.Expr{n.Key, n.Value}, n.X)
	case *ast.KeyValueExpr:
		if v := p.Var(n.Key); v != nil && v.IsField() {
			add(token.ASSIGN, []ast.Expr{n.Key}, n.Value)
		}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			add(token.AND, []ast.Expr{n.X})
		}
	}
	return writes
}

// Definition returns the one value that the variable e is ever given, or nil.
// Parameters and fields have none: they can be set out of sight.
func (p *Package) Definition(e ast.Expr) ast.Expr {
	v := p.Var(e)
	if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.PackageVar {
		return nil
	}
	var value ast.Expr
	for _, w := range p.writes[v] {
		if w.Op == token.VAR {
			continue
		}
		if w.Op != token.ASSIGN || value != nil {
			return nil
		}
		value = w.Value
	}
	return value
}

// Resolve follows parameters to their arguments and variables to their definitions.
func (p *Package) Resolve(e ast.Expr, frame *Frame) (ast.Expr, *Frame) {
	for range MaxDepth {
		if arg, caller := frame.Argument(p.Var(e)); arg != nil && len(p.writes[p.Var(e)]) == 0 {
			e, frame = arg, caller
		} else if value := p.Definition(e); value != nil {
			e = value
		} else {
			break
		}
	}
	return ast.Unparen(e), frame
}

// IsShared reports whether v can change while the function around user is in a call or asleep.
func (p *Package) IsShared(v *types.Var, user ast.Node) bool {
	if v.IsField() || v.Kind() == types.PackageVar {
		return true
	}
	return slices.ContainsFunc(p.writes[v], func(w Write) bool {
		writer := p.FuncAround(w.At)
		isDeferred := Is[*ast.DeferStmt](p.Parent(p.Parent(writer.Node)))
		isElsewhere := writer.Node != p.FuncAround(user).Node && !Within(v.Pos(), w.At)
		return w.Op == token.AND || isElsewhere && !isDeferred
	})
}

// Increment returns 1 if w adds to its variable, -1 if it subtracts, and otherwise 0.
// It also says whether the amount is one.
func (p *Package) Increment(w Write) (sign int, isOne bool) {
	amount, op := w.Value, w.Op
	if sum, ok := ast.Unparen(w.Value).(*ast.BinaryExpr); ok && op == token.ASSIGN && p.Var(sum.X) == w.Var {
		amount, op = sum.Y, sum.Op
	}
	switch op {
	case token.INC:
		return 1, true
	case token.DEC:
		return -1, true
	case token.ADD_ASSIGN, token.ADD:
		sign = 1
	case token.SUB_ASSIGN, token.SUB:
		sign = -1
	}
	n, _ := p.Constant(amount)
	return sign, sign != 0 && n == 1
}
