package rules

// no-attempt-after-cancel: a loop that hears of a cancellation and stays no longer waits at all, so it spends
// the rest of its attempts at once.
//
//	select {                         select {
//	case <-ctx.Done():               case <-ctx.Done():
//		break // only the select         return ctx.Err()
//	case <-time.After(d):            case <-time.After(d):
//	}                                }
//
// The rule follows each path on from the Done case, knowing that the context has ended. It is silent if a test on
// the way may notice what the case did, or if the attempt can be expected to bring back the context's error.
//
// The same walk from the timer's case finds the tie: with both channels ready, select picks either.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

func noAttemptAfterCancel(r retry) (findings []Finding) {
	if r.isBorrowed() {
		return nil
	}
	for _, done := range flow.Filter(r.Round, r.isDoneCase) {
		if r.isIgnored(done) {
			return []Finding{r.describeIgnored(done)}
		}
	}
	for _, wait := range flow.Filter(r.Waits, func(n *flow.Node) bool { return slices.ContainsFunc(n.Next, r.isDoneCase) }) {
		if slices.ContainsFunc(wait.Next, func(tick *flow.Node) bool { return r.IsWait(tick) && len(r.attemptsAfterCancel(tick)) > 0 }) {
			findings = append(findings, r.describeTie(wait))
		}
	}
	return findings
}

// isDoneCase leaves out a context that each round makes anew: its end is only the end of one attempt or wait.
func (r retry) isDoneCase(n *flow.Node) bool {
	ctx := r.DoneOf(n.Channel())
	return ctx != nil && r.Owns(n.Args[0]) && !slices.ContainsFunc(r.Sources(ctx), func(source *flow.Node) bool {
		return r.Has(source) && (source.Op == code.Extract || source.Op == code.Call && source.Takes(code.Context))
	})
}

func (r retry) isIgnored(done *flow.Node) bool {
	attempts := r.attemptsAfterCancel(done)
	if len(attempts) == 0 {
		return false
	}
	calleeLooks := slices.ContainsFunc(attempts, func(n *flow.Node) bool { return n.Callee().ReadsContext })
	if r.finalBreak(done) != nil {
		// The author meant to leave, so only a check that is in plain sight excuses the loop.
		return !calleeLooks || !r.StopsOnSomeErrors()
	}
	hasContext := slices.ContainsFunc(attempts, func(n *flow.Node) bool {
		return n.Takes(code.Context) || n.Takes(code.Request) || n.Callee().HoldsContext
	})
	attemptEndsIt := calleeLooks && len(r.Limits) > 0 || hasContext && r.StopsOnSomeErrors()
	return !attemptEndsIt
}

// attemptsAfterCancel returns the attempts that can come first after a select's case, once the context
// has ended. It returns none if it is unsure of any path.
func (r retry) attemptsAfterCancel(from *flow.Node) (attempts []*flow.Node) {
	type note struct{ hasActed bool }
	isSure, clause := true, r.clauseOf(from)
	isInCase := func(n *flow.Node) bool {
		return r.isDoneCase(from) && clause != nil && clause.Pos() <= n.Site().Pos && n.Site().Pos < clause.End()
	}
	// A look at shared state does no harm where the loop also makes calls.
	isCall := func(n *flow.Node) bool { return n.IsOperation() && n.Package != "sync/atomic" }
	values.Walk(r.Start(), func(s *values.State, path *note) bool {
		switch n := s.At; {
		case !s.HasEnded:
			s.HasEnded = n == from
			return s.Round == 0 || r.Has(n)
		case !r.Has(n) || n == from:
			return false
		case isInCase(n):
			// These are last words, such as a flush. A call such as s.stop() can set anything.
			path.hasActed = path.hasActed || n.IsOperation() || n.Calls("close") || n.Op == code.Store && n.Var != nil && n.Var.IsShared
		case r.mayTurnAway(s, path.hasActed):
			isSure = false
		case r.IsAttempt(n) && (n.CanFail() || !path.hasActed && (isCall(n) || !slices.ContainsFunc(r.Attempts, isCall))):
			attempts = append(attempts, n)
			isSure = isSure && (!path.hasActed || !r.StopsOnSomeErrors())
			return false
		}
		return isSure
	})
	if !isSure {
		return nil
	}
	return attempts
}

// mayTurnAway reports whether a path is at something out of sight that may know of the cancellation.
func (r retry) mayTurnAway(s *values.State, hasActed bool) bool {
	n := s.At
	switch {
	case n.Op == code.Receive && n.Wait == nil, n.Op == code.Branch && n.Frame.IsModel():
		return true
	case n.IsOperation() && !n.CanFail():
		return n.Callee().ReadsContext || n.Takes(code.Context) && !n.IsDiscarded && !r.IsAttempt(n)
	case n.Op == code.Select:
		return hasActed
	}
	return hasActed && retryloop.IsOpenChoice(s) && !slices.Contains(r.Limits, n.Args[0])
}

// clauseOf returns the text of a select's case, or nil if it is in a helper.
func (r retry) clauseOf(choice *flow.Node) *ast.CommClause {
	if choice == choice.Site() {
		for clause := range r.At(choice).Enclosing((*ast.CommClause)(nil)) {
			return clause.Node().(*ast.CommClause)
		}
	}
	return nil
}

func (r retry) finalBreak(done *flow.Node) *ast.BranchStmt {
	if clause := r.clauseOf(done); clause != nil && len(clause.Body) > 0 {
		if jump, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt); ok && jump.Tok == token.BREAK {
			return jump
		}
	}
	return nil
}

func (r retry) describeIgnored(done *flow.Node) Finding {
	const effect = "attempts go on after the context has ended"
	clause := r.clauseOf(done)
	if clause == nil {
		return r.findingAt(done, "%s returns early on cancellation, but %s; check the context's Err after it",
			cmp.Or(r.calleeAt(done), "the wait"), effect)
	}
	finding := Finding{At: r.CursorOf(clause), Fix: r.leaveFrom(done)}
	if finding.Advice = "this case stays in the loop, so " + effect + "; return the context's error here"; r.finalBreak(done) != nil {
		finding.Advice = "this break leaves only the select, so " + effect + "; return, or break out of the loop"
	}
	return finding
}

// leaveFrom ends a Done case with a return, or makes its break leave the loop.
func (r retry) leaveFrom(done *flow.Node) (fix analysis.SuggestedFix) {
	clause, jump := r.clauseOf(done), r.finalBreak(done)
	stmt, ctx := r.TextOf(done.Args[0]).Node().(*ast.SelectStmt), r.doneText(clause)
	if ctx == "" {
		return fix
	}
	leave := r.returnOnCancel(done, ctx)
	keepsOutcome := slices.ContainsFunc(clause.Body, func(stmt ast.Stmt) bool { return is[*ast.AssignStmt](stmt) })
	switch {
	case jump == nil && leave != "" && !keepsOutcome && !slices.ContainsFunc(clause.Body, func(s ast.Stmt) bool { return !is[*ast.ExprStmt](s) }):
		fix.TextEdits = []analysis.TextEdit{insert(r.lineEnd(clause), "\n"+leave)}
	case jump == nil || jump.Label != nil:
		return fix
	case leave != "" && !keepsOutcome:
		fix.TextEdits = []analysis.TextEdit{replace(jump, leave)}
	default:
		label, declaration := r.loopLabel()
		if label == "" {
			return fix
		}
		if fix.TextEdits = append(declaration, replace(jump, "break "+label)); leave == "" && !keepsOutcome {
			leave = "break " + label
		}
	}
	if fix.Message = "Leave the loop"; leave != "" {
		fix.TextEdits = append(fix.TextEdits, r.checkAfterTimers(stmt, ctx, leave)...)
	}
	return fix
}

func (r retry) doneText(clause *ast.CommClause) string {
	if ctx := r.DoneIn(clause.Comm); ctx != nil {
		return types.ExprString(ctx)
	}
	return ""
}

// loopLabel returns the loop's label, and the edit that declares it if it is new. The label is "" if there can be none.
func (r retry) loopLabel() (string, []analysis.TextEdit) {
	if loop := r.Syntax.Node(); !is[*ast.ForStmt](loop) && !is[*ast.RangeStmt](loop) {
		return "", nil
	}
	if labelled, ok := r.Syntax.Parent().Node().(*ast.LabeledStmt); ok {
		return labelled.Label.Name, nil
	}
	// Labels belong to the whole function, in which another loop may be given one too.
	suffix := ""
	for loop := range retryloop.FuncAround(r.Syntax).Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if loop.Node().Pos() < r.Syntax.Node().Pos() {
			suffix = strconv.Itoa(r.line(r.Syntax.Node().Pos()))
		}
	}
	label := r.freshName("retry"+suffix, "retryLoop"+suffix)
	return label, []analysis.TextEdit{insert(r.Syntax.Node().Pos(), label+":\n")}
}

func (r retry) describeTie(wait *flow.Node) Finding {
	finding := r.findingAt(wait, "if the timer is due as the context ends, one more attempt can start; check the context's Err after the wait")
	finding.IsTie = true
	if stmt, ok := finding.At.Node().(*ast.SelectStmt); ok {
		ctx := r.doneText(r.clauseOf(flow.Filter(wait.Next, r.isDoneCase)[0]))
		if leave := r.returnOnCancel(wait, ctx); ctx != "" && leave != "" {
			finding.Fix = analysis.SuggestedFix{Message: "Check " + ctx + " after the wait", TextEdits: r.checkAfterTimers(stmt, ctx, leave)}
		}
	}
	return finding
}
