package loops

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// retries tells a retry or polling loop from a periodic worker or a paced batch.
// The first ends when an attempt works; the others go on because it worked.
func (l *Loop) retries() bool {
	if len(l.Waits) == 0 && (l.Iterator == nil || len(l.Iterator.Waits) == 0) {
		return false
	}
	seen, isComplete := l.walkPaths()
	if !isComplete {
		return false
	}
	var succeeds, givesUp [attemptWorked + 1]bool
	for _, e := range distinctExits(seen.exits) {
		isSettled := succeeds[e.Note] && (e.Note != limitReached || givesUp[e.Note])
		if e.Note == otherReason || isSettled {
			continue
		}
		ending := l.EndingFrom(e.Step, e.Facts)
		passesOnError := e.Note == attemptFailed && !ending.Succeeds
		givesUp[e.Note] = givesUp[e.Note] || ending.Fails
		succeeds[e.Note] = succeeds[e.Note] || ending != Ending{Fails: true} && !passesOnError
	}
	// A worker or a batch that runs out of rounds has not failed.
	isWaitingForSomething := givesUp[limitReached]
	switch {
	case succeeds[attemptWorked]:
		return true
	case succeeds[stateFetched] && (isWaitingForSomething || !l.makesProgress()):
		return true
	case succeeds[stateObserved] && (isWaitingForSomething || l.onlyWatches()):
		return true
	case succeeds[attemptFailed] && isWaitingForSomething && !l.makesProgress():
		return true // It waits for an error, such as "not found" after a deletion.
	}
	return l.followsFailedCall() || l.backsOff(seen)
}

// distinctExits keeps a few exits for each place and reason. A long loop has thousands,
// which differ in facts that seldom matter afterwards.
func distinctExits(exits []exit) []exit {
	const enough = 8
	type kind struct {
		step *flow.Step
		why  reason
	}
	seen := map[kind]int{}
	return slices.DeleteFunc(slices.Clone(exits), func(e exit) bool {
		seen[kind{e.Step, e.Note}]++
		return seen[kind{e.Step, e.Note}] > enough
	})
}

// backsOff recognises a loop that serves for good, and waits only after an error, or ever longer.
func (l *Loop) backsOff(seen paths) bool {
	if source.Is[*ast.RangeStmt](l.Stmt) || len(l.fallibleCalls()) == 0 {
		return false
	}
	if header, ok := l.Stmt.(*ast.ForStmt); ok && header.Cond != nil && header.Post != nil {
		return false // It works through a list.
	}
	return !seen.waitsWithoutFailure || slices.ContainsFunc(l.Waits, l.Grows)
}

// followsFailedCall recognises a loop under `if err != nil` that repeats the call which returned err.
func (l *Loop) followsFailedCall() bool {
	branch, ok := l.Src.Parent(l.Src.Parent(l.Stmt)).(*ast.IfStmt)
	if !ok || !source.Within(l.Stmt.Pos(), branch.Body) {
		return false
	}
	subject, isNegated := l.Question(branch.Cond)
	err := l.Src.Var(subject)
	if isNegated || err == nil || !source.IsErrorVar(err) {
		return false
	}
	before := l.WritesBefore(err)
	if len(before) == 0 {
		return false
	}
	failed, ok := before[len(before)-1].Value.(*ast.CallExpr)
	return ok && slices.ContainsFunc(l.fallibleCalls(), func(call *ast.CallExpr) bool {
		return types.ExprString(call) == types.ExprString(failed)
	})
}

func (l *Loop) fallibleCalls() []*ast.CallExpr {
	var calls []*ast.CallExpr
	for _, step := range l.Round {
		calls = append(calls, l.Operations(step)...)
	}
	return slices.DeleteFunc(calls, func(call *ast.CallExpr) bool { return !l.Src.IsFallible(call) })
}

func (l *Loop) onlyWatches() bool { return !l.makesProgress() && !l.doesOtherWork() }

// doesOtherWork tells `for !stopped() { work(); sleep() }` from `for !ready() { sleep() }`.
func (l *Loop) doesOtherWork() bool {
	return slices.ContainsFunc(l.Round, func(step *flow.Step) bool {
		if source.Is[*ast.SendStmt](step.Code()) && step.Kind == flow.Do {
			return true
		}
		return slices.ContainsFunc(l.Operations(step), func(call *ast.CallExpr) bool {
			return l.Src.IsFallible(call) || l.Src.IsDiscarded(call)
		})
	})
}
