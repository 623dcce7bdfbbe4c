package code

// This file reads what a package gives to its own parameters, fields and globals. A limit that is
// only ever 3 is as good as a constant, while one that comes from outside may be anything.

import (
	"go/constant"
	"go/types"
	"hash/crc32"
	"regexp"

	"golang.org/x/tools/go/ssa"
)

// guardingTag matches the tags by which libraries give a field a default, or check it.
var guardingTag = regexp.MustCompile(`(?i)default|validate|required|\bmin`)

func (p *Package) readSettings(funcs []*ssa.Function) {
	for _, typed := range p.pass.TypesInfo.Types {
		if fields, ok := typed.Type.(*types.Struct); ok {
			for i := range fields.NumFields() {
				if fields.Tag(i) != "" && guardingTag.MatchString(fields.Tag(i)) {
					p.Guarded[fields.Field(i)] = true
				}
			}
		}
	}
	for _, fn := range funcs {
		if IsTest(p.pass.Fset, fn.Pos()) {
			continue // What tests pass to a function must not change the verdict on it.
		}
		repeated := repeatedBlocks(fn)
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				p.noteGiven(instr)
				// A field that is compared away from any loop is being validated.
				if comparison, ok := instr.(*ssa.BinOp); ok && len(repeated) == 0 {
					p.noteChecked(comparison)
				}
			}
		}
	}
	p.forward()
}

func (p *Package) noteChecked(comparison *ssa.BinOp) {
	load, isLoad := comparison.X.(*ssa.UnOp)
	if _, isConstant := comparison.Y.(*ssa.Const); isLoad && isConstant && p.typeOf(comparison.Type()).Kind == Bool {
		if field, ok := variableAt(load.X).(*types.Var); ok && field.IsField() && field.Exported() {
			p.Guarded[field] = true
		}
	}
}

// noteGiven records the values that instr stores or passes. An address or a function
// that is used in any other way can be given anything.
func (p *Package) noteGiven(instr ssa.Instruction) {
	var plainUse ssa.Value
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return
	case *ssa.Store:
		plainUse = instr.Addr
		p.give(variableAt(instr.Addr), instr.Val)
	case ssa.CallInstruction:
		if callee, ok := instr.Common().Value.(*ssa.Function); ok && len(callee.Params) == len(instr.Common().Args) {
			plainUse = callee
			for i, param := range callee.Params {
				p.give(param.Object(), instr.Common().Args[i])
			}
		}
	}
	var buffer [8]*ssa.Value
	for _, operand := range instr.Operands(buffer[:0]) {
		if fn, ok := (*operand).(*ssa.Function); ok && fn != plainUse {
			for _, param := range fn.Params {
				p.give(param.Object(), nil)
			}
		} else if *operand != plainUse {
			p.give(variableAt(*operand), nil)
		}
	}
}

func (p *Package) give(to types.Object, value ssa.Value) {
	v, ok := to.(*types.Var)
	if !ok || !p.typeOf(v.Type()).Kind.IsNumber() {
		return
	}
	if v.IsField() && v.Exported() {
		p.Guarded[v] = true
	}
	switch value := value.(type) {
	case *ssa.Const:
		p.widen(v, Setting{IsFixed: true, Most: p.numberOf(value)})
	case *ssa.Parameter:
		if f := value.Parent(); f.Object() != nil && !f.Object().Exported() && v.Kind() == types.ParamVar {
			p.forwarded = append(p.forwarded, [2]types.Object{value.Object(), v})
			return
		}
		p.widen(v, Setting{})
	default:
		p.widen(v, Setting{})
	}
}

// widen lets v's setting cover one more value, and reports whether that has changed it.
func (p *Package) widen(v types.Object, given Setting) bool {
	old, wasGiven := p.settings[v]
	if wasGiven && (!old.IsFixed || given.IsFixed && given.Most.Int <= old.Most.Int && given.Most.Float <= old.Most.Float) {
		return false
	}
	p.settings[v] = given
	return true
}

// forward gives each parameter what the wrappers that pass their own on to it are given.
func (p *Package) forward() {
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for _, pair := range p.forwarded {
			if given, ok := p.settings[pair[0]]; ok && p.widen(pair[1], given) {
				hasChanged = true
			}
		}
	}
}

func (p *Package) settingOf(object types.Object) Setting {
	v, ok := object.(*types.Var)
	switch {
	case !ok:
		return Setting{}
	case v.Exported():
		isCount := v.IsField() && p.typeOf(v.Type()).Kind == Int
		return Setting{MayBeUnset: isCount && !p.Guarded[v] && !p.imports.IsGuarded(v)}
	}
	return p.settings[v]
}

// variableAt returns the field or global that address points to, or nil.
func variableAt(address ssa.Value) types.Object {
	switch address := address.(type) {
	case *ssa.Global:
		return address.Object()
	case *ssa.FieldAddr:
		if pointer, ok := address.X.Type().Underlying().(*types.Pointer); ok {
			return fieldOf(pointer.Elem(), address.Field)
		}
	}
	return nil
}

func fieldOf(t types.Type, index int) types.Object {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return fields.Field(index).Origin()
	}
	return nil
}

func (p *Package) numberOf(c *ssa.Const) Number {
	switch {
	case c.Value == nil:
		return Number{}
	case c.Value.Kind() == constant.String:
		text := constant.StringVal(c.Value)
		return Number{Int: int64(len(text)), Checksum: crc32.ChecksumIEEE([]byte(text))}
	case c.Value.Kind() == constant.Bool && constant.BoolVal(c.Value):
		return Number{Int: 1}
	case c.Value.Kind() == constant.Bool || c.Value.Kind() == constant.Complex:
		return Number{}
	case p.typeOf(c.Type()).Kind == Float || c.Value.Kind() == constant.Float:
		return Number{Float: c.Float64(), IsFloat: true}
	case p.typeOf(c.Type()).IsUnsigned:
		return Number{Int: int64(c.Uint64())}
	}
	return Number{Int: c.Int64()}
}
