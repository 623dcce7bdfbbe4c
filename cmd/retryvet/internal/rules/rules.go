// Package rules judges retries. Each rule has the name that race.Check gives the same fault, and a file
// of its own, which opens with its reason and an example. A rule says nothing when it is unsure.
//
// To add one, write a function from a retry to its findings, add a row to the table below, and put faulty and
// correct examples in analyzer/testdata/faults.
package rules

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
)

// Rule is one kind of fault.
type Rule struct {
	Name string
	// Fault says in one line what is reported.
	Fault string
	check func(retry) []Finding
}

// All has the rules in the order in which they are reported.
var All = []Rule{
	{"cancel-ends-wait", "the wait cannot be cancelled, though the caller's context is at hand", cancelEndsWait},
	{"no-attempt-after-cancel", "the Done case leads to another attempt", noAttemptAfterCancel},
	{"no-wait-after-last", "the loop waits after its last attempt, and then only gives up", noWaitAfterLast},
	{saneWaitsName, "the wait overflows, is a library's stop value, or is missing where there is no limit", saneWaits},
	{"limit-holds", "a count of attempts is not what ends the retries", limitHolds},
	{"reports-failure", "nil is returned with no attempt made, if the limit is left at zero", reportsFailure},
	{sameRequestName, "a body that an earlier attempt has read is sent again", sameRequest},
	{"bodies-closed", "a response is dropped open for another attempt", bodiesClosed},
	{"attempt-starts-afresh", "an attempt inherits the last one's timeout or results", attemptStartsAfresh},
}

// Finding is one fault in one place.
type Finding struct {
	Rule string
	// At is in the retry's own text, even if the fault is in a helper.
	At inspector.Cursor
	// Advice says what happens and how to mend it.
	Advice string
	// Fix has no edits if none is safe.
	Fix analysis.SuggestedFix
	// IsTie marks a fault that is reported only on request.
	IsTie bool
}

// retry is what a rule looks at. The rules' own questions are its methods.
type retry struct{ *retryloop.Retry }

// Judge applies every rule.
func Judge(r *retryloop.Retry) []Finding {
	var all []Finding
	for _, rule := range All {
		for _, finding := range rule.check(retry{r}) {
			finding.Rule = rule.Name
			all = append(all, finding)
		}
	}
	return all
}

// JudgeFunction applies the rules that need no loop.
func JudgeFunction(source *retryloop.Source, f *code.Func) []Finding {
	return append(judgeDelay(source, f), judgeSecondCall(source, f)...)
}

// findingAt places a finding where the retry's text has n, or the call that leads to it.
func (r retry) findingAt(n *flow.Node, format string, args ...any) Finding {
	finding := Finding{At: r.TextOf(n), Advice: fmt.Sprintf(format, args...)}
	if r.Form == retryloop.Iterator && finding.At == r.Syntax {
		finding.Advice = "in the iterator, " + finding.Advice
	}
	return finding
}

// isBorrowed reports whether the loop is a helper's or a library's. A fault that such a loop has
// whoever calls it is reported once, where the loop is written.
func (r retry) isBorrowed() bool { return r.Form == retryloop.Callback }

// calleeAt spells the function that the retry's text calls at n, or returns "".
func (r retry) calleeAt(n *flow.Node) string {
	if call, ok := r.TextOf(n).Node().(*ast.CallExpr); ok && !is[*ast.FuncLit](call.Fun) {
		return types.ExprString(call.Fun)
	}
	return ""
}

// isCalledFromOutside reports whether the package shows nothing of what f's callers give it.
func (r retry) isCalledFromOutside(f *code.Func) bool {
	decl, ok := r.Code.Syntax[f].(*ast.FuncDecl)
	return ok && (decl.Name.IsExported() || len(r.callersOf(f)) == 0)
}

func (r retry) callersOf(f *code.Func) []*code.Func {
	return slices.DeleteFunc(slices.Clone(r.Code.Funcs), func(caller *code.Func) bool {
		return caller == f || !caller.Has(func(s *code.Step) bool { return s.Func == f })
	})
}

func is[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}

func isOfKind(kind code.Kind) func(*flow.Node) bool {
	return func(n *flow.Node) bool { return n.Kind == kind }
}

// all reports whether there are nodes, and each satisfies is.
func all(nodes []*flow.Node, is func(*flow.Node) bool) bool {
	return len(nodes) > 0 && len(flow.Filter(nodes, is)) == len(nodes)
}
