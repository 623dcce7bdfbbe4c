package values

// This file computes one node from its arguments, as Go does on a 64-bit machine.

import (
	"cmp"
	"go/token"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

func compute(n *flow.Node, args []Value) Value {
	switch n.Op {
	case code.Const:
		return Value{Knowledge: Exact, Number: n.Number}
	case code.Local, code.Closure:
		return Set
	case code.List:
		return Int(int64(n.Index))
	case code.Convert:
		return convert(n, args[0])
	case code.Extract:
		if n.Args[0].Op == code.Assert && n.Index == 1 {
			return args[0]
		}
	case code.Assert:
		if n.Args[0].Kind == code.Error && n.Kind == code.Other {
			return ask(args[0], Matches)
		}
	case code.Unary:
		if n.Token == token.NOT {
			return args[0].not()
		}
		return arithmetic(n.Type, token.SUB, Value{Knowledge: Exact, Number: code.Number{IsFloat: args[0].IsFloat}}, args[0])
	case code.Binary:
		if n.IsComparison() {
			return compare(n, args[0], args[1])
		}
		return arithmetic(n.Type, n.Token, args[0], args[1])
	case code.Call:
		return call(n, args)
	}
	return Value{}
}

func convert(n *flow.Node, v Value) Value {
	switch from := n.Args[0]; {
	case n.Kind == code.Error && from.Kind != code.Error && from.Kind != code.Other:
		return Set // A struct or a number in an interface is not nil.
	case v.Knowledge != Exact || !n.Kind.IsNumber():
		return v
	case n.Kind == code.Float:
		return tainted(Float(v.AsFloat()), v)
	case !v.IsFloat:
		return tainted(wrap(n.Type, exactly(from.Type, v)), v)
	case math.Abs(v.Float) < math.MaxInt64:
		return tainted(wrap(n.Type, big.NewInt(int64(v.Float))), v)
	}
	return Value{Knowledge: Exact, Number: code.Number{Int: math.MinInt64}, HasOverflowed: true}
}

// ask returns the answer to a question about an error.
func ask(err Value, link Link) Value {
	switch {
	case err.IsZero() && link == Matches:
		return Int(0)
	case err.Link != Same:
		return Value{}
	}
	return Value{Of: err.Of, Link: link}
}

func compare(n *flow.Node, x, y Value) Value {
	if x.Knowledge == Exact && y.Knowledge == Exact {
		order := cmp.Compare(x.AsFloat(), y.AsFloat())
		if t := n.Args[0].Type; !x.IsFloat && !y.IsFloat {
			order = exactly(t, x).Cmp(exactly(t, y))
		}
		if n.Args[0].Kind == code.String && order == 0 && !x.IsZero() {
			if x.Checksum == 0 || y.Checksum == 0 {
				return Value{} // Only the lengths are known.
			}
			order = cmp.Compare(x.Checksum, y.Checksum)
		}
		return truth(map[token.Token]bool{
			token.EQL: order == 0, token.NEQ: order != 0, token.LSS: order < 0,
			token.LEQ: order <= 0, token.GTR: order > 0, token.GEQ: order >= 0,
		}[n.Token])
	}
	if x.Knowledge == Exact || x.Of == nil && y.Knowledge != Exact {
		x, y = y, x
	}
	var isEqual Value
	switch {
	case n.Token != token.EQL && n.Token != token.NEQ:
	case y.IsZero():
		isEqual = x.not()
	case n.Args[0].Kind == code.Bool && y.Knowledge == Exact:
		isEqual = x
	case n.Args[0].Kind == code.Error:
		isEqual = ask(x, Matches)
	}
	if n.Token == token.NEQ && isEqual != (Value{}) {
		return isEqual.not()
	}
	return isEqual
}

func arithmetic(t code.Type, op token.Token, x, y Value) Value {
	if x.Knowledge != Exact || y.Knowledge != Exact {
		return Value{}
	}
	if x.IsFloat || y.IsFloat {
		a, b := x.AsFloat(), y.AsFloat()
		return tainted(Float(map[token.Token]float64{token.ADD: a + b, token.SUB: a - b, token.MUL: a * b, token.QUO: a / b}[op]), x, y)
	}
	a, b := exactly(t, x), exactly(t, y)
	shift := uint(min(uint64(y.Int), 128))
	switch {
	case op == token.ADD:
		a.Add(a, b)
	case op == token.SUB:
		a.Sub(a, b)
	case op == token.MUL:
		a.Mul(a, b)
	case op == token.QUO && y.Int != 0:
		a.Quo(a, b)
	case op == token.REM && y.Int != 0:
		a.Rem(a, b)
	case op == token.SHL:
		a.Lsh(a, shift)
	case op == token.SHR:
		a.Rsh(a, shift)
	default:
		return Value{}
	}
	return tainted(wrap(t, a), x, y)
}

func exactly(t code.Type, v Value) *big.Int {
	if t.IsUnsigned {
		return new(big.Int).SetUint64(uint64(v.Int))
	}
	return big.NewInt(v.Int)
}

// wrap cuts a number down to its type.
func wrap(t code.Type, exact *big.Int) Value {
	low := new(big.Int).And(exact, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	spare := (64 - t.Bits) % 64
	v := Int(int64(low<<spare) >> spare)
	if t.IsUnsigned {
		v = Int(int64(low << spare >> spare))
	}
	v.HasOverflowed = exactly(t, v).Cmp(exact) != 0
	return v
}

func tainted(v Value, from ...Value) Value {
	v.HasOverflowed = v.HasOverflowed || slices.ContainsFunc(from, func(v Value) bool { return v.HasOverflowed })
	return v
}

func call(n *flow.Node, args []Value) Value {
	err := slices.IndexFunc(n.Args, func(arg *flow.Node) bool { return arg.Kind == code.Error })
	switch {
	case n.MakesError() && !n.IsOperation(), n.Calls("errors.Join") && slices.ContainsFunc(args, Value.IsSet):
		return Set
	case n.Calls("errors.Join") && n.IsSpread && args[0].IsZero():
		return Int(0)
	case n.Calls("errors.Is", "errors.As") && err >= 0:
		return ask(args[err], Matches)
	case err >= 0 && n.Kind == code.Bool:
		return ask(args[err], Judges)
	case n.Calls("append") && !n.IsSpread:
		return arithmetic(code.Type{}, token.ADD, args[0], Int(int64(len(args)-1)))
	case n.Calls("cmp.Or"):
		if i := slices.IndexFunc(args, func(v Value) bool { return !v.IsZero() }); i >= 0 && !n.IsSpread {
			return args[i]
		}
	case strings.HasPrefix(n.Package, "math/rand"):
		return random(n, args)
	case len(args) > 0 && !slices.ContainsFunc(args, func(v Value) bool { return v.Knowledge != Exact }):
		return tainted(mathematics(n, args), args...)
	}
	return Value{}
}

// random gives the middle of the range, so that jitter leaves the shape of the waits in sight.
func random(n *flow.Node, args []Value) Value {
	if n.Kind == code.Float {
		return Float(0.5)
	}
	if last := len(args) - 1; last >= 0 && n.Args[last].Kind.IsNumber() {
		return arithmetic(n.Type, token.QUO, args[last], Int(2))
	}
	return Value{}
}

var floatFuncs = map[string]func(x, y float64) float64{
	"math.Pow":                     math.Pow,
	"math.Pow10":                   func(x, _ float64) float64 { return math.Pow(10, x) },
	"math.Ldexp":                   func(x, y float64) float64 { return x * math.Exp2(y) },
	"math.Exp":                     func(x, _ float64) float64 { return math.Exp(x) },
	"math.Exp2":                    func(x, _ float64) float64 { return math.Exp2(x) },
	"math.Floor":                   func(x, _ float64) float64 { return math.Floor(x) },
	"math.Ceil":                    func(x, _ float64) float64 { return math.Ceil(x) },
	"math.Round":                   func(x, _ float64) float64 { return math.Round(x) },
	"(time.Duration).Seconds":      func(x, _ float64) float64 { return x / float64(time.Second) },
	"(time.Duration).Minutes":      func(x, _ float64) float64 { return x / float64(time.Minute) },
	"(time.Duration).Milliseconds": func(x, _ float64) float64 { return x / float64(time.Millisecond) },
}

func mathematics(n *flow.Node, args []Value) Value {
	byValue := func(a, b Value) int { return cmp.Compare(a.AsFloat(), b.AsFloat()) }
	x, y := args[0], args[len(args)-1]
	switch n.FullName {
	case "len", "(time.Duration).Nanoseconds", "(time.Duration).Round", "(time.Duration).Truncate":
		return x
	case "min", "math.Min":
		return slices.MinFunc(args, byValue)
	case "max", "math.Max":
		return slices.MaxFunc(args, byValue)
	case "(time.Time).Add":
		return arithmetic(code.Type{}, token.ADD, x, y)
	case "(time.Time).Sub":
		return arithmetic(code.Type{}, token.SUB, x, y)
	case "(time.Time).After":
		return truth(x.Int > y.Int)
	case "(time.Time).Before":
		return truth(x.Int < y.Int)
	}
	f, ok := floatFuncs[n.FullName]
	switch {
	case !ok:
		return Value{}
	case n.Kind == code.Float:
		return Float(f(x.AsFloat(), y.AsFloat()))
	}
	return Int(int64(f(x.AsFloat(), y.AsFloat())))
}
