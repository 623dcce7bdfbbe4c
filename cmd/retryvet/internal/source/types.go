package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

// IsError reports whether t is an error that can be nil.
func IsError(t types.Type) bool {
	if t == nil {
		return false
	}
	_, isPointer := t.Underlying().(*types.Pointer)
	return (isPointer || types.IsInterface(t)) && types.Implements(t, errorInterface)
}

// IsErrorVar reports whether v holds an error.
func IsErrorVar(v *types.Var) bool { return IsError(v.Type()) }

// IsBool reports whether t is a boolean type.
func IsBool(t types.Type) bool { return isBasic(t, types.IsBoolean) }

// IsInteger reports whether t is an integer type. time.Duration is one.
func IsInteger(t types.Type) bool { return isBasic(t, types.IsInteger) }

// IsNumber reports whether t is an integer or floating-point type.
func IsNumber(t types.Type) bool { return isBasic(t, types.IsInteger|types.IsFloat) }

// IsCount reports whether t is an integer type other than time.Duration.
func IsCount(t types.Type) bool { return IsInteger(t) && !IsDuration(t) }

// IsDuration reports whether t is time.Duration.
func IsDuration(t types.Type) bool { return isNamed(t, "time", "Duration") }

// IsTime reports whether t is time.Time.
func IsTime(t types.Type) bool { return isNamed(t, "time", "Time") }

// IsTimerChannel reports whether t is a channel of time.Time.
func IsTimerChannel(t types.Type) bool {
	channel, ok := Underlying(t).(*types.Chan)
	return ok && IsTime(channel.Elem())
}

// IsRequest reports whether t is *http.Request.
func IsRequest(t types.Type) bool {
	pointer, ok := Underlying(t).(*types.Pointer)
	return ok && isNamed(pointer.Elem(), "net/http", "Request")
}

// IsContext reports whether t is context.Context, or an interface that embeds it.
func IsContext(t types.Type) bool {
	if iface, ok := Underlying(t).(*types.Interface); ok {
		for method := range iface.Methods() {
			if method.Name() == "Done" && method.Pkg().Path() == "context" {
				return true
			}
		}
	}
	return false
}

// IsReceive reports whether e is <-x.
func IsReceive(e ast.Expr) bool {
	unary, ok := ast.Unparen(e).(*ast.UnaryExpr)
	return ok && unary.Op == token.ARROW
}

// Underlying is t.Underlying(), and nil for nil.
func Underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	return t.Underlying()
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := Underlying(t).(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	return named.Obj().Name() == name && named.Obj().Pkg().Path() == path
}
