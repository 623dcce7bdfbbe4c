package loops

import (
	"go/ast"
	"go/types"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Ending is how a function can end after its loop, without doing anything more.
type Ending struct {
	// Fails: it returns an error or false, or panics.
	Fails bool
	// MayFail: it returns an error that may be nil, or nil alone.
	MayFail bool
	// IsSilent: it has no result.
	IsSilent bool
	// Succeeds: it returns a nil error or true, or goes on to other work.
	Succeeds bool
}

// EndingFrom follows the paths from a step outside the loop.
func (l *Loop) EndingFrom(step *flow.Step, facts flow.Facts) Ending {
	type state = flow.State[struct{}]
	var ending Ending
	isComplete := flow.Walk(state{Step: step, Facts: facts}, func(at state) []state {
		if ending.Succeeds && ending.Fails {
			return nil // Nothing more can change a verdict.
		}
		if l.TriesAgain(at.Step) || l.isHeadOfOuterLoop(at.Step) {
			ending.Succeeds = true
			return nil
		}
		if len(at.Step.Next) == 0 {
			l.noteEnd(&ending, at.Step, at.Facts)
		}
		return at.Next()
	})
	if !isComplete {
		return Ending{Succeeds: true}
	}
	return ending
}

func (l *Loop) noteEnd(ending *Ending, end *flow.Step, facts flow.Facts) {
	results := l.Signature.Results()
	switch outcome := facts.Outcome(end); {
	case outcome == flow.Failure:
		ending.Fails = true
	case outcome == flow.Success:
		ending.Succeeds = true
	case results.Len() == 0:
		ending.IsSilent = true
	case source.IsErrorVar(results.At(results.Len()-1)) || l.returnsNil(end):
		ending.MayFail = true
	default:
		ending.Succeeds = true
	}
}

func (l *Loop) returnsNil(end *flow.Step) bool {
	results := end.Node.(*ast.ReturnStmt).Results
	return len(results) == 1 && l.Src.Types[results[0]].IsNil()
}

func (l *Loop) isHeadOfOuterLoop(step *flow.Step) bool {
	for stmt, head := range l.Heads {
		if head == step && stmt.Pos() <= l.Stmt.Pos() {
			return true
		}
	}
	return false
}

// AsksHowItWent reports whether the first test from step on is of what the attempts brought,
// such as `if conn == nil` or `if i == tries`. The way on from there is then for a loop that has succeeded.
func (l *Loop) AsksHowItWent(step *flow.Step) bool {
	for range l.Steps {
		if len(step.Next) != 1 {
			break
		}
		step = step.Next[0]
	}
	isResult := func(v *types.Var) bool { return l.results[v] != unrelated || l.IsCounter(v) }
	return step.Kind == flow.Test && l.Src.Mentions(step.Cond, isResult)
}
