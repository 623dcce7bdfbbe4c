package code

// This file turns one function's SSA instructions into steps, nearly one for one.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

type lowering struct {
	*Package
	out *Func
	// stepOf gives the step for each value, variableOf the Local for each φ-node, and startOf the Join for each block.
	stepOf     map[ssa.Value]int
	variableOf map[*ssa.Phi]int
	startOf    []int
	// last is the step that the next one follows.
	last       int
	isRepeated bool
}

func (p *Package) lower(fn *ssa.Function) {
	l := &lowering{Package: p, out: p.funcs[fn], stepOf: map[ssa.Value]int{}, variableOf: map[*ssa.Phi]int{}}
	repeated := repeatedBlocks(fn)
	for _, block := range fn.Blocks {
		l.startOf = append(l.startOf, l.add(Step{Op: Join, Name: block.Comment, IsRepeated: repeated[block]}))
	}
	for i, param := range fn.Params {
		step := Step{Op: Param, Index: i, Name: param.Name()}
		if object := fn.Object(); object != nil && !object.Exported() {
			step.Setting = p.settings[param.Object()]
		}
		l.define(param, step)
		l.out.Params = append(l.out.Params, l.typeOf(param.Type()).Kind)
	}
	for i, captured := range fn.FreeVars {
		l.stepOf[captured] = l.add(Step{Op: Captured, Index: i, Name: captured.Name(), Setting: l.capturedSetting(captured)})
		if len(assignments(captured)) > 0 {
			l.out.Assigns = append(l.out.Assigns, i)
		}
	}
	for _, block := range fn.DomPreorder() {
		if l.isRepeated = repeated[block]; block.Index > 0 {
			l.last = l.startOf[block.Index]
		}
		for _, instr := range block.Instrs {
			l.instruction(instr)
		}
	}
}

// add makes a step that no other leads to.
func (l *lowering) add(step Step) int {
	l.out.Steps = append(l.out.Steps, step)
	return len(l.out.Steps) - 1
}

// emit makes a step that follows the last one.
func (l *lowering) emit(step Step) int {
	step.IsRepeated = l.isRepeated
	l.goTo(l.add(step))
	return l.last
}

// define makes the step for v follow the last one.
func (l *lowering) define(v ssa.Value, step Step) {
	step.Type, step.IsRepeated = l.typeOf(v.Type()), l.isRepeated
	if _, isPhi := v.(*ssa.Phi); !isPhi {
		step.Pos = v.Pos()
	}
	id := l.id(v)
	l.out.Steps[id] = step
	l.goTo(id)
}

// unreachable is the last step after one that nothing follows.
const unreachable = -1

func (l *lowering) goTo(next int) {
	if l.last != unreachable {
		l.out.Steps[l.last].To = append(l.out.Steps[l.last].To, next)
	}
	l.last = next
}

// id returns the step for v. That of an instruction is empty until define fills it in.
func (l *lowering) id(v ssa.Value) int {
	if first := loopVariable(v); first != nil {
		v = first
	}
	id, ok := l.stepOf[v]
	if ok {
		return id
	}
	step := Step{Type: l.typeOf(v.Type())}
	switch v := v.(type) {
	case *ssa.Const:
		step.Op, step.Number = Const, l.numberOf(v)
	case *ssa.Global:
		step.Op, step.Name, step.FullName, step.Setting = Global, v.Name(), v.String(), l.settingOf(v.Object())
	case *ssa.Function:
		step.Op, step.Name, step.FullName, step.Func = Closure, v.Name(), v.String(), l.funcOf(v)
	}
	l.stepOf[v] = l.add(step)
	return l.stepOf[v]
}

func (l *lowering) ids(values ...ssa.Value) []int {
	ids := make([]int, len(values))
	for i, v := range values {
		ids[i] = l.id(v)
	}
	return ids
}

func (l *lowering) instruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Jump:
		l.edge(instr.Block(), 0)
	case *ssa.If:
		branch := l.emit(Step{Op: Branch, In: l.ids(instr.Cond)})
		for way := range 2 {
			l.last = branch
			l.emit(Step{Op: Choice, In: []int{branch}, Index: way})
			l.edge(instr.Block(), way)
		}
	case *ssa.Select:
		l.selectStmt(instr)
	case *ssa.Return:
		l.emit(Step{Op: Return, In: l.ids(instr.Results...), Pos: instr.Pos()})
	case *ssa.Panic:
		l.emit(Step{Op: Panic, In: l.ids(instr.X), Pos: instr.Pos()})
	case *ssa.Store:
		if variadicCall(instr) == nil {
			l.emit(Step{Op: Store, In: l.ids(instr.Addr, instr.Val), Pos: instr.Pos()})
		}
	case *ssa.MapUpdate:
		l.emit(Step{In: l.ids(instr.Map, instr.Key, instr.Value), Pos: instr.Pos()})
	case *ssa.Send:
		l.emit(Step{Op: Send, In: l.ids(instr.Chan, instr.X), Pos: instr.Pos()})
	case *ssa.Go:
		l.emit(l.call(Go, instr))
	case *ssa.Defer:
		l.emit(l.call(Defer, instr))
	case *ssa.Call:
		step := l.call(Call, instr)
		if l.define(instr, step); isFatal(&step) {
			l.emit(Step{Op: Panic})
			l.last = unreachable
		}
	case ssa.Value:
		if loopVariable(instr) == nil && !packsArguments(instr) {
			l.define(instr, l.value(instr))
		}
	}
}

func (l *lowering) value(v ssa.Value) Step {
	switch v := v.(type) {
	case *ssa.Phi:
		return Step{Op: Load, In: []int{l.variable(v)}}
	case *ssa.Alloc:
		return l.alloc(v)
	case *ssa.FieldAddr:
		return l.field(v.X, variableAt(v))
	case *ssa.Field:
		return Step{Op: Load, In: []int{l.emit(l.field(v.X, fieldOf(v.X.Type(), v.Field)))}}
	case *ssa.UnOp:
		op := map[token.Token]Op{token.MUL: Load, token.ARROW: Receive, token.NOT: Unary, token.SUB: Unary}[v.Op]
		return Step{Op: op, Token: v.Op, In: l.ids(v.X)}
	case *ssa.BinOp:
		return Step{Op: Binary, Token: v.Op, In: l.ids(v.X, v.Y)}
	case *ssa.Extract:
		return Step{Op: Extract, Index: v.Index, In: l.ids(v.Tuple)}
	case *ssa.MakeClosure:
		fn := v.Fn.(*ssa.Function)
		call := CallInfo{Func: l.funcOf(fn), IsMethod: fn.Object() != nil}
		return Step{Op: Closure, Name: fn.Name(), In: l.ids(v.Bindings...), CallInfo: call}
	case *ssa.Slice:
		if v.Low == nil && v.High == nil {
			return Step{Op: Convert, In: l.ids(v.X)}
		}
	}
	step := Step{}
	switch v.(type) {
	case *ssa.Convert, *ssa.MultiConvert, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		step.Op = Convert
	case *ssa.TypeAssert:
		step.Op = Assert
	case *ssa.Index, *ssa.IndexAddr:
		step.Op = Element
	case *ssa.Lookup:
		step.Op, step.Token = Element, token.MAP
	case *ssa.MakeSlice, *ssa.MakeChan:
		step.Name = "make"
	}
	for _, operand := range v.(ssa.Instruction).Operands(nil) {
		if *operand != nil {
			step.In = append(step.In, l.id(*operand))
		}
	}
	return step
}

func (l *lowering) field(of ssa.Value, field types.Object) Step {
	step := Step{Op: Field, In: l.ids(of), Setting: l.settingOf(field)}
	if field != nil {
		step.Name = field.Name()
	}
	return step
}

func (l *lowering) alloc(v *ssa.Alloc) Step {
	if array, ok := v.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array); ok {
		return Step{Op: List, Index: int(array.Len()), In: l.ids(elements(v)...)}
	}
	step := Step{Op: Local, Name: v.Comment}
	if value := onlyValue(v); value != nil {
		step.In = l.ids(value)
	}
	return step
}

// variable returns the Local that stands for a φ-node.
func (l *lowering) variable(phi *ssa.Phi) int {
	if _, ok := l.variableOf[phi]; !ok {
		l.variableOf[phi] = l.add(Step{Op: Local, Name: phi.Comment})
	}
	return l.variableOf[phi]
}

// edge goes on to a successor of from, and sets that block's φ-nodes on the way.
func (l *lowering) edge(from *ssa.BasicBlock, successor int) {
	to := from.Succs[successor]
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && loopVariable(phi) == nil {
			l.emit(Step{Op: Store, In: []int{l.variable(phi), l.id(phi.Edges[slices.Index(to.Preds, from)])}})
		}
	}
	l.goTo(l.startOf[to.Index])
}

// selectStmt gives the select a way to each case. In go/ssa it returns an index, which a chain of ifs then tests.
func (l *lowering) selectStmt(instr *ssa.Select) {
	step := Step{Op: Select}
	for _, state := range instr.States {
		step.In = append(step.In, l.id(state.Chan))
	}
	l.define(instr, step)
	self, rest := l.last, l.add(Step{Op: Join})
	for way := range len(instr.States) + 1 {
		choice := Step{Op: Choice, In: []int{self}, Index: way}
		if way < len(instr.States) {
			choice.Pos, choice.IsSend = instr.States[way].Pos, instr.States[way].Dir == types.SendOnly
		} else if instr.Blocking {
			break
		}
		l.last = self
		l.emit(choice)
		block := instr.Block()
		if !testsIndexOf(block, instr) {
			l.goTo(rest) // Every case is empty.
			continue
		}
		for testedIndex(block) < way && block.Succs[1] != instr.Block() && testsIndexOf(block.Succs[1], instr) {
			block = block.Succs[1]
		}
		if testedIndex(block) == way {
			l.edge(block, 0)
		} else {
			l.edge(block, 1)
		}
	}
	l.last = rest
}

// nameOf returns the name by which a function value is called.
func (l *lowering) nameOf(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.UnOp:
		return l.out.Steps[l.id(v.X)].Name
	case *ssa.Parameter, *ssa.Builtin:
		return v.Name()
	}
	return ""
}

// capturedSetting lets a literal know that `tries := 3` outside it is a constant.
func (l *lowering) capturedSetting(captured *ssa.FreeVar) Setting {
	if value, ok := onlyValue(binding(captured)).(*ssa.Const); ok {
		return Setting{IsFixed: true, Most: l.numberOf(value)}
	}
	return Setting{}
}
