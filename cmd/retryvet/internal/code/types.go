package code

import "go/types"

// Type is as much of a Go type as the rules need.
type Type struct {
	Kind Kind
	// Bits and IsUnsigned say where an integer wraps. Bits is 0 for 64 bits, which int and uint are taken to have.
	Bits       uint8
	IsUnsigned bool
}

// Kind sorts types by the part that their values play in a retry.
type Kind uint8

// The kinds.
const (
	Other Kind = iota
	Bool
	Int
	Float
	String
	Duration
	Time
	Error
	Context
	Function
	Timer    // a channel of times
	Slice    // but not of bytes
	Struct   // by value
	Request  // *http.Request
	Response // *http.Response
	Reader   // anything with a Read method
)

// IsNumber is true of integers, floats and durations.
func (k Kind) IsNumber() bool { return k == Int || k == Float || k == Duration }

var namedKinds = map[[2]string]Kind{
	{"time", "Duration"}: Duration, {"time", "Time"}: Time,
	{"net/http", "*Request"}: Request, {"net/http", "*Response"}: Response,
}

// KindOf returns the kind of t, which may be nil.
func KindOf(t types.Type) Kind {
	if t == nil {
		return Other
	}
	if kind, ok := namedKinds[nameOf(t)]; ok {
		return kind
	}
	switch under := t.Underlying().(type) {
	case *types.Basic:
		return basicKind(under.Info())
	case *types.Signature:
		return Function
	case *types.Struct:
		return Struct
	case *types.Chan:
		if KindOf(under.Elem()) == Time {
			return Timer
		}
	case *types.Slice:
		if !types.Identical(under.Elem(), types.Typ[types.Byte]) {
			return Slice
		}
	case *types.Interface, *types.Pointer:
		return kindByMethods(t)
	}
	return Other
}

func nameOf(t types.Type) [2]string {
	star := ""
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, star = pointer.Elem(), "*"
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return [2]string{named.Obj().Pkg().Path(), star + named.Obj().Name()}
	}
	return [2]string{}
}

func basicKind(info types.BasicInfo) Kind {
	switch {
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsInteger != 0:
		return Int
	case info&types.IsFloat != 0:
		return Float
	case info&types.IsString != 0:
		return String
	}
	return Other
}

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

func kindByMethods(t types.Type) Kind {
	method := func(name string) string {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		if fn, ok := found.(*types.Func); ok {
			return fn.FullName()
		}
		return ""
	}
	switch {
	case types.Implements(t, errorInterface):
		return Error
	case types.IsInterface(t) && method("Done") == "(context.Context).Done":
		return Context
	case method("Read") != "":
		return Reader
	}
	return Other
}

var narrowIntegers = map[types.BasicKind]uint8{
	types.Int8: 8, types.Uint8: 8, types.Int16: 16, types.Uint16: 16, types.Int32: 32, types.Uint32: 32,
}

func (p *Package) typeOf(t types.Type) Type {
	found, ok := p.types[t]
	if !ok {
		found.Kind = KindOf(t)
		if basic, ok := t.Underlying().(*types.Basic); ok {
			found.Bits, found.IsUnsigned = narrowIntegers[basic.Kind()], basic.Info()&types.IsUnsigned != 0
		}
		p.types[t] = found
	}
	return found
}

func (p *Package) kindsOf(tuple *types.Tuple) []Kind {
	var kinds []Kind
	for v := range tuple.Variables() {
		kinds = append(kinds, p.typeOf(v.Type()).Kind)
	}
	return kinds
}
