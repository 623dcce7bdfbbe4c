package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

// Inputs returns the code that may have a part in computing the number e: e itself, the writes
// to its variables, the bodies of the helpers that it calls, and so on from those.
func (p *Package) Inputs(e ast.Expr, frame *Frame) []ast.Node {
	inputs := []ast.Node{e}
	seen := map[ast.Node]bool{e: true}
	add := func(n ast.Node) {
		if !seen[n] {
			seen[n] = true
			inputs = append(inputs, n)
		}
	}
	for i := 0; i < len(inputs); i++ {
		for v := range p.Vars(inputs[i]) {
			if !IsNumber(v.Type()) && !isListOfNumbers(v.Type()) {
				continue
			}
			if arg, _ := frame.Argument(v); arg != nil {
				add(arg)
			}
			for _, w := range p.writes[v] {
				for _, n := range p.codeOf(w) {
					add(n)
				}
			}
		}
		for _, call := range All[*ast.CallExpr](inputs[i]) {
			if helper := p.Enter(call, nil); helper != nil && ReturnsNumber(helper.Signature) {
				add(helper.Body)
			}
		}
	}
	return inputs
}

// codeOf returns the code that decides the value of a write.
func (p *Package) codeOf(w Write) []ast.Node {
	if loop, ok := w.At.(*ast.RangeStmt); ok {
		if iterator, _, ok := p.Iterator(loop.X); ok {
			return []ast.Node{loop.X, iterator.Body}
		}
		return []ast.Node{loop.X}
	}
	if call, ok := p.Parent(w.At).(*ast.CallExpr); ok && w.Op == token.AND {
		if helper := p.Enter(call, nil); helper != nil {
			return []ast.Node{helper.Body}
		}
	}
	return []ast.Node{w.At}
}

// ReturnsNumber reports whether any result of a function is a number.
func ReturnsNumber(signature *types.Signature) bool {
	for result := range signature.Results().Variables() {
		if IsNumber(result.Type()) {
			return true
		}
	}
	return false
}

func isListOfNumbers(t types.Type) bool {
	switch list := t.Underlying().(type) {
	case *types.Slice:
		return IsNumber(list.Elem())
	case *types.Array:
		return IsNumber(list.Elem())
	}
	return false
}
