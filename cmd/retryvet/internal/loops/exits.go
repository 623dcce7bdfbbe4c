package loops

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// reason is why a path leaves a loop, or last chose its way.
type reason int

const (
	otherReason   reason = iota // a signal, a setting, the context
	limitReached                // a count or a time is up
	stateObserved               // shared state, or a call that cannot fail, says so
	stateFetched                // the result of a call that can fail says so
	attemptFailed               // an attempt returned an error
	attemptWorked               // an attempt returned no error, or none that is worth a retry
)

// exit is the first state outside the loop. Its note is the reason.
type exit = flow.State[reason]

// paths is what a walk around the loop has seen.
type paths struct {
	exits []exit
	// waitsWithoutFailure says that some wait does not follow an error.
	waitsWithoutFailure bool
}

func (l *Loop) walkPaths() (seen paths, isComplete bool) {
	isComplete = flow.Walk(exit{Step: l.Head, Facts: l.FirstFacts()}, func(at exit) []exit {
		if !l.Has(at.Step) {
			seen.exits = append(seen.exits, at)
			return nil
		}
		if len(l.WaitsAt(at.Step)) > 0 && !l.HasFailed(at.Facts) && at.Note != attemptFailed {
			seen.waitsWithoutFailure = true
		}
		var next []exit
		for i := range at.Step.Next {
			for _, to := range at.Branch(i) {
				to.Note = l.reasonFor(at, i, to)
				next = append(next, to)
			}
		}
		return next
	})
	return seen, isComplete
}

// reasonFor explains why the path takes a branch. A test whose answer was already known, such as
// that of a flag, hands on the reason for which the flag was set.
func (l *Loop) reasonFor(at exit, branch int, to exit) reason {
	step := at.Step
	switch {
	case to.Step.Kind == flow.Case:
		return l.reasonForCase(to.Step)
	case step == l.Head && step.Kind == flow.Range:
		return limitReached
	case step.Kind != flow.Test || at.Facts.Value(step.Cond) != flow.Unknown:
		return at.Note
	case l.IsAboutLimit(step.Cond):
		if l.Has(to.Step) && !l.Has(step.Next[1-branch]) {
			return at.Note // In `i < n && !done`, the flag still has its say.
		}
		return limitReached
	}
	found := l.reasonForTest(step, branch == 0, to.Facts)
	isAside := found == otherReason || found == stateObserved && at.Note > stateObserved
	if isAside && l.Has(to.Step) && len(l.Src.Watched(step.Cond)) == 0 {
		return at.Note // Such as `if verbose`.
	}
	return found
}

func (l *Loop) reasonForCase(step *flow.Step) reason {
	switch {
	case source.IsTimerChannel(l.Src.TypeOf(ChannelOf(step))):
		return limitReached
	case source.Is[*ast.SendStmt](step.Code()), l.pollsChannel(step):
		return stateObserved
	}
	return otherReason
}

// pollsChannel recognises a case that takes a value, in a select that does not wait for one.
func (l *Loop) pollsChannel(step *flow.Step) bool {
	stmt := l.Src.Parent(l.Src.Parent(step.Node)).(*ast.SelectStmt)
	hasDefault := slices.ContainsFunc(source.Cases(stmt), func(c *ast.CommClause) bool { return c.Comm == nil })
	return hasDefault && !l.Has(step) && source.Is[*ast.AssignStmt](step.Code())
}

func (l *Loop) reasonForTest(test *flow.Step, isTrue bool, after flow.Facts) reason {
	kind := l.evidenceAt(test)
	subject, isNegated := l.Question(test.Cond)
	isAboutError := source.IsError(l.Src.TypeOf(subject)) || l.MatchedError(subject) != nil
	switch {
	case kind == unrelated:
		return otherReason
	case isAboutError && isTrue != isNegated:
		return attemptFailed
	case isAboutError && source.IsError(l.Src.TypeOf(subject)):
		return attemptWorked
	case l.HasFailed(after) || isAboutError && l.isKnownError(l.MatchedError(subject), test):
		return attemptFailed
	case isAboutError:
		return attemptWorked
	case kind == fetched:
		return stateFetched
	}
	return stateObserved
}

// isKnownError covers an err that goes out of scope with the test, as in
// `if err := f(); err != nil && !isBusy(err)`.
func (l *Loop) isKnownError(err ast.Expr, test *flow.Step) bool {
	for outer := range l.Src.Around(test.Node) {
		if and, ok := outer.(*ast.BinaryExpr); ok && and.Op == token.LAND {
			subject, isNegated := l.Question(and.X)
			if !isNegated && l.Src.Var(subject) != nil && l.Src.Var(subject) == l.Src.Var(err) {
				return true
			}
		}
	}
	return false
}

// StopsOnSomeErrors reports whether the loop tells errors apart, and ends on some of them.
func (l *Loop) StopsOnSomeErrors() bool {
	for _, step := range l.Round {
		if step.Kind != flow.Test || !l.MayEndLoop(step) || l.evidenceAt(step) == unrelated {
			continue
		}
		subject, _ := l.Question(step.Cond)
		if !source.IsError(l.Src.TypeOf(subject)) && l.Src.Mentions(subject, source.IsErrorVar) {
			return true
		}
	}
	seen, _ := l.walkPaths()
	for _, e := range seen.exits {
		if e.Note == attemptFailed {
			return true
		}
	}
	return false
}
