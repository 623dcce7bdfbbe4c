package rules

// no-wait-after-last: a wait that no attempt follows only delays the error, and with a backoff it is the longest.
//
//	for i := range n {                   for i := range n {
//		if try() == nil { return nil }       if try() == nil { return nil }
//		time.Sleep(d)                        if i < n-1 { time.Sleep(d) }
//	}                                    }
//	return errBusy                       return errBusy
//
// Guards take too many shapes to be told by their text, so the rule counts through the rounds, and looks for a
// path that goes from an attempt over a wait to the limit. It is silent if the function does more afterwards.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// someAttempts stands for a limit that the caller chooses.
const someAttempts = 12

func noWaitAfterLast(r retry) (findings []Finding) {
	if r.isBorrowed() || len(r.Limits) == 0 || len(r.Waits) == 0 {
		return nil
	}
	for _, wait := range r.lastWaits() {
		if !r.mayBringResult(wait) && !r.mayEndInZero(wait) {
			finding := r.findingAt(wait, "the loop waits after its last attempt, only to give up; skip that wait")
			finding.Fix = r.skipLastWait(wait)
			findings = append(findings, finding)
		}
	}
	return findings
}

// lastWaits returns the waits after which a path only comes to the limit, and gives up.
func (r retry) lastWaits() (wasted []*flow.Node) {
	type note struct {
		hasTried bool
		wait     *flow.Node
		// waitedIn is the round of that wait.
		waitedIn int
	}
	scenario, _ := r.Play(r.roundsToLimit(), someAttempts)
	values.Walk(values.Start(scenario), func(s *values.State, path *note) bool {
		switch n := s.At; {
		case s.Round == 0:
		case retryloop.IsOpenChoice(s) && r.mayKnowLimit(n.Args[0]):
			return false
		case !r.Has(n):
			isAtLimit := n.Op == code.Choice && !retryloop.IsOpenChoice(s) && slices.Contains(r.Limits, n.Args[0])
			if isAtLimit && path.wait != nil && !slices.Contains(wasted, path.wait) && r.onlyGivesUp(s) {
				wasted = append(wasted, path.wait)
			}
			return false
		case path.wait != nil && s.Round > path.waitedIn && retryloop.IsOpenChoice(s) && all(n.Args[0].Next, r.Has):
			path.wait = nil // It may be passing the attempt by, as a range over no servers does.
		case r.IsAttempt(n):
			*path = note{hasTried: true}
		case slices.Contains(r.Waits, n) && path.hasTried:
			if length := n.Wait.Length; length == nil || !s.Value(length).IsZero() {
				path.wait, path.waitedIn = n, s.Round
			}
		case n.Op == code.Choice && n.Args[0] == path.wait && !r.IsWait(n):
			path.wait = nil
		}
		return true
	})
	return wasted
}

// roundsToLimit returns enough rounds to reach the largest number in a limit, within reason.
func (r retry) roundsToLimit() int {
	const mostNodes = 400_000
	mostRounds := int64(mostNodes / len(r.Round))
	largest := int64(someAttempts)
	for _, limit := range r.Limits {
		for _, n := range flow.Filter(r.Inputs(limit.Args[0], flow.Arithmetic), isOfKind(code.Int)) {
			if v := values.Constant(r.Graph, n); v.Int < mostRounds {
				largest = max(largest, v.Int)
			}
		}
	}
	return int(largest) + someAttempts
}

// mayKnowLimit reports whether a branch that cannot be decided may be a guard, such as `if !policy.IsLast(n)`.
func (r retry) mayKnowLimit(branch *flow.Node) bool {
	return slices.ContainsFunc(r.Tests(branch), func(test *flow.Node) bool {
		if test.Op == code.Extract {
			test = test.Args[0]
		}
		isAsked := test.Op == code.Call && (!test.CanFail() || slices.Contains(test.Results, code.Bool))
		return r.IsCountTest(test) && r.Owns(test) || isAsked && slices.ContainsFunc(test.Args, r.IsCounted)
	})
}

func (r retry) onlyGivesUp(s *values.State) bool {
	ending := r.EndingFrom(s)
	return !ending.Succeeds || ending.Fails && r.AsksHowItWent(s.At)
}

// mayBringResult recognises a select whose timer is the attempt's timeout. A case that only gives up brings none.
func (r retry) mayBringResult(wait *flow.Node) (may bool) {
	if wait.Op != code.Select {
		return false
	}
	values.Walk(r.Start(), func(s *values.State, _ *struct{}) bool {
		choice := s.At
		if choice.Op == code.Choice && choice.Args[0] == wait && !r.IsWait(choice) && r.DoneOf(choice.Channel()) == nil {
			isField := choice.Channel() != nil && choice.Channel().Origin().Var != nil
			ending := r.EndingFrom(s)
			may = may || choice.IsSend || ending.Succeeds || ending.IsSilent && !isField
		}
		return s.Round == 0 || r.Has(choice)
	})
	return may
}

// mayEndInZero recognises a length that comes from a list or a map whose last entry may be zero,
// or from a call that is told both the count and the limit.
func (r retry) mayEndInZero(wait *flow.Node) bool {
	mayBeZero := func(n *flow.Node) bool {
		switch {
		case n.Op == code.List || n.Calls("append"):
			return len(n.Args) < n.Index || len(n.Args) > 0 && n.Args[len(n.Args)-1].IsZero()
		case n.Op == code.Call && !n.IsStandard():
			return slices.ContainsFunc(n.Args, r.IsCounted) && len(flow.Filter(n.Args, isOfKind(code.Int))) > 1
		}
		return n.Op == code.Element && n.Token == token.MAP || n.Op == code.Unknown && n.Name == "make"
	}
	return wait.Wait.Length != nil && all(flow.Filter(r.Sources(wait.Wait.Length), func(n *flow.Node) bool { return !n.IsZero() }),
		func(length *flow.Node) bool { return slices.ContainsFunc(r.Inputs(length, flow.Arithmetic), mayBeZero) })
}

// skipLastWait puts the wait under a test that another round will come.
func (r retry) skipLastWait(wait *flow.Node) (fix analysis.SuggestedFix) {
	first, last := r.waitStatements(wait)
	if !first.Valid() {
		return fix
	}
	test, edits := r.hasNextRound(first)
	if test == "" {
		return fix
	}
	// The test goes before the wait's comment, and both ends keep clear of the edits that make a wait cancellable.
	start := r.afterComment(endOfPrevious(first))
	end := r.Pass.Fset.File(start).LineStart(r.line(last.Node().End()) + 1)
	if r.hasCodeBetween(r.lineEnd(last.Node()), end) {
		return fix
	}
	for line := r.line(start) + 1; line < r.line(first.Node().Pos()) && r.isBlank(start, line); line++ {
		start = r.Pass.Fset.File(start).LineStart(line)
	}
	edits = append(edits, insert(start, "\nif "+test+" {"), insert(end, "}\n"))
	return analysis.SuggestedFix{Message: "Skip the last wait", TextEdits: edits}
}

func (r retry) isBlank(in token.Pos, line int) bool {
	file := r.Pass.Fset.File(in)
	return !r.hasCodeBetween(file.LineStart(line), file.LineStart(line+1))
}

func endOfPrevious(stmt inspector.Cursor) token.Pos {
	if previous, ok := stmt.PrevSibling(); ok && isInList(previous) {
		return previous.Node().End()
	}
	switch list := stmt.Parent().Node().(type) {
	case *ast.CaseClause:
		return list.Colon + 1
	case *ast.CommClause:
		return list.Colon + 1
	}
	return stmt.Parent().Node().Pos() + 1
}

// waitStatements returns the statements that do the wait and nothing else, if there are such.
func (r retry) waitStatements(wait *flow.Node) (first, last inspector.Cursor) {
	for last = r.TextOf(wait); !isInList(last) && last != r.Syntax && last != r.Root; {
		last = last.Parent()
	}
	switch stmt := last.Node().(type) {
	case *ast.ExprStmt:
	case *ast.SelectStmt:
		for n := range ast.Preorder(stmt) {
			if is[*ast.AssignStmt](n) || is[*ast.IncDecStmt](n) || is[*ast.BranchStmt](n) && n.(*ast.BranchStmt).Tok == token.CONTINUE {
				return first, last
			}
		}
	case *ast.IfStmt:
		if init, ok := stmt.Init.(*ast.AssignStmt); stmt.Else != nil || ok && init.Tok != token.DEFINE {
			return first, last
		}
	default:
		return first, last
	}
	// A timer that is made for this wait goes with it.
	if previous, ok := last.PrevSibling(); ok && is[*ast.AssignStmt](previous.Node()) {
		name, _ := previous.Node().(*ast.AssignStmt).Lhs[0].(*ast.Ident)
		if timer := r.Pass.TypesInfo.Defs[name]; timer != nil && timer.Type().String() == "*time.Timer" &&
			len(r.Mentions(timer, last)) == len(r.Mentions(timer, r.Syntax)) {
			return previous, last
		}
	}
	return last, last
}

// hasNextRound spells a test that the loop will go round again, for the headers that make it plain.
// A range may need an edit to give it a counter.
func (r retry) hasNextRound(at inspector.Cursor) (test string, edits []analysis.TextEdit) {
	var counter, bound ast.Expr
	switch loop := r.Syntax.Node().(type) {
	case *ast.ForStmt:
		cond, isComparison := loop.Cond.(*ast.BinaryExpr)
		for isComparison && cond.Op == token.LAND {
			cond, isComparison = cond.X.(*ast.BinaryExpr)
		}
		step, isStep := loop.Post.(*ast.IncDecStmt)
		if !isComparison || !isStep || types.ExprString(cond.X) != types.ExprString(step.X) {
			return "", nil
		}
		counter, bound = cond.X, cond.Y
		test = map[[2]token.Token]string{
			{token.INC, token.LSS}: "%s < %s-1", {token.INC, token.LEQ}: "%s < %s",
			{token.DEC, token.GTR}: "%s > %s+1", {token.DEC, token.GEQ}: "%s > %s",
		}[[2]token.Token{step.Tok, cond.Op}]
	case *ast.RangeStmt:
		counter, bound = loop.Key, loop.X
		test = map[code.Kind]string{code.Int: "%s < %s-1", code.Slice: "%s < len(%s)-1"}[code.KindOf(r.Pass.TypesInfo.TypeOf(bound))]
		if counter == nil || types.ExprString(counter) == "_" {
			name := r.freshName("attempt", "try", "round")
			if edits = []analysis.TextEdit{insert(loop.Range, name+" := ")}; counter != nil {
				edits = []analysis.TextEdit{replace(counter, name)}
			}
			if counter = ast.NewIdent(name); name == "" || loop.Tok == token.ASSIGN {
				return "", nil
			}
		}
	}
	if test == "" || !r.isSteady(counter, at) || !r.isSteady(bound, at) {
		return "", nil
	}
	test = fmt.Sprintf(test, types.ExprString(counter), types.ExprString(bound))
	if sum := plainSum.FindStringSubmatch(test); sum != nil {
		n, _ := strconv.Atoi(sum[2])
		step, _ := strconv.Atoi(sum[3])
		test = sum[1] + strconv.Itoa(n+step)
	}
	return test, edits
}

// plainSum matches a test such as `i < 3-1`, which reads better as `i < 2`.
var plainSum = regexp.MustCompile(`^(.* [<>] )(0|[1-9]\d{0,8})([+-]1)$`)

// isSteady reports whether a part of the loop's header means the same at a place in its body.
func (r retry) isSteady(e ast.Expr, at inspector.Cursor) bool {
	body, _ := r.Syntax.LastChild()
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if fun := r.Pass.TypesInfo.Types[n.Fun]; !fun.IsType() && !fun.IsBuiltin() {
				return false
			}
		case *ast.CompositeLit:
			return false
		case *ast.Ident:
			v, isVariable := r.Pass.TypesInfo.ObjectOf(n).(*types.Var)
			if isVariable && (!v.IsField() && !r.IsVisible(v, at) || slices.ContainsFunc(r.Mentions(v, body), isWritten)) {
				return false
			}
		}
	}
	return true
}

func isWritten(use inspector.Cursor) bool {
	if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
		use = use.Parent()
	}
	kind := use.ParentEdgeKind()
	return kind == edge.AssignStmt_Lhs || kind == edge.IncDecStmt_X || kind == edge.UnaryExpr_X
}
