// Package flow follows the paths through one function, and leaves out those
// that contradict themselves, such as err == nil followed by err != nil.
package flow

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Kind says what a step does.
type Kind int

// The kinds of step.
const (
	Join   Kind = iota // nothing: paths meet here, or part for a reason that is not modelled
	Do                 // a simple statement or expression
	Test               // one operand of && and ||; Next is where true and false lead
	Set                // stores the outcome of the tests before it in a boolean variable
	Range              // the head of a range loop; Next is the body and the exit
	Select             // the start of a select
	Case               // the case of a select that was chosen
)

// Step is a node of the graph. A step with no Next ends the function.
type Step struct {
	Kind Kind
	// Node is the step's statement, expression or clause. A Join has none.
	Node ast.Node
	Pos  token.Pos
	// Cond is the condition of a Test. For `switch x { case y: }` it is x == y.
	Cond ast.Expr
	Next []*Step
	// Outcome is what a Set stores.
	Outcome Value
}

// Code returns the part of the step's node that runs at the step, without any nested statements.
func (s *Step) Code() ast.Node {
	switch s.Kind {
	case Do:
		return s.Node
	case Test:
		return s.Cond
	case Case:
		return s.Node.(*ast.CommClause).Comm
	default:
		return &ast.EmptyStmt{}
	}
}

// Graph is the control flow of a function: go/cfg's, cut finer.
type Graph struct {
	source.Func
	Src   *source.Package
	Steps []*Step
	// Heads has the step at which each for, range and labelled statement starts a round.
	Heads map[ast.Stmt]*Step
	// tested counts the tests of each question. One that is asked once need not be remembered.
	tested map[string]int
	// caller is set in the graph of a predicate. It ends recursion.
	caller *source.Frame

	writes        source.Memo[*Step, []source.Write]
	keys          source.Memo[[2]ast.Expr, string]
	nilPredicates source.Memo[*ast.CallExpr, bool]
	yields        source.Memo[*Step, bool]
}

// Build makes the graph of fn.
func Build(src *source.Package, fn source.Func) *Graph { return build(src, fn, nil) }

func build(src *source.Package, fn source.Func, caller *source.Frame) *Graph {
	g := &Graph{Func: fn, Src: src, Heads: map[ast.Stmt]*Step{}, tested: map[string]int{}, caller: caller}
	blocks := cfg.New(fn.Body, src.MayReturn).Blocks
	entries := make([]*Step, len(blocks))
	for _, block := range blocks {
		if block.Live && !isPastLastCase(block) {
			entries[block.Index] = g.entry(block)
		}
	}
	for _, block := range blocks {
		var next []*Step
		for _, successor := range block.Succs {
			if entry := entries[successor.Index]; entry != nil {
				next = append(next, entry)
			}
		}
		if entry := entries[block.Index]; entry != nil {
			entry.Next = g.chain(block, next)
		}
	}
	return g
}

// isPastLastCase recognises the dead end that go/cfg puts after a select with no default.
func isPastLastCase(block *cfg.Block) bool {
	return block.Kind == cfg.KindSelectAfterCase && len(block.Nodes)+len(block.Succs) == 0
}

func (g *Graph) add(kind Kind, n ast.Node, next ...*Step) *Step {
	step := &Step{Kind: kind, Node: n, Next: next}
	if n != nil {
		step.Pos = n.Pos()
	}
	g.Steps = append(g.Steps, step)
	return step
}

func (g *Graph) entry(block *cfg.Block) *Step {
	step := g.add(Join, nil)
	step.Pos = block.Stmt.Pos()
	switch block.Kind {
	case cfg.KindSelectCaseBody:
		step.Kind, step.Node = Case, block.Stmt
	case cfg.KindRangeLoop:
		step.Kind, step.Node = Range, block.Stmt
		g.Heads[block.Stmt] = step
	case cfg.KindForLoop, cfg.KindLabel:
		g.Heads[block.Stmt] = step
	case cfg.KindForBody:
		if block.Stmt.(*ast.ForStmt).Cond == nil {
			g.Heads[block.Stmt] = step
		}
	case cfg.KindForDone, cfg.KindRangeDone:
		step.Pos = block.Stmt.End()
	}
	return step
}

// chain turns the nodes of a block into steps, last first, and returns where its entry leads.
func (g *Graph) chain(block *cfg.Block, next []*Step) []*Step {
	nodes := block.Nodes
	if len(next) == 2 && block.Succs[0].Kind == cfg.KindSwitchCaseBody {
		next = g.errorTypeCase(block.Succs[0].Stmt.(*ast.CaseClause), next)
	}
	if len(next) == 2 && len(nodes) > 0 {
		last := nodes[len(nodes)-1]
		if cond := g.condition(last); cond != nil {
			next = []*Step{g.test(last, cond, next[0], next[1])}
			nodes = nodes[:len(nodes)-1]
		}
	}
	for i := len(nodes) - 1; i >= 0; i-- {
		if step := g.statement(nodes[i], next); step != nil {
			next = []*Step{step}
		}
	}
	return next
}

// errorTypeCase turns a case of `switch err.(type)` into a test of whether err is nil.
// Next is the case's body and the next case. It is returned as it is for any other switch.
func (g *Graph) errorTypeCase(clause *ast.CaseClause, next []*Step) []*Step {
	stmt, ok := g.Src.Parent(g.Src.Parent(clause)).(*ast.TypeSwitchStmt)
	if !ok {
		return next
	}
	err := source.All[*ast.TypeAssertExpr](stmt.Assign)[0].X
	hasNil := slices.ContainsFunc(clause.List, func(e ast.Expr) bool { return g.Src.Types[e].IsNil() })
	switch {
	case g.Src.Var(err) == nil || !source.IsError(g.Src.TypeOf(err)):
		return next
	case !hasNil:
		whichType := g.add(Join, nil, next...)
		whichType.Pos = clause.Pos()
		return []*Step{g.test(err, err, whichType, next[1])}
	case len(clause.List) == 1:
		return []*Step{g.test(err, err, next[1], next[0])}
	}
	return next
}

// condition returns what a branch at n asks, or nil if n is no condition.
func (g *Graph) condition(n ast.Node) ast.Expr {
	e, ok := n.(ast.Expr)
	if !ok {
		return nil
	}
	switch parent := g.Src.Parent(e).(type) {
	case *ast.IfStmt, *ast.ForStmt:
		return e
	case *ast.CaseClause:
		if stmt, ok := g.Src.Parent(g.Src.Parent(parent)).(*ast.SwitchStmt); ok && stmt.Tag != nil {
			return &ast.BinaryExpr{X: stmt.Tag, OpPos: e.Pos(), Op: token.EQL, Y: e}
		}
		return e
	}
	return nil
}

// test splits cond at && || and !, so that each step asks one question.
func (g *Graph) test(n ast.Node, cond ast.Expr, yes, no *Step) *Step {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return g.test(e.X, e.X, no, yes)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			return g.test(e.X, e.X, g.test(e.Y, e.Y, yes, no), no)
		case token.LOR:
			return g.test(e.X, e.X, yes, g.test(e.Y, e.Y, yes, no))
		}
	}
	step := g.add(Test, n, yes, no)
	step.Cond = ast.Unparen(cond)
	subject, _ := g.Question(step.Cond)
	g.tested[g.key(subject)]++
	return step
}

func (g *Graph) statement(n ast.Node, next []*Step) *Step {
	switch parent := g.Src.Parent(n).(type) {
	case *ast.CommClause:
		// go/cfg lists the communications of all cases before it branches.
		if parent.Comm == n {
			return g.selectStart(parent, next)
		}
	case *ast.AssignStmt:
		return nil // The target of a case's receive, which the Case step writes.
	}
	if cond := g.storedCondition(n); cond != nil {
		yes, no := g.add(Set, n, next...), g.add(Set, n, next...)
		yes.Outcome, no.Outcome = Yes, No
		return g.test(cond, cond, yes, no)
	}
	return g.add(Do, n, next...)
}

func (g *Graph) selectStart(clause *ast.CommClause, next []*Step) *Step {
	stmt := g.Src.Parent(g.Src.Parent(clause)).(*ast.SelectStmt)
	for _, earlier := range source.Cases(stmt) {
		if earlier.Comm != nil && earlier.Pos() < clause.Pos() {
			return nil
		}
	}
	return g.add(Select, stmt, next...)
}

// storedCondition returns the right side of a statement such as `isLast := i == n-1`.
func (g *Graph) storedCondition(n ast.Node) ast.Expr {
	writes := g.Src.WritesBy(n)
	if len(writes) != 1 || writes[0].Op != token.ASSIGN {
		return nil
	}
	if value := g.Src.Types[writes[0].Value]; value.Value == nil && source.IsBool(value.Type) {
		return writes[0].Value
	}
	return nil
}
