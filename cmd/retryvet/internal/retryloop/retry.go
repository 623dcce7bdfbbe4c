// Package retryloop finds the retries of a package, and says of each where it tries, where it
// waits and what limits it. It does not judge them.
//
// A retry ends when an attempt works. A worker, a keep-alive or a pager has the same parts, but
// goes on because its call worked:
//
//	for try() != nil { sleep() }               // a retry
//	for !isReady() { sleep() }                 // a poll, which is taken for one too
//	for ping() == nil { sleep() }              // a keep-alive
//	for token != "" { token = page(token) }    // a pager
//
// Telling them apart is what keeps the rules quiet on correct code. It is done in classify.go.
package retryloop

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

// Retry is a loop that repeats an attempt until it works.
type Retry struct {
	*flow.Loop
	*Source
	Form Form
	// Syntax is the statement, the recursive function, or the call that is given the callback.
	Syntax inspector.Cursor
	// Library is set if the loop is a library's, and Call is then the node that calls it.
	Library *library.Retrier
	Call    *flow.Node
	// Attempts has the nodes that call something that can fail, or take a fresh look at what is awaited.
	Attempts []*flow.Node
	// Waits has the nodes that let time pass between attempts. There may be none.
	Waits []*flow.Node
	// Counts has the nodes that add or take 1 from what they gave in the round before.
	Counts []*flow.Node
	// Limits has the branches at which a count can end the loop.
	Limits []*flow.Node

	counted  map[*flow.Node]bool
	evidence map[*flow.Node]evidence
}

// Form is how a retry is written.
type Form int

// The forms.
const (
	Statement Form = iota // a for statement, or a goto
	Recursion             // a function that calls itself, or several that call each other
	Iterator              // a range over a function, which may hold the wait and the limit
	Callback              // a function that is given to a retry helper or a library
)

// Source is the package in which retries are looked for.
type Source struct {
	Pass *analysis.Pass
	Code *code.Package
	Root inspector.Cursor

	// helpersRetry remembers which helpers' loops are retries.
	helpersRetry map[helperLoop]bool
	declarations []inspector.Cursor
	lastRead     *token.File
	lastText     []byte
}

// At returns the innermost syntax at a node's place in the package's text.
func (s *Source) At(n *flow.Node) inspector.Cursor {
	return s.Spanning(n.Site().Pos, n.Site().Pos+1)
}

// TextOf returns the call, the statement or the expression that a finding about n points to.
func (r *Retry) TextOf(n *flow.Node) inspector.Cursor {
	if literal, ok := r.Code.Syntax[n.Func].(*ast.FuncLit); ok && n.Op == code.Closure {
		return r.CursorOf(literal)
	}
	if !n.Site().Pos.IsValid() || r.Form == Iterator && n.Site() == r.Head.Site() {
		return r.Syntax
	}
	text := r.At(n)
	// go/ssa makes a plain receive of a select with one case.
	if stmt := text.Parent(); n.Op == code.Receive && stmt.ParentEdgeKind() == edge.CommClause_Comm {
		return stmt.Parent().Parent().Parent()
	}
	return text
}

// CursorOf finds n in the package's text.
func (s *Source) CursorOf(n ast.Node) inspector.Cursor {
	for outer := range s.Spanning(n.Pos(), n.End()).Enclosing() {
		if outer.Node() == n {
			return outer
		}
	}
	return s.Root
}

// Spanning returns the innermost syntax around a range. It finds the declaration by halving, since a file may have thousands.
func (s *Source) Spanning(start, end token.Pos) inspector.Cursor {
	if s.declarations == nil {
		for file := range s.Root.Children() {
			s.declarations = slices.AppendSeq(s.declarations, file.Children())
		}
		slices.SortFunc(s.declarations, func(a, b inspector.Cursor) int { return cmp.Compare(a.Node().End(), b.Node().End()) })
	}
	i, _ := slices.BinarySearchFunc(s.declarations, end, func(c inspector.Cursor, end token.Pos) int { return cmp.Compare(c.Node().End(), end) })
	if i < len(s.declarations) {
		if found, ok := s.declarations[i].FindByPos(start, end); ok {
			return found
		}
	}
	return s.Root
}

// Text returns a file's bytes, or none if the driver cannot read it.
func (s *Source) Text(file *token.File) []byte {
	if file != s.lastRead {
		s.lastRead = file
		s.lastText, _ = s.Pass.ReadFile(file.Name())
	}
	return s.lastText
}

// IsAttempt reports whether n is one of the attempts.
func (r *Retry) IsAttempt(n *flow.Node) bool { return slices.Contains(r.Attempts, n) }

// IsWait reports whether the path waits at n. A select has waited only if its timer has won.
func (r *Retry) IsWait(n *flow.Node) bool {
	if channel := n.Channel(); channel != nil {
		return channel.Kind == code.Timer && r.Has(n) && slices.Contains(r.Waits, n.Args[0])
	}
	return n.Op != code.Select && slices.Contains(r.Waits, n)
}

func (r *Retry) findWaits() {
	r.Waits = flow.Filter(r.Round, func(n *flow.Node) bool {
		goesOn := func(choice *flow.Node) bool {
			return choice.Channel() != nil && choice.Channel().Kind == code.Timer && r.Has(choice)
		}
		// A select whose timers all end the loop has a timeout, and no wait.
		return n.Wait != nil && r.Owns(n) && (n.Op != code.Select || slices.ContainsFunc(n.Next, goesOn))
	})
}
