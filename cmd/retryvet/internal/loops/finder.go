package loops

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Finder finds the loops of one package.
type Finder struct {
	src         *source.Package
	waitHelpers source.Memo[ast.Node, bool]
}

// NewFinder returns a Finder for the files of src.
func NewFinder(src *source.Package) *Finder { return &Finder{src: src} }

// Find returns the retry and polling loops in file, in source order.
func (f *Finder) Find(file *ast.File) []*Loop {
	var found []*Loop
	for n := range ast.Preorder(file) {
		if fn, ok := f.src.FuncOf(n); ok && f.mayLoopAndWait(fn) {
			for _, l := range f.loopsOf(fn, nil) {
				if l.findIterator(); l.retries() {
					found = append(found, l)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b *Loop) int { return cmp.Compare(a.Stmt.Pos(), b.Stmt.Pos()) })
	return found
}

// mayLoopAndWait spares most functions the cost of a graph.
func (f *Finder) mayLoopAndWait(fn source.Func) bool {
	return source.Contains(fn.Body, func(stmt ast.Stmt) bool {
		switch stmt := stmt.(type) {
		case *ast.ForStmt:
			return len(f.waitsIn(stmt, nil)) > 0
		case *ast.RangeStmt:
			return rangesOverFunc(f.src, stmt) || len(f.waitsIn(stmt, nil)) > 0
		case *ast.LabeledStmt:
			return lastGoto(f.src, fn, stmt).IsValid()
		}
		return false
	})
}

// loopsOf returns every loop of fn, whatever it is for.
func (f *Finder) loopsOf(fn source.Func, frame *source.Frame) []*Loop {
	graph := flow.Build(f.src, fn)
	var all []*Loop
	for stmt, head := range graph.Heads {
		l := &Loop{Graph: graph, Stmt: stmt, End: stmt.End(), Head: head, Frame: frame, finder: f}
		if label, ok := stmt.(*ast.LabeledStmt); ok {
			l.End = lastGoto(f.src, fn, label)
		}
		if l.findRound(); len(l.Round) > 0 {
			all = append(all, l)
		}
	}
	slices.SortFunc(all, func(a, b *Loop) int { return cmp.Compare(a.Stmt.Pos(), b.Stmt.Pos()) })
	for _, l := range all {
		for _, other := range all {
			if other != l && l.Spans(other.Stmt.Pos()) {
				l.inner = append(l.inner, other)
			}
		}
		l.findWaits()
		l.findResults()
		l.findLimits()
	}
	return all
}

// lastGoto returns the end of the last goto that leads back to label, or NoPos.
func lastGoto(src *source.Package, fn source.Func, label *ast.LabeledStmt) token.Pos {
	end := token.NoPos
	for _, jump := range source.All[*ast.BranchStmt](fn.Body) {
		leadsBack := jump.Tok == token.GOTO && jump.Pos() > label.Pos()
		if leadsBack && src.Uses[jump.Label] == src.Defs[label.Label] {
			end = jump.End()
		}
	}
	return end
}

func rangesOverFunc(src *source.Package, stmt *ast.RangeStmt) bool {
	_, ok := source.Underlying(src.TypeOf(stmt.X)).(*types.Signature)
	return ok
}

// findIterator looks for the loop behind `range f`, which may hold the wait and the limit.
func (l *Loop) findIterator() {
	stmt, ok := l.Stmt.(*ast.RangeStmt)
	if !ok || !rangesOverFunc(l.Src, stmt) {
		return
	}
	fn, frame, ok := l.Src.Iterator(stmt.X)
	if !ok {
		return
	}
	for _, candidate := range l.finder.loopsOf(fn, frame) {
		for _, step := range candidate.Round {
			if candidate.Owns(step) && source.Contains(step.Code(), l.Src.IsYield) {
				l.Iterator = candidate
			}
		}
	}
}
