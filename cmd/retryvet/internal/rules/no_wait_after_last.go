package rules

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// noWaitAfterLast finds a wait after which the loop only finds that its attempts are used up.
func noWaitAfterLast(s subject) (ast.Node, string) {
	limits := s.Limits
	if s.rangesOverFiniteFunc() {
		stmt := s.Stmt.(*ast.RangeStmt)
		limits = []loops.Limit{{Step: s.Head, Direction: 1, Bound: stmt.X}}
	}
	for _, limit := range limits {
		if wait := playLastRounds(s, limit); wait != nil {
			return s.Site(*wait), "the loop waits after its last attempt, only to give up; skip that wait"
		}
	}
	return nil, ""
}

func (s subject) rangesOverFiniteFunc() bool {
	if s.Iterator != nil {
		return len(s.Iterator.Limits) > 0
	}
	stmt, ok := s.Stmt.(*ast.RangeStmt)
	return ok && slices.Contains([]string{"slices.Values", "slices.All"}, s.Src.CalleeName(stmt.X))
}

// isWasted reports whether w is sure to let time pass for nothing if no attempt follows it.
func (r *lastRounds) isWasted(w loops.Wait) bool {
	return !r.mayBringResult(w) && !r.helperMaySkip(w) && !r.mayEndInZero(w)
}

// mayBringResult recognises a select whose timer is the attempt's timeout.
func (s subject) mayBringResult(w loops.Wait) bool {
	stmt, ok := w.Node.(*ast.SelectStmt)
	if !ok {
		return false
	}
	return slices.ContainsFunc(source.Cases(stmt), func(clause *ast.CommClause) bool {
		channel := source.Channel(clause)
		if source.IsTimerChannel(s.Src.TypeOf(channel)) || s.Src.DoneOf(channel, w.Frame) != nil {
			return false
		}
		return !source.Is[*ast.ExprStmt](clause.Comm) || !s.isStopSignal(clause, w)
	})
}

// isStopSignal reports whether a case gives up, as opposed to hearing that all is well.
func (s subject) isStopSignal(clause *ast.CommClause, w loops.Wait) bool {
	isField := s.Src.Mentions(clause.Comm, (*types.Var).IsField)
	if w.Step.Kind != flow.Select {
		return isField
	}
	for _, step := range s.CasesOf(w.Step) {
		if step.Node == clause && !s.Has(step) {
			ending := s.EndingFrom(step.Next[0], s.NoFacts())
			return !ending.Succeeds && (isField || !ending.IsSilent)
		}
	}
	return false
}

// helperMaySkip reports whether a helper decides by some count or flag whether to wait at all.
func (s subject) helperMaySkip(w loops.Wait) bool {
	isCountOrFlag := func(e ast.Expr) bool {
		t := s.Src.TypeOf(e)
		isOpaque := s.Src.Var(e) != nil || source.Is[*ast.CallExpr](e)
		isAboutError := s.Src.Mentions(e, source.IsErrorVar)
		hasSuchType := source.IsCount(t) || source.IsBool(t)
		return hasSuchType && isOpaque && !isAboutError
	}
	return slices.ContainsFunc(s.Helpers(w), func(helper *source.Frame) bool {
		return source.Contains(helper.Body, func(stmt ast.Stmt) bool {
			switch stmt := stmt.(type) {
			case *ast.IfStmt:
				return s.mayAvoidWait(stmt) && source.Contains(stmt.Cond, isCountOrFlag)
			case *ast.SwitchStmt:
				return s.mayAvoidWait(stmt)
			}
			return false
		})
	})
}

// mayAvoidWait reports whether a branching statement can make a difference to whether the loop waits.
func (s subject) mayAvoidWait(branch ast.Stmt) bool {
	return source.Contains(branch, func(n ast.Node) bool {
		if source.Is[*ast.ReturnStmt](n) || source.Is[*ast.BranchStmt](n) || s.leadsToWait(n) {
			return true
		}
		return slices.ContainsFunc(s.Src.WritesBy(n), func(w source.Write) bool {
			return source.IsBool(w.Var.Type()) || s.isZero(w.Value)
		})
	})
}

func (s subject) leadsToWait(n ast.Node) bool {
	return slices.ContainsFunc(s.Waits, func(w loops.Wait) bool {
		isCalledHere := func(helper *source.Frame) bool { return helper.Call == n }
		return w.Node == n || slices.ContainsFunc(s.Helpers(w), isCalledHere)
	})
}
