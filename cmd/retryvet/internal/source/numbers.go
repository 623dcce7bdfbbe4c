package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// Constant returns the value of a numeric constant expression.
func (p *Package) Constant(e ast.Expr) (float64, bool) {
	value := p.Types[e].Value
	if value == nil || constant.ToFloat(value).Kind() != constant.Float {
		return 0, false
	}
	n, _ := constant.Float64Val(constant.ToFloat(value))
	return n, true
}

// Unconverted strips parentheses and type conversions from e.
func (p *Package) Unconverted(e ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.Types[call.Fun].IsType() && len(call.Args) == 1 {
		return p.Unconverted(call.Args[0])
	}
	return ast.Unparen(e)
}

// IsRandom reports whether e is a call into math/rand or math/rand/v2.
func (p *Package) IsRandom(e ast.Expr) bool { return strings.Contains(p.CalleeName(e), "math/rand") }

// UpperBound returns the most that a non-negative e can be, if the package's constants fix that.
func (p *Package) UpperBound(e ast.Expr, frame *Frame) (float64, bool) {
	return p.upperBound(e, frame, MaxDepth)
}

func (p *Package) upperBound(e ast.Expr, frame *Frame, depth int) (float64, bool) {
	if n, ok := p.Constant(e); ok || depth == 0 {
		return n, ok
	}
	switch e := p.Unconverted(e).(type) {
	case *ast.BinaryExpr:
		x, hasX := p.upperBound(e.X, frame, depth)
		y, hasY := p.upperBound(e.Y, frame, depth)
		switch e.Op {
		case token.ADD:
			return x + y, hasX && hasY
		case token.MUL:
			return x * y, hasX && hasY
		case token.SUB, token.QUO:
			return x, hasX
		}
	case *ast.CallExpr:
		if p.IsRandom(e) && len(e.Args) == 1 {
			return p.upperBound(e.Args[0], frame, depth)
		}
		switch p.CalleeName(e) {
		case "len":
			return p.Length(e.Args[0], frame)
		case "min":
			for _, arg := range e.Args {
				if most, ok := p.upperBound(arg, frame, depth); ok {
					return most, true
				}
			}
		}
	default:
		if v := p.Var(e); v != nil {
			return p.varUpperBound(v, frame, depth-1)
		}
	}
	return 0, false
}

func (p *Package) varUpperBound(v *types.Var, frame *Frame, depth int) (float64, bool) {
	values := p.arguments[v]
	if arg, caller := frame.Argument(v); arg != nil {
		values, frame = []ast.Expr{arg}, caller
	}
	isExported := v.Exported() && v.Kind() != types.LocalVar
	hasUnseenCallers := v.Kind() == types.ParamVar && values == nil
	if isExported || hasUnseenCallers {
		return 0, false
	}
	for _, w := range p.writes[v] {
		if w.Op != token.ASSIGN && w.Op != token.VAR {
			return 0, false
		}
		if w.Value != nil {
			values = append(values[:len(values):len(values)], w.Value)
		}
	}
	var most float64
	for _, value := range values {
		n, ok := p.upperBound(value, frame, depth)
		if !ok {
			return 0, false
		}
		most = max(most, n)
	}
	return most, len(values) > 0
}

// recordArguments notes what an unexported function is given: all its callers are in sight.
func (p *Package) recordArguments(call *ast.CallExpr) {
	if literal, ok := p.FuncOf(call.Fun); ok && literal.Signature.Params().Len() == len(call.Args) {
		for i, arg := range call.Args {
			p.literalArguments[literal.Signature.Params().At(i)] = arg
		}
	}
	fn := p.Callee(call)
	if fn == nil || fn.Exported() {
		return
	}
	params := fn.Signature().Params()
	for i, arg := range call.Args[:min(len(call.Args), params.Len())] {
		p.arguments[params.At(i)] = append(p.arguments[params.At(i)], arg)
	}
}

// Length returns the length of an array, or of a slice that is written out in full.
func (p *Package) Length(e ast.Expr, frame *Frame) (float64, bool) {
	if array, ok := Underlying(p.TypeOf(e)).(*types.Array); ok {
		return float64(array.Len()), true
	}
	e, _ = p.Resolve(e, frame)
	if literal, ok := e.(*ast.CompositeLit); ok {
		return float64(len(literal.Elts)), true
	}
	return 0, false
}

// VarUpperBound is [Package.UpperBound] for a variable.
func (p *Package) VarUpperBound(v *types.Var, frame *Frame) (float64, bool) {
	return p.varUpperBound(v, frame, MaxDepth)
}
