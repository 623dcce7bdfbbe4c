package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// makesProgress reports whether each round takes up new work, as one that reads pages does.
func (l *Loop) makesProgress() bool {
	for _, step := range l.Round {
		if l.keepsResults(step) || l.endsOnShortBatch(step) {
			return true
		}
		for _, call := range l.Operations(step) {
			isCursor := func(v *types.Var) bool { return l.isCursor(v, call) }
			if l.Tries(step) && !l.choosesDelay(call) && l.Src.Mentions(call, isCursor) {
				return true
			}
		}
	}
	return false
}

// endsOnShortBatch recognises `if n < size { return }`, where the attempt that brought n was given size.
func (l *Loop) endsOnShortBatch(step *flow.Step) bool {
	cond, ok := step.Cond.(*ast.BinaryExpr)
	if !ok || cond.Op != token.LSS || l.Has(step.Next[0]) {
		return false
	}
	isSize := func(arg ast.Expr) bool { return types.ExprString(arg) == types.ExprString(cond.Y) }
	return l.evidenceAt(step) == fetched && slices.ContainsFunc(l.fallibleCalls(), func(call *ast.CallExpr) bool {
		return source.Contains(call, isSize)
	})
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
		if !accumulates || !outlivesRound {
			continue
		}
		if l.Src.Mentions(w.Value, isResult) && !l.Src.Mentions(w.Value, source.IsErrorVar) {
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
