package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// evidence says how much a value can tell of an attempt.
type evidence int

const (
	unrelated evidence = iota
	observed           // it comes from shared state, or from a call that cannot fail
	fetched            // it comes from a call that can fail
)

// Operations returns the calls of a step that do or observe something, apart from the loop's waits.
func (l *Loop) Operations(step *flow.Step) []*ast.CallExpr { return l.operationsIn(step.Code()) }

func (l *Loop) operationsIn(n ast.Node) []*ast.CallExpr {
	return slices.DeleteFunc(l.Src.Operations(n), l.isWaitCall)
}

func (l *Loop) isWaitCall(call *ast.CallExpr) bool {
	return source.IsTimerChannel(l.Src.TypeOf(call)) ||
		slices.ContainsFunc(l.Waits, func(w Wait) bool { return l.Site(w) == call })
}

// findResults notes the variables that hold what a round has found out.
func (l *Loop) findResults() {
	l.results = map[*types.Var]evidence{}
	for isGrowing := true; isGrowing; {
		isGrowing = false
		note := func(v *types.Var, kind evidence) {
			if v != nil && kind > l.results[v] && !l.isBookkeeping(v) {
				l.results[v], isGrowing = kind, true
			}
		}
		for _, step := range l.Round {
			for _, w := range l.Writes(step) {
				if w.Value != nil {
					note(w.Var, l.evidenceIn(w.Value))
				}
			}
			// As in json.Unmarshal(body, &status).
			for _, call := range l.Operations(step) {
				for _, arg := range call.Args {
					if address, ok := arg.(*ast.UnaryExpr); ok && address.Op == token.AND {
						note(l.Src.Var(address.X), l.evidenceIn(call))
					}
				}
			}
		}
	}
}

// isBookkeeping recognises the variables with which a loop counts and times its rounds.
func (l *Loop) isBookkeeping(v *types.Var) bool {
	return isAboutTime(v.Type()) || source.IsContext(v.Type()) || l.direction(v) != 0
}

func isAboutTime(t types.Type) bool { return source.IsDuration(t) || source.IsTime(t) }

func (l *Loop) evidenceIn(e ast.Expr) evidence {
	if len(l.Src.Watched(e)) > 0 {
		return unrelated
	}
	kind := unrelated
	for _, call := range l.operationsIn(e) {
		if kind = observed; l.Src.IsFallible(call) {
			return fetched
		}
	}
	if source.IsReceive(e) && source.IsError(l.Src.TypeOf(e)) {
		return fetched // The attempt ran on a goroutine.
	}
	if source.Contains(e, l.isWaitCall) {
		return unrelated
	}
	for v := range l.Src.Vars(e) {
		kind = max(kind, l.results[v])
	}
	if kind == unrelated && l.Src.Mentions(e, l.mayChangeMeanwhile) {
		return observed
	}
	return kind
}

// mayChangeMeanwhile reports whether someone else may write to v while the loop waits.
func (l *Loop) mayChangeMeanwhile(v *types.Var) bool {
	isSentinel := v.Kind() == types.PackageVar && source.IsErrorVar(v)
	return !isSentinel && !l.isBookkeeping(v) && l.Src.IsShared(v, l.Body)
}

// evidenceAt returns what a Test step can tell of an attempt.
func (l *Loop) evidenceAt(test *flow.Step) evidence {
	return l.evidence.Get(test, func() evidence {
		if l.IsAboutLimit(test.Cond) {
			return unrelated
		}
		return l.evidenceIn(test.Cond)
	})
}

// TestsResult reports whether step is a test in the loop of what a call that can fail has returned.
func (l *Loop) TestsResult(step *flow.Step) bool {
	return step.Kind == flow.Test && l.Has(step) && l.evidenceAt(step) == fetched
}

// Tries reports whether step is an attempt, or a part of one: it calls something that can
// fail, or takes a fresh look at what the loop is waiting for.
func (l *Loop) Tries(step *flow.Step) bool {
	return l.tries.Get(step, func() bool { return l.isAttempt(step) })
}

func (l *Loop) isAttempt(step *flow.Step) bool {
	for _, call := range l.Operations(step) {
		if !l.Src.IsDiscarded(call) && (l.Src.IsFallible(call) || l.decides(step)) {
			return true
		}
	}
	return step.Kind != flow.Set && l.decides(step) && l.readsSharedState(step.Code())
}

// decides reports whether step is, or feeds, a test by which the loop can end.
func (l *Loop) decides(step *flow.Step) bool {
	if step.Kind == flow.Test {
		return l.evidenceAt(step) != unrelated && l.MayEndLoop(step)
	}
	return slices.ContainsFunc(l.Writes(step), func(w source.Write) bool {
		return l.results[w.Var] != unrelated && slices.ContainsFunc(l.Round, func(test *flow.Step) bool {
			return test.Kind == flow.Test && l.Src.MentionsVar(test.Cond, w.Var) && l.MayEndLoop(test)
		})
	})
}

// readsSharedState is true of `s.ready`, and false of `resp.StatusCode` where resp is a result.
func (l *Loop) readsSharedState(n ast.Node) bool {
	if assign, ok := n.(*ast.AssignStmt); ok {
		return slices.ContainsFunc(assign.Rhs, func(e ast.Expr) bool { return l.readsSharedState(e) })
	}
	isOwnCopy := func(v *types.Var) bool { return !v.IsField() && l.results[v] != unrelated }
	return l.Src.Mentions(n, l.mayChangeMeanwhile) && !l.Src.Mentions(n, isOwnCopy)
}

// MayEndLoop reports whether the condition that test is part of has a way out of the loop,
// or sets a flag.
func (l *Loop) MayEndLoop(test *flow.Step) bool {
	return slices.ContainsFunc(test.Next, func(next *flow.Step) bool {
		if !l.Has(next) || next.Kind == flow.Set {
			return true
		}
		return next.Kind == flow.Test && l.MayEndLoop(next)
	})
}

// TriesAgain reports whether a step after the loop does more than give up. Tidying up,
// telling someone and building an error are part of giving up.
func (l *Loop) TriesAgain(step *flow.Step) bool {
	return l.triesAgain.Get(step, func() bool { return l.doesMoreThanGiveUp(step) })
}

func (l *Loop) doesMoreThanGiveUp(step *flow.Step) bool {
	for _, call := range l.Src.Operations(step.Code()) {
		isDeferred := source.Is[*ast.DeferStmt](l.Src.Parent(call))
		isTidying := isDeferred || l.Src.IsDiscarded(call) && !l.Src.IsFallible(call)
		isDetail := !l.Src.IsFallible(call) && l.isPartOfError(call)
		isGivingUp := isTidying || isDetail || l.Src.MakesError(call)
		if !isGivingUp || l.repeats(call) {
			return true
		}
	}
	if step.Kind == flow.Select || source.Contains(step.Code(), source.IsReceive) {
		return true
	}
	return l.readsSharedState(step.Code()) && l.Src.Mentions(step.Code(), l.isPolled)
}

func (l *Loop) isPartOfError(call *ast.CallExpr) bool {
	for outer := range l.Src.Around(call) {
		if e, ok := outer.(ast.Expr); ok && (source.IsError(l.Src.TypeOf(e)) || source.Is[*ast.CompositeLit](e)) {
			return true
		}
	}
	return false
}

// repeats reports whether call is to a function that one of the loop's attempts calls.
func (l *Loop) repeats(call *ast.CallExpr) bool {
	name := types.ExprString(call.Fun)
	return slices.ContainsFunc(l.Round, func(step *flow.Step) bool {
		return l.Tries(step) && slices.ContainsFunc(l.Operations(step), func(attempt *ast.CallExpr) bool {
			return types.ExprString(attempt.Fun) == name
		})
	})
}

// isPolled reports whether v is shared state that the loop reads in order to decide.
func (l *Loop) isPolled(v *types.Var) bool {
	return l.mayChangeMeanwhile(v) && slices.ContainsFunc(l.Round, func(step *flow.Step) bool {
		isRead := l.Src.MentionsVar(step.Code(), v) && len(l.Operations(step)) == 0
		return isRead && l.Tries(step)
	})
}

// HasFailed reports whether the facts show an error from an attempt.
func (l *Loop) HasFailed(facts flow.Facts) bool {
	return slices.ContainsFunc(facts.Errors(), func(err *types.Var) bool { return l.results[err] != unrelated })
}
