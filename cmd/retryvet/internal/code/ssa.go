package code

// This file has questions about the shapes that go/ssa gives to Go's statements.

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// onlyValue returns what a local variable is declared with, if nothing else is ever assigned to it.
func onlyValue(variable ssa.Value) ssa.Value {
	alloc, ok := variable.(*ssa.Alloc)
	if !ok {
		return nil
	}
	if all := assignments(alloc); len(all) == 1 {
		if store, ok := all[0].(*ssa.Store); ok && store.Addr == alloc && store.Block() == alloc.Block() && !isReadBefore(store) {
			return store.Val
		}
	}
	return nil
}

func isReadBefore(store *ssa.Store) bool {
	block := store.Block().Instrs
	return slices.ContainsFunc(*store.Addr.Referrers(), func(user ssa.Instruction) bool {
		_, isClosure := user.(*ssa.MakeClosure)
		return !isClosure && user.Block() == store.Block() && slices.Index(block, user) < slices.Index(block, ssa.Instruction(store))
	})
}

// assignments returns the instructions that may write to an address or its fields, those in literals too.
func assignments(address ssa.Value) []ssa.Instruction {
	var found []ssa.Instruction
	for _, user := range *address.Referrers() {
		switch user := user.(type) {
		case *ssa.UnOp:
		case *ssa.FieldAddr:
			found = append(found, assignments(user)...)
		case *ssa.MakeClosure:
			for i, captured := range user.Fn.(*ssa.Function).FreeVars {
				if user.Bindings[i] == address {
					found = append(found, assignments(captured)...)
				}
			}
		default:
			found = append(found, user)
		}
	}
	return found
}

// binding returns the variable that a literal has captured.
func binding(captured *ssa.FreeVar) ssa.Value {
	literal := captured.Parent()
	for _, user := range *literal.Referrers() {
		if closure, ok := user.(*ssa.MakeClosure); ok {
			return closure.Bindings[slices.Index(literal.FreeVars, captured)]
		}
	}
	return nil
}

// callsItself recognises the inner call of `var again func(); again = func() { again() }`.
func callsItself(call ssa.CallInstruction) bool {
	load, ok := call.Common().Value.(*ssa.UnOp)
	if !ok {
		return false
	}
	captured, ok := load.X.(*ssa.FreeVar)
	if !ok || binding(captured) == nil {
		return false
	}
	if all := assignments(binding(captured)); len(all) == 1 {
		if store, ok := all[0].(*ssa.Store); ok {
			closure, ok := store.Val.(*ssa.MakeClosure)
			return ok && closure.Fn == call.Parent()
		}
	}
	return false
}

// loopVariable returns the first copy of a for statement's variable, if v is a later one or their φ-node.
// Since Go 1.22 each round has a copy of its own, but for counting they are one variable.
func loopVariable(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.Phi:
		first, ok := v.Edges[0].(*ssa.Alloc)
		next, isCopy := v.Edges[len(v.Edges)-1].(*ssa.Alloc)
		if ok && isCopy && first != next && first.Pos().IsValid() && first.Pos() == next.Pos() {
			return first
		}
	case *ssa.Alloc:
		for _, user := range *v.Referrers() {
			if phi, ok := user.(*ssa.Phi); ok && phi.Edges[0] != v {
				return loopVariable(phi)
			}
		}
	}
	return nil
}

// packsArguments reports whether v only serves to put variadic arguments into a slice.
func packsArguments(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.IndexAddr:
		return isVarargs(v.X)
	case *ssa.Slice:
		return isVarargs(v.X)
	}
	return isVarargs(v)
}

// testsIndexOf reports whether block ends in a test of which case a select took.
func testsIndexOf(block *ssa.BasicBlock, stmt *ssa.Select) bool {
	if test := testOf(block); test != nil && test.Op == token.EQL {
		index, ok := test.X.(*ssa.Extract)
		return ok && index.Tuple == stmt && index.Index == 0
	}
	return false
}

func testedIndex(block *ssa.BasicBlock) int { return int(testOf(block).Y.(*ssa.Const).Int64()) }

func testOf(block *ssa.BasicBlock) *ssa.BinOp {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		test, _ := branch.Cond.(*ssa.BinOp)
		return test
	}
	return nil
}

// repeatedBlocks returns the blocks that are in a loop: those on a way from a block back to one that dominates it.
func repeatedBlocks(fn *ssa.Function) map[*ssa.BasicBlock]bool {
	repeated := map[*ssa.BasicBlock]bool{}
	for _, head := range fn.DomPreorder() {
		var mark func(*ssa.BasicBlock)
		mark = func(block *ssa.BasicBlock) {
			if !repeated[block] && head.Dominates(block) {
				repeated[block] = true
				for _, previous := range block.Preds {
					mark(previous)
				}
			}
		}
		for _, last := range head.Preds {
			mark(last)
		}
	}
	return repeated
}
