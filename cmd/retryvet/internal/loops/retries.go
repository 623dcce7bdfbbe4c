package loops

import (
	"go/ast"
	"go/token"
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
	case succeeds[stateObserved] && (isWaitingForSomething || !l.makesProgress() && !l.doesOtherWork()):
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

// makesProgress reports whether each round takes up new work, as one that reads pages does.
func (l *Loop) makesProgress() bool {
	for _, step := range l.Round {
		if l.keepsResults(step) {
			return true
		}
		for _, call := range l.Operations(step) {
			if l.Tries(step) && !l.choosesDelay(call) && l.Src.Mentions(call, func(v *types.Var) bool { return l.isCursor(v, call) }) {
				return true
			}
		}
	}
	return false
}

// choosesDelay recognises a policy such as `wait, ok := backoff.Next(n)`, which is told the count.
func (l *Loop) choosesDelay(call *ast.CallExpr) bool {
	results, ok := l.Src.TypeOf(call).(*types.Tuple)
	return ok && slices.ContainsFunc(slices.Collect(results.Variables()), func(result *types.Var) bool {
		return source.IsDuration(result.Type())
	})
}

// keepsResults reports whether step adds a round's results to a total, or hands them on.
func (l *Loop) keepsResults(step *flow.Step) bool {
	isResult := func(v *types.Var) bool { return l.results[v] == fetched && !source.IsErrorVar(v) }
	for _, w := range l.Writes(step) {
		accumulates := w.Op == token.ADD_ASSIGN || l.Src.CalleeName(w.Value) == "append"
		outlivesRound := !l.Spans(w.Var.Pos()) && !source.IsDuration(w.Var.Type())
		isError := func(v *types.Var) bool { return source.IsErrorVar(v) }
		if accumulates && outlivesRound && l.Src.Mentions(w.Value, isResult) && !l.Src.Mentions(w.Value, isError) {
			return true
		}
	}
	if send, ok := step.Code().(*ast.SendStmt); ok {
		return l.Src.Mentions(send.Value, isResult)
	}
	for _, call := range l.Operations(step) {
		onlyActs := l.Src.IsDiscarded(call) || source.IsError(l.Src.TypeOf(call))
		isBatch := func(arg ast.Expr) bool {
			return l.Src.Mentions(arg, isResult) && (!l.Owns(step) || isList(l.Src.TypeOf(arg)))
		}
		if onlyActs && slices.ContainsFunc(call.Args, isBatch) {
			return true
		}
	}
	return false
}

// isList is true of a slice, unless it is just bytes.
func isList(t types.Type) bool {
	slice, ok := source.Underlying(t).(*types.Slice)
	return ok && !types.Identical(slice.Elem(), types.Typ[types.Byte])
}

// isCursor reports whether v, which call is given, moves on from one round to the next.
func (l *Loop) isCursor(v *types.Var, call *ast.CallExpr) bool {
	if source.IsErrorVar(v) || isAboutTime(v.Type()) || source.IsContext(v.Type()) {
		return false
	}
	for _, step := range l.Round {
		for _, target := range targetsOf(step) {
			if l.Src.Root(target) != v || !l.Owns(step) || l.isPerRound(v) {
				continue
			}
			// `job, err = get(job.ID)` asks about the same job again.
			_, isPlain := v.Type().Underlying().(*types.Basic)
			isRefresh := source.Within(call.Pos(), step.Node) && step.Kind != flow.Range && !isPlain
			isReceiver := l.Src.Root(l.Src.Receiver(call)) == v && step.Kind != flow.Range
			if !isRefresh && !isReceiver && !l.setsAfresh(step, v, call) {
				return true
			}
		}
	}
	return false
}

// setsAfresh recognises `conn, err = dial()` ahead of call: nothing is carried over from the last round.
func (l *Loop) setsAfresh(step *flow.Step, v *types.Var, call *ast.CallExpr) bool {
	return step.Node.End() <= call.Pos() && slices.ContainsFunc(l.Writes(step), func(w source.Write) bool {
		isFetched := w.Op == token.ASSIGN && l.Src.IsFallible(w.Value)
		return w.Var == v && isFetched && !l.Src.MentionsVar(w.Value, v)
	})
}

// isPerRound reports whether v is declared anew in the loop's body.
func (l *Loop) isPerRound(v *types.Var) bool {
	switch stmt := l.Stmt.(type) {
	case *ast.ForStmt:
		return source.Within(v.Pos(), stmt.Body)
	case *ast.RangeStmt:
		return source.Within(v.Pos(), stmt.Body)
	}
	return l.Spans(v.Pos())
}

func targetsOf(step *flow.Step) []ast.Expr {
	switch n := step.Node.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	}
	return nil
}
