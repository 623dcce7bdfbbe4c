package rules

import (
	"go/ast"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// lostTie finds a select whose timer can win against a context that has ended too.
func (s subject) lostTie() (ast.Node, string) {
	for _, w := range s.Waits {
		stmt, ok := w.Node.(*ast.SelectStmt)
		hasDone := ok && slices.ContainsFunc(source.Cases(stmt), func(clause *ast.CommClause) bool {
			return s.endingContext(clause, w.Frame) != nil
		})
		if !hasDone || s.helperLooksAfter(w) {
			continue
		}
		starts := []*flow.Step{w.Step}
		if w.Step.Kind == flow.Select {
			starts = s.Ticks(w.Step)
		}
		for _, start := range starts {
			if len(s.nextAttempts(start, func(step *flow.Step) bool { return s.looksAtContext(step, start) })) > 0 {
				return s.Site(w), "if the timer is due as the context ends, one more attempt can start; " +
					"check the context's Err after the wait"
			}
		}
	}
	return nil, ""
}

// helperLooksAfter reports whether a helper asks the context again once its timer has fired.
func (s subject) helperLooksAfter(w loops.Wait) bool {
	wait := w.Node
	for _, helper := range slices.Backward(s.Helpers(w)) {
		looks := source.Contains(helper.Body, func(e ast.Expr) bool {
			return e.Pos() > wait.Pos() && s.Src.LooksAtContext(e) && !s.isInDoneCase(e, w)
		})
		if looks {
			return true
		}
		wait = helper.Call
	}
	return false
}

func (s subject) isInDoneCase(e ast.Expr, w loops.Wait) bool {
	return slices.ContainsFunc(source.Cases(w.Node.(*ast.SelectStmt)), func(clause *ast.CommClause) bool {
		return source.Within(e.Pos(), clause) && s.Src.DoneOf(source.Channel(clause), w.Frame) != nil
	})
}
