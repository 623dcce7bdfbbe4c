package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// doneCase is a `case <-ctx.Done()` in the loop, or in a helper that waits for it.
type doneCase struct {
	clause *ast.CommClause
	ctx    ast.Expr
	// step is the Case step, or the step that calls the helper.
	step *flow.Step
	// helper is that call.
	helper *ast.CallExpr
}

// noAttemptAfterCancel finds a Done case from which the loop goes on to another attempt.
func noAttemptAfterCancel(s subject) (ast.Node, string) {
	for _, done := range s.doneCases() {
		if !s.isIgnored(done) {
			continue
		}
		const effect = "attempts go on after the context has ended"
		switch {
		case done.helper != nil:
			return done.helper, types.ExprString(done.helper.Fun) + " returns early on cancellation, but " + effect +
				"; check the context's Err after it"
		case endsInBreak(done.clause):
			return done.clause, "this break leaves only the select, so " + effect + "; return, or break out of the loop"
		default:
			return done.clause, "this case stays in the loop, so " + effect + "; return the context's error here"
		}
	}
	if s.wantsTies {
		return s.lostTie()
	}
	return nil, ""
}

func (s subject) doneCases() []doneCase {
	var cases []doneCase
	for _, step := range s.Round {
		if step.Kind == flow.Case && s.Owns(step) {
			clause := step.Node.(*ast.CommClause)
			if ctx := s.endingContext(clause, s.Frame); ctx != nil {
				cases = append(cases, doneCase{clause: clause, ctx: ctx, step: step})
			}
		}
	}
	for _, w := range s.Waits {
		stmt, isSelect := w.Node.(*ast.SelectStmt)
		call, isInHelper := s.Site(w).(*ast.CallExpr)
		if !isSelect || !isInHelper || !s.losesAnswer(call) {
			continue
		}
		for _, clause := range source.Cases(stmt) {
			if ctx := s.endingContext(clause, w.Frame); ctx != nil {
				cases = append(cases, doneCase{clause, ctx, w.Step, call})
			}
		}
	}
	return cases
}

// losesAnswer reports whether nothing comes of what a waiting helper returns.
func (s subject) losesAnswer(call *ast.CallExpr) bool {
	if s.Src.IsDiscarded(call) || s.alwaysReturnsNil(call) {
		return true
	}
	test := s.Src.Parent(call)
	if assign, ok := test.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE || source.Is[*ast.UnaryExpr](test) {
		test = s.Src.Parent(test)
	}
	branch, ok := test.(*ast.IfStmt)
	return ok && branch.Else == nil && !slices.ContainsFunc(branch.Body.List, func(stmt ast.Stmt) bool {
		jump, isJump := stmt.(*ast.BranchStmt)
		goesOn := isJump && jump.Tok == token.CONTINUE && jump.Label == nil
		return !goesOn && (!s.Src.IsMessage(stmt) || s.mayExit(stmt))
	})
}

func (s subject) alwaysReturnsNil(call *ast.CallExpr) bool {
	helper := s.Src.Enter(call, nil)
	return helper != nil && !source.Contains(helper.Body, func(ret *ast.ReturnStmt) bool {
		return len(ret.Results) != 1 || !s.Src.Types[ret.Results[0]].IsNil()
	})
}

// mayExit reports whether n, or a helper such as must(err), can panic or end the program.
func (s subject) mayExit(n ast.Node) bool {
	return slices.ContainsFunc(s.Src.WithHelpers(n), func(code ast.Node) bool {
		return source.Contains(code, func(call *ast.CallExpr) bool { return !s.Src.MayReturn(call) })
	})
}

// endingContext returns the context whose Done the case receives from, unless each round
// makes that context anew: its end is then only the end of one attempt or wait.
func (s subject) endingContext(clause *ast.CommClause, frame *source.Frame) ast.Expr {
	ctx := s.Src.DoneOf(source.Channel(clause), frame)
	v := s.Src.Var(ctx)
	if arg, _ := frame.Argument(v); arg != nil && len(s.Src.Writes(v)) == 0 {
		v = s.Src.Var(arg)
	}
	isMadeAnew := slices.ContainsFunc(s.Src.Writes(v), func(w source.Write) bool {
		isInHelper := frame != s.Frame && source.Within(w.At.Pos(), frame.Node)
		return s.Spans(w.At.Pos()) || isInHelper
	})
	if isMadeAnew {
		return nil
	}
	return ctx
}

func (s subject) isIgnored(done doneCase) bool {
	if s.mayExit(done.clause) {
		return false
	}
	attempts := s.nextAttempts(done.step, func(step *flow.Step) bool {
		if step.Kind == flow.Do && s.isInCase(step, done.step) {
			return false // Keeping ctx.Err() changes nothing until someone reads it.
		}
		return s.looksAtContext(step, done.step) || s.readsWhatWasSet(step, done)
	})
	if len(attempts) == 0 {
		return false
	}
	if endsInBreak(done.clause) {
		// The author meant to leave, so only a check that is in plain sight excuses the loop.
		calleeLooks := func(attempt *flow.Step) bool { return s.Src.LooksAtContext(attempt.Code()) }
		return !slices.ContainsFunc(attempts, calleeLooks) || !s.StopsOnSomeErrors()
	}
	return !slices.ContainsFunc(attempts, s.attemptEndsLoop)
}

// nextAttempts returns the attempts that can come first after a step.
// It returns none if any path to one passes a step that may turn it away.
func (s subject) nextAttempts(from *flow.Step, mayTurnAway func(*flow.Step) bool) []*flow.Step {
	type state = flow.State[struct{}]
	var attempts []*flow.Step
	isSure := true
	for _, start := range (state{Step: from, Facts: s.NoFacts()}).Next() {
		isComplete := flow.Walk(start, func(at state) []state {
			switch {
			case at.Step == from:
				return nil
			case mayTurnAway(at.Step):
				isSure = false
				return nil
			case !s.Has(at.Step):
				return nil
			case s.Tries(at.Step) && !s.isInCase(at.Step, from):
				attempts = append(attempts, at.Step)
				return nil
			}
			return at.Next()
		})
		isSure = isSure && isComplete
	}
	if !isSure {
		return nil
	}
	return attempts
}

// isInCase recognises the last words of a Done case, such as a flush. They are no attempt.
func (s subject) isInCase(step, from *flow.Step) bool {
	isDone := from.Kind == flow.Case && s.Src.DoneOf(loops.ChannelOf(from), s.Frame) != nil
	return isDone && source.Within(step.Pos, from.Node)
}

// looksAtContext reports whether step asks the context, other than in the select that from is a case of.
func (s subject) looksAtContext(step, from *flow.Step) bool {
	switch {
	case step.Kind == flow.Range:
		return step == s.Head && s.iteratorMayLook()
	case step.Kind == flow.Case:
		isSameSelect := from.Kind == flow.Case && s.Src.Parent(step.Node) == s.Src.Parent(from.Node)
		return !isSameSelect && s.Src.LooksAtContext(step.Code())
	case !s.Has(step) || s.Src.IsMessage(step.Code()):
		return false
	case s.Tries(step) && slices.ContainsFunc(s.Operations(step), s.isAttemptCall):
		return len(s.Src.Watched(step.Code())) > 0
	}
	return s.Src.LooksAtContext(step.Code()) || step.Kind == flow.Test && s.hasContext(step.Code())
}

func (s subject) isAttemptCall(call *ast.CallExpr) bool {
	helper := s.Src.Enter(call, nil)
	if helper != nil && len(s.Src.Operations(helper.Body)) == 0 && s.hasContext(helper.Body) {
		return false // It may be no more than a check of the context.
	}
	return s.Src.IsFallible(call) || !s.Src.LooksAtContext(call)
}

func (s subject) iteratorMayLook() bool {
	stmt := s.Stmt.(*ast.RangeStmt)
	if s.Iterator != nil {
		return s.Src.LooksAtContext(s.Iterator.Body)
	}
	switch source.Underlying(s.Src.TypeOf(stmt.X)).(type) {
	case *types.Signature, *types.Chan:
		return !source.IsTimerChannel(s.Src.TypeOf(stmt.X))
	}
	return false
}

func (s subject) hasContext(code ast.Node) bool {
	return source.Contains(code, func(e ast.Expr) bool {
		return source.IsContext(s.Src.TypeOf(e)) || source.IsRequest(s.Src.TypeOf(e))
	})
}

// readsWhatWasSet reports whether step may notice something that the Done case did.
func (s subject) readsWhatWasSet(step *flow.Step, done doneCase) bool {
	if source.Within(step.Pos, done.clause) {
		return false
	}
	for _, stmt := range done.clause.Body {
		for _, n := range source.All[ast.Stmt](stmt) {
			for _, w := range s.Src.WritesBy(n) {
				mayAskForField := w.Var.IsField() && step.Kind == flow.Test && len(s.Operations(step)) > 0
				if mayAskForField || s.reads(step, w.Var) {
					return true
				}
			}
		}
		// A call such as s.stop() or stopped.Store(true) can set anything.
		acts := len(s.Src.Operations(stmt)) > 0 || source.Contains(stmt, s.isClose)
		looks := step.Kind == flow.Select || step.Kind == flow.Test && !s.IsAboutLimit(step.Cond)
		retriesAnyError := slices.ContainsFunc(s.Operations(step), s.isFallible) && !s.StopsOnSomeErrors()
		if acts && looks && !retriesAnyError {
			return true
		}
	}
	return false
}

// reads reports whether step, or a helper that it calls, uses the value of v for more than a message.
func (s subject) reads(step *flow.Step, v *types.Var) bool {
	if s.Src.IsMessage(step.Code()) {
		return false
	}
	code := s.Src.WithHelpers(step.Code())
	if assign, ok := code[0].(*ast.AssignStmt); ok {
		code = code[1:]
		for _, value := range assign.Rhs {
			code = append(code, value)
		}
	}
	return slices.ContainsFunc(code, func(n ast.Node) bool { return s.Src.MentionsVar(n, v) })
}

func (s subject) isFallible(call *ast.CallExpr) bool { return s.Src.IsFallible(call) }

func (s subject) isClose(e ast.Expr) bool { return s.Src.CalleeName(e) == "close" }

// attemptEndsLoop reports whether the attempt is given the context, and the loop can be
// expected to stop at the error that comes back.
func (s subject) attemptEndsLoop(attempt *flow.Step) bool {
	if s.user != s.Loop {
		return s.Src.LooksAtContext(s.user.Stmt) || s.user.StopsOnSomeErrors()
	}
	calleeLooks := s.Src.LooksAtContext(attempt.Code())
	if calleeLooks && len(s.Limits) > 0 {
		return true
	}
	return slices.ContainsFunc(s.Src.WithHelpers(attempt.Code()), s.hasContext) && s.StopsOnSomeErrors()
}

func endsInBreak(clause *ast.CommClause) bool {
	if len(clause.Body) == 0 {
		return false
	}
	jump, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt)
	return ok && jump.Tok == token.BREAK
}
