package replay

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"math/big"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// number is an integer, a float, or unknown, which is the zero number. A boolean is the integer 0 or 1.
type number struct {
	integer *big.Int
	real    float64
	isReal  bool
}

func integer(n int64) number { return number{integer: big.NewInt(n)} }

func float(x float64) number { return number{real: x, isReal: true} }

func boolean(b bool) number {
	if b {
		return integer(1)
	}
	return integer(0)
}

func (n number) isKnown() bool { return n.isReal || n.integer != nil }

func (n number) float() float64 {
	if n.integer == nil {
		return n.real
	}
	x, _ := n.integer.Float64()
	return x
}

var sizes = types.SizesFor("gc", "amd64")

// as converts n to t as a 64-bit machine would, and reports whether it did not fit.
func (n number) as(t types.Type) (result number, overflowed bool) {
	switch {
	case !n.isKnown() || source.IsBool(t) || isTypeParameter(t):
		return n, false
	case !source.IsNumber(t):
		return number{}, false
	case !source.IsInteger(t):
		return float(n.float()), false
	}
	basic := types.Default(t.Underlying()).(*types.Basic)
	span := new(big.Int).Lsh(big.NewInt(1), uint(8*sizes.Sizeof(basic)))
	lowest := new(big.Int)
	if basic.Info()&types.IsUnsigned == 0 {
		lowest.Neg(span).Rsh(lowest, 1)
	}
	exact := n.integer
	if n.isReal {
		// Go leaves the result open when a float does not fit. On amd64 it is the lowest integer.
		if math.IsNaN(n.real) || math.Abs(n.real) >= math.MaxInt64 {
			return number{integer: lowest}, true
		}
		exact = big.NewInt(int64(n.real))
	}
	wrapped := new(big.Int).Sub(exact, lowest)
	wrapped.Mod(wrapped, span).Add(wrapped, lowest)
	return number{integer: wrapped}, wrapped.Cmp(exact) != 0
}

func isTypeParameter(t types.Type) bool {
	_, ok := t.(*types.TypeParam)
	return ok
}

// apply computes x op y exactly, before any wrapping.
func apply(x number, op token.Token, y number) number {
	switch {
	case !x.isKnown() || !y.isKnown():
		return number{}
	case op.Precedence() == token.EQL.Precedence():
		return boolean(holds(compare(x, y), op))
	case x.isReal || y.isReal:
		return applyToFloats(x.float(), op, y.float())
	}
	a, b, result := x.integer, y.integer, new(big.Int)
	const widestShift = 128 // Any wider shift gives the same 64 bits.
	shift := uint(min(max(y.float(), 0), widestShift))
	switch {
	case op == token.ADD:
		result.Add(a, b)
	case op == token.SUB:
		result.Sub(a, b)
	case op == token.MUL:
		result.Mul(a, b)
	case op == token.QUO && b.Sign() != 0:
		result.Quo(a, b)
	case op == token.REM && b.Sign() != 0:
		result.Rem(a, b)
	case op == token.SHL && b.Sign() >= 0:
		result.Lsh(a, shift)
	case op == token.SHR:
		result.Rsh(a, shift)
	case op == token.AND:
		result.And(a, b)
	default:
		return number{}
	}
	return number{integer: result}
}

func applyToFloats(x float64, op token.Token, y float64) number {
	switch op {
	case token.ADD:
		return float(x + y)
	case token.SUB:
		return float(x - y)
	case token.MUL:
		return float(x * y)
	case token.QUO:
		return float(x / y)
	}
	return number{}
}

func compare(x, y number) int {
	if x.isReal || y.isReal {
		return cmp.Compare(x.float(), y.float())
	}
	return x.integer.Cmp(y.integer)
}

func holds(order int, op token.Token) bool {
	return constant.Compare(constant.MakeInt64(int64(order)), op, constant.MakeInt64(0))
}
