package replay

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// statement runs a simple statement or an expression.
func (r *run) statement(n ast.Node) {
	switch n := n.(type) {
	case *ast.ExprStmt:
		r.eval(n.X)
	case ast.Expr:
		r.eval(n)
	case *ast.AssignStmt:
		r.assign(n, n.Lhs, r.evalAll(n.Rhs))
	case *ast.ValueSpec:
		var names []ast.Expr
		for _, name := range n.Names {
			names = append(names, name)
		}
		r.assign(n, names, r.evalAll(n.Values))
	case *ast.IncDecStmt:
		r.assign(n, []ast.Expr{n.X}, []number{integer(1)})
	}
}

// operators has the operator behind each kind of assignment that computes.
var operators = map[token.Token]token.Token{
	token.INC: token.ADD, token.ADD_ASSIGN: token.ADD, token.DEC: token.SUB, token.SUB_ASSIGN: token.SUB,
	token.MUL_ASSIGN: token.MUL, token.QUO_ASSIGN: token.QUO, token.REM_ASSIGN: token.REM,
	token.SHL_ASSIGN: token.SHL, token.SHR_ASSIGN: token.SHR,
}

func (r *run) assign(stmt ast.Node, targets []ast.Expr, values []number) {
	for _, w := range r.Src.WritesBy(stmt) {
		var value number
		if len(values) == len(targets) {
			value = values[slices.IndexFunc(targets, func(target ast.Expr) bool { return r.Src.Var(target) == w.Var })]
		}
		v := r.pointee(w.Var)
		switch w.Op {
		case token.ASSIGN:
		case token.VAR:
			value = integer(0)
		default:
			value = apply(r.read(v), operators[w.Op], value)
		}
		r.values[v] = r.fit(value, v.Type())
	}
}

// pointee returns x if v is a parameter that was given &x, and otherwise v.
func (r *run) pointee(v *types.Var) *types.Var {
	arg, _ := r.frame.Argument(v)
	if address, ok := arg.(*ast.UnaryExpr); ok && r.Src.Var(address.X) != nil && address.Op == token.AND {
		return r.Src.Var(address.X)
	}
	return v
}

// evalAll evaluates a list of expressions, or one call with several results.
func (r *run) evalAll(list []ast.Expr) []number {
	if len(list) == 1 {
		if _, isTuple := r.Src.TypeOf(list[0]).(*types.Tuple); isTuple && source.Is[*ast.CallExpr](list[0]) {
			return r.call(list[0].(*ast.CallExpr))
		}
	}
	var values []number
	for _, e := range list {
		values = append(values, r.eval(e))
	}
	return values
}

func (r *run) eval(e ast.Expr) number {
	value := r.compute(ast.Unparen(e))
	if slices.Contains(r.wait.Lengths, e) {
		r.noteWait(value)
	}
	return value
}

func (r *run) compute(e ast.Expr) number {
	if value := r.Src.Types[e].Value; value != nil {
		return fromConstant(value, r.Src.TypeOf(e))
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return r.binary(e)
	case *ast.UnaryExpr:
		switch x := r.eval(e.X); e.Op {
		case token.SUB:
			return apply(integer(0), token.SUB, x)
		case token.NOT:
			return apply(integer(0), token.EQL, x)
		}
	case *ast.CallExpr:
		if results := r.call(e); len(results) == 1 {
			return results[0]
		}
	case *ast.SelectorExpr:
		if source.Is[*ast.CallExpr](e.X) {
			r.eval(e.X) // As in time.NewTimer(d).C.
		}
	}
	if v := r.Src.Var(e); v != nil {
		return r.read(r.pointee(v))
	}
	return number{}
}

func fromConstant(value constant.Value, t types.Type) number {
	switch {
	case value.Kind() == constant.Bool:
		return boolean(constant.BoolVal(value))
	case source.IsInteger(t):
		n, _ := new(big.Int).SetString(constant.ToInt(value).ExactString(), 10)
		return number{integer: n}
	case source.IsNumber(t):
		x, _ := constant.Float64Val(constant.ToFloat(value))
		return float(x)
	}
	return number{}
}

func (r *run) binary(e *ast.BinaryExpr) number {
	x := r.eval(e.X)
	if e.Op == token.LAND || e.Op == token.LOR {
		settles := func(n number) bool { return n.isKnown() && (n.float() != 0) == (e.Op == token.LOR) }
		if settles(x) {
			return x
		}
		if y := r.eval(e.Y); settles(y) || x.isKnown() {
			return y
		}
		return number{}
	}
	result := apply(x, e.Op, r.eval(e.Y))
	if source.IsComparison(e) {
		return result
	}
	return r.fit(result, r.Src.TypeOf(e))
}

// call returns the results of a call, or none if they are unknown.
func (r *run) call(call *ast.CallExpr) []number {
	args := r.evalAll(call.Args)
	if r.Src.Types[call.Fun].IsType() && len(args) == 1 {
		return []number{r.fit(args[0], r.Src.TypeOf(call))}
	}
	if r.Iterator != nil && r.Src.IsYield(call) && source.Within(call.Pos(), r.Iterator.Body) {
		r.yielded, r.hasYielded = args, true
		return []number{boolean(true)}
	}
	if r.isOpenLimit(call) {
		return []number{integer(manyAttempts)}
	}
	if helper := r.Src.Enter(call, r.frame); helper != nil {
		if !r.isWorthEntering(helper) {
			return nil
		}
		return r.enter(helper, args)
	}
	if receiver := r.Src.Receiver(call); source.IsDuration(r.Src.TypeOf(receiver)) {
		args = append([]number{r.eval(receiver)}, args...)
	}
	if slices.ContainsFunc(args, func(arg number) bool { return !arg.isKnown() }) {
		return nil
	}
	result, _ := r.library(call, args).as(r.Src.TypeOf(call))
	return []number{result}
}

// isWorthEntering picks out the helpers that wait or do arithmetic. The others are attempts.
func (r *run) isWorthEntering(helper *source.Frame) bool {
	leadsToWait := slices.ContainsFunc(r.Helpers(r.wait), func(f *source.Frame) bool { return f.Call == helper.Call })
	if leadsToWait {
		return true
	}
	return r.helpers.onlyComputes.Get(helper.Node, func() bool {
		return !slices.ContainsFunc(r.Src.Operations(helper.Body), func(call *ast.CallExpr) bool {
			return r.Src.IsFallible(call)
		})
	})
}

func (r *run) enter(helper *source.Frame, args []number) []number {
	graph := r.helpers.graphs.Get(helper.Node, func() *flow.Graph { return flow.Build(r.Src, helper.Func) })
	for i := range helper.Signature.Params().Len() {
		r.values[helper.Signature.Params().At(i)] = number{}
		if i < len(args) {
			r.values[helper.Signature.Params().At(i)] = args[i]
		}
	}
	results := slices.Collect(helper.Signature.Results().Variables())
	for _, result := range results {
		r.values[result], _ = integer(0).as(result.Type())
	}
	r.frame = helper
	defer func() { r.frame = helper.Caller }()
	indexes := map[*flow.Step]int64{}
	for step := graph.Steps[0]; step != nil && !r.isOver; step = r.execute(step, indexes) {
		ret, ok := step.Node.(*ast.ReturnStmt)
		if !ok {
			continue
		}
		values := r.evalAll(ret.Results)
		if len(ret.Results) == 0 {
			for _, result := range results {
				values = append(values, r.read(result))
			}
		}
		return values
	}
	return nil
}

var (
	ofOneFloat = map[string]func(float64) float64{
		"math.Exp": math.Exp, "math.Exp2": math.Exp2, "math.Abs": math.Abs, "math.Log2": math.Log2,
		"math.Floor": math.Floor, "math.Ceil": math.Ceil, "math.Round": math.Round,
		"math.Pow10":                   func(n float64) float64 { return math.Pow(10, n) },
		"(time.Duration).Nanoseconds":  func(d float64) float64 { return d },
		"(time.Duration).Milliseconds": func(d float64) float64 { return d / float64(time.Millisecond) },
		"(time.Duration).Seconds":      func(d float64) float64 { return d / float64(time.Second) },
	}
	ofTwoFloats = map[string]func(x, y float64) float64{
		"math.Pow": math.Pow, "math.Min": math.Min, "math.Max": math.Max,
		"math.Ldexp": func(x, exponent float64) float64 { return math.Ldexp(x, int(exponent)) },
		// Rounding cannot make a wait collapse.
		"(time.Duration).Round":    func(d, _ float64) float64 { return d },
		"(time.Duration).Truncate": func(d, _ float64) float64 { return d },
	}
)

// library computes the functions of the standard library that delays are made with.
// A random number is the middle of its range.
func (r *run) library(call *ast.CallExpr, args []number) number {
	switch name := r.Src.CalleeName(call); {
	case name == "min":
		return slices.MinFunc(args, compare)
	case name == "cmp.Or" && len(args) > 0:
		return args[max(0, slices.IndexFunc(args, func(n number) bool { return n.float() != 0 }))]
	case name == "max":
		return slices.MaxFunc(args, compare)
	case ofOneFloat[name] != nil && len(args) == 1:
		return float(ofOneFloat[name](args[0].float()))
	case ofTwoFloats[name] != nil && len(args) == 2:
		return float(ofTwoFloats[name](args[0].float(), args[1].float()))
	case r.Src.IsRandom(call) && len(args) == 1:
		return apply(args[0], token.QUO, integer(2))
	case r.Src.IsRandom(call) && strings.Contains(name, ".Float"):
		return float(0.5)
	}
	return number{}
}
