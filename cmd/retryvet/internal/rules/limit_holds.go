package rules

// limit-holds: a retry that counts its attempts is meant to end by that count. These do not:
//
//	for { …; retries-- }                               // never tested
//	for { failures := 0; …; failures++; if … }         // reset in each round
//	if retries > 0 { return get(retries) }             // passed on unchanged
//	wait.Backoff{Steps: 100, Cap: time.Minute, …}      // the library stops at Cap
//
// The rule is silent on a count that is only there for messages, and on one that is spared for some particular error.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

func limitHolds(r retry) []Finding {
	if r.Library != nil && r.Library.StopsAtCap {
		return r.capOverrulesSteps()
	}
	if r.isBorrowed() {
		return nil
	}
	if len(r.Limits) > 0 {
		return r.callThatDoesNotCount()
	}
	for _, n := range r.Round {
		if advice := r.faultOfCount(n); advice != "" {
			return []Finding{r.findingAt(n, "%s", advice)}
		}
	}
	return nil
}

// callThatDoesNotCount finds one recursive call that passes the count on unchanged, where others count.
func (r retry) callThatDoesNotCount() []Finding {
	counts := func(s *values.State, _ bool) bool {
		return slices.Contains(r.Counts, s.At) || r.mayBeLimit(s) || retryloop.FindsServerBusy(s) // A 429 is often spared on purpose.
	}
	for _, attempt := range r.Calls() {
		if _, again := r.RetriesAnyError(attempt, counts); again != nil && r.Form == retryloop.Recursion {
			return []Finding{r.findingAt(again, "this call passes the count on unchanged, so one error can be retried for ever; count this attempt too")}
		}
	}
	return nil
}

func (r retry) faultOfCount(n *flow.Node) string {
	switch {
	case !r.Owns(n):
	case slices.Contains(r.Counts, n) && n.Op == code.Binary && r.isNeverTested(n):
		return "this count is never tested, so it cannot end the retries; give up when it reaches the limit"
	case r.IsCountTest(n) && r.breaksOnlyASwitch(n):
		return "the break after this test does not leave the loop, so the limit does not hold; return, or break to a label on the loop"
	case n.Op == code.Binary && retryloop.Stepped(n) != nil && r.startsAnew(n):
		return "this count starts anew in each round, so it never reaches its limit; set it once, before the retries"
	case n.IsComparison() && r.standsStill(n):
		return "the count in this test never changes, so it cannot end the retries; count each attempt"
	}
	return ""
}

// Where no round changes or tests a number, only its name shows what it is for.
var (
	countName = regexp.MustCompile(`(?i)attempt|tries|retry|left|remaining|fail|budget|^(n|i|count)$`)
	limitName = regexp.MustCompile(`(?i)max|limit|tries|attempts`)
)

// isNeverTested reports whether a count goes nowhere but into messages and delays, though it is plainly meant for a limit:
// it counts down, or serves nothing at all, or is shown beside a limit, or the function is given one that it does not use.
func (r retry) isNeverTested(count *flow.Node) bool {
	name := nameOf(retryloop.Stepped(count))
	isLimit := func(e ast.Expr) bool {
		text := types.ExprString(e)
		return code.KindOf(r.Pass.TypesInfo.TypeOf(e)) == code.Int && limitName.MatchString(strings.ReplaceAll(text, name, ""))
	}
	isForLimit := count.Token == token.SUB || slices.ContainsFunc(r.Nodes, func(n *flow.Node) bool {
		return n.Op == code.Param && n.Kind == code.Int && len(r.Uses(n)) == 0 && limitName.MatchString(n.Name)
	}) || countName.MatchString(name) && slices.Equal(r.Uses(count), []*flow.Node{count})
	isUsed := false
	flow.Reach([]*flow.Node{count}, func(n *flow.Node) (derived []*flow.Node) {
		for _, use := range r.Uses(n) {
			switch {
			case use.Op == code.Call && use.Purpose == code.Message:
				message, ok := r.At(use).Node().(*ast.CallExpr)
				isForLimit = isForLimit || ok && name != "" && slices.ContainsFunc(message.Args, isLimit)
			case use.Op == code.Binary && !use.IsComparison():
				derived = append(derived, use)
			case use.Wait == nil:
				isUsed = true
			}
		}
		return derived
	})
	return isForLimit && !isUsed
}

func nameOf(n *flow.Node) string {
	if n.Op == code.Load {
		return n.Args[0].Name
	}
	return n.Name
}

// breaksOnlyASwitch recognises `if n >= limit { break }` in a case of a switch or a select.
func (r retry) breaksOnlyASwitch(test *flow.Node) bool {
	stmt, ok := r.At(test).Parent().Node().(*ast.IfStmt)
	if !ok || test != test.Site() || len(stmt.Body.List) == 0 || test.Token != token.GTR && test.Token != token.GEQ && test.Token != token.EQL {
		return false
	}
	jump, ok := stmt.Body.List[len(stmt.Body.List)-1].(*ast.BranchStmt)
	setsSomething := slices.ContainsFunc(stmt.Body.List, func(stmt ast.Stmt) bool { return is[*ast.AssignStmt](stmt) })
	return ok && jump.Tok == token.BREAK && jump.Label == nil && !setsSomething && countName.MatchString(types.ExprString(stmt.Cond))
}

// startsAnew reports whether `n++` always starts from a value that no round has changed, and then decides whether to give up.
func (r retry) startsAnew(step *flow.Node) bool {
	text := r.At(step)
	for text.Node() != nil && !is[ast.Stmt](text.Node()) {
		text = text.Parent()
	}
	assign, isAssignment := text.Node().(*ast.AssignStmt)
	isStatement := is[*ast.IncDecStmt](text.Node()) || isAssignment && (assign.Tok == token.ADD_ASSIGN || assign.Tok == token.SUB_ASSIGN ||
		strings.HasPrefix(types.ExprString(assign.Rhs[0]), types.ExprString(assign.Lhs[0])+" "))
	return isStatement && step == step.Site() && all(r.Sources(retryloop.Stepped(step)), r.isInvariant) &&
		slices.ContainsFunc(r.Uses(step), func(test *flow.Node) bool { return r.decidesEnd(test) && !r.IsFetched(test) })
}

// isInvariant recognises a constant, and a setting that no round writes to.
func (r retry) isInvariant(n *flow.Node) bool {
	return n.Op == code.Const || n.Op == code.Param || n.Op == code.Load && n.Var != nil && !slices.ContainsFunc(n.Var.Writers, r.Has)
}

func (r retry) decidesEnd(test *flow.Node) bool {
	return test.IsComparison() && slices.ContainsFunc(r.Round, func(branch *flow.Node) bool {
		return r.MayEnd(branch) && slices.Contains(r.Tests(branch), test)
	})
}

// standsStill reports whether a test that can end the loop compares a local count that no round changes.
func (r retry) standsStill(test *flow.Node) bool {
	text, ok := r.At(test).Node().(*ast.BinaryExpr)
	if !ok || test != test.Site() || test.Args[0].Kind != code.Int || len(r.Counts) > 0 || !r.decidesEnd(test) {
		return false
	}
	name, ok := text.X.(*ast.Ident)
	if _, isVariable := r.Pass.TypesInfo.Uses[name].(*types.Var); !ok || !isVariable || !countName.MatchString(name.Name) {
		return false
	}
	isOwn := func(n *flow.Node) bool { return n.Op == code.Const || n.Op == code.Param }
	if !all(r.Sources(test.Args[0]), isOwn) || !all(r.Sources(test.Args[1]), r.isInvariant) {
		return false
	}
	return slices.ContainsFunc(r.Calls(), func(attempt *flow.Node) bool {
		isEndless, _ := r.RetriesAnyError(attempt, func(s *values.State, _ bool) bool { return r.mayBeLimit(s) })
		return isEndless
	})
}

// capOverrulesSteps plays Kubernetes' wait.Backoff, which sets Steps to 0 once the delay has passed Cap.
func (r retry) capOverrulesSteps() []Finding {
	for _, arg := range r.Syntax.Node().(*ast.CallExpr).Args {
		fields := r.constantFields(arg)
		delay, factor, steps, most := fields["Duration"], fields["Factor"], fields["Steps"], fields["Cap"]
		if delay <= 0 || factor <= 1 || most <= 0 {
			continue
		}
		attempts := 1
		for delay *= factor; delay <= most; delay *= factor {
			attempts++
		}
		if float64(attempts) < steps {
			return []Finding{r.findingAt(r.Call, "the delay passes Cap after %d attempts, and that ends the retries, whatever Steps says; "+
				"drop Cap, or use DelayFunc().Until", attempts)}
		}
	}
	return nil
}

// constantFields reads a struct literal, or a variable that is set to one and is then only copied.
func (r retry) constantFields(e ast.Expr) map[string]float64 {
	if name, ok := e.(*ast.Ident); ok {
		v, ok := r.Pass.TypesInfo.Uses[name].(*types.Var)
		isChanged := func(use inspector.Cursor) bool {
			return isWritten(use) || use.ParentEdgeKind() == edge.SelectorExpr_X && isWritten(use.Parent())
		}
		if !ok || len(r.ValuesOf(v, r.Syntax)) != 1 || slices.ContainsFunc(r.Mentions(v, r.Root), isChanged) {
			return nil
		}
		e = r.ValuesOf(v, r.Syntax)[0].Node().(ast.Expr)
	}
	fields := map[string]float64{}
	if literal, ok := e.(*ast.CompositeLit); ok {
		for _, element := range literal.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok && code.KindOf(r.Pass.TypesInfo.TypeOf(field.Value)).IsNumber() {
				if value := r.Pass.TypesInfo.Types[field.Value].Value; value != nil {
					fields[types.ExprString(field.Key)], _ = constant.Float64Val(value)
				}
			}
		}
	}
	return fields
}
