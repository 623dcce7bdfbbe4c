// Package loops finds the retry and polling loops of a package, and says of each
// where it tries, where it waits and what limits it. It does not judge them.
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

// Loop is a for statement, a range statement, or a label with a goto back to it.
type Loop struct {
	*flow.Graph
	Stmt ast.Stmt
	// End is where the statement ends, or the last goto.
	End token.Pos
	// Head is the step at which each round starts.
	Head *flow.Step
	// Round has the steps from which another round can follow, in source order.
	Round  []*flow.Step
	Waits  []Wait
	Limits []Limit
	// Iterator is the loop that calls yield, if this one ranges over a function of the package.
	Iterator *Loop
	// Frame is set in an Iterator: it is the call that made the function.
	Frame *source.Frame

	finder  *Finder
	inRound map[*flow.Step]bool
	inner   []*Loop
	results map[*types.Var]evidence

	tries, triesAgain source.Memo[*flow.Step, bool]
	evidence          source.Memo[*flow.Step, evidence]
}

// findRound collects the steps that lead back to the head without leaving the loop's text.
func (l *Loop) findRound() {
	previous := map[*flow.Step][]*flow.Step{}
	for queue := []*flow.Step{l.Head}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].Next {
			if !l.Spans(next.Pos) {
				continue
			}
			if previous[next] == nil && next != l.Head {
				queue = append(queue, next)
			}
			previous[next] = append(previous[next], queue[0])
		}
	}
	l.inRound = map[*flow.Step]bool{}
	for queue := slices.Clone(previous[l.Head]); len(queue) > 0; queue = queue[1:] {
		if step := queue[0]; !l.inRound[step] {
			l.inRound[step] = true
			l.Round = append(l.Round, step)
			queue = append(queue, previous[step]...)
		}
	}
	slices.SortStableFunc(l.Round, func(a, b *flow.Step) int { return cmp.Compare(a.Pos, b.Pos) })
}

// Spans reports whether pos is in the loop's text.
func (l *Loop) Spans(pos token.Pos) bool { return l.Stmt.Pos() <= pos && pos < l.End }

// Has reports whether step is in [Loop.Round]. A path that comes to any other step has left the loop.
func (l *Loop) Has(step *flow.Step) bool { return l.inRound[step] }

// Owns reports whether step repeats with this loop, and not with one inside it.
func (l *Loop) Owns(step *flow.Step) bool {
	return l.Has(step) && !slices.ContainsFunc(l.inner, func(inner *Loop) bool { return inner.Has(step) })
}

// RoundWrites returns the writes that the loop can repeat.
func (l *Loop) RoundWrites() []source.Write {
	var writes []source.Write
	for _, step := range l.Round {
		writes = append(writes, l.Writes(step)...)
	}
	return writes
}

// Changes reports whether the loop writes to v on the way to another round.
func (l *Loop) Changes(v *types.Var) bool {
	return slices.ContainsFunc(l.RoundWrites(), func(w source.Write) bool { return w.Var == v })
}

// WritesBefore returns the writes to v that come before the first round.
func (l *Loop) WritesBefore(v *types.Var) []source.Write {
	var before []source.Write
	for _, w := range l.Src.Writes(v) {
		header, isFor := l.Stmt.(*ast.ForStmt)
		isInit := isFor && header.Init == w.At
		if isInit || w.At.Pos() < l.Stmt.Pos() && source.Within(w.At.Pos(), l.Node) {
			before = append(before, w)
		}
	}
	return before
}

// FirstFacts returns what is plain at the start of the first round, such as `done := false`.
func (l *Loop) FirstFacts() flow.Facts {
	facts := l.NoFacts()
	for v := range l.Src.Vars(l.Body) {
		before := l.WritesBefore(v)
		isLocalFlag := v.Kind() == types.LocalVar && source.IsBool(v.Type())
		if !isLocalFlag || len(before) != 1 {
			continue
		}
		switch w := before[0]; w.Op {
		case token.VAR:
			facts = facts.With(v, flow.No)
		case token.ASSIGN:
			facts = facts.With(v, l.NoFacts().Value(w.Value))
		}
	}
	return facts
}
