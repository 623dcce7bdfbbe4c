package retryloop

// This file goes through the loops of each function's graph, and ties those that are retries to their text.

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

// Find returns the retries that f's text holds or starts, and its graph if it needed one.
// Functions that call each other give the same retry, each from its own side.
func (s *Source) Find(f *code.Func) ([]*Retry, *flow.Graph) {
	if f.IsLoopBody || !mayRetry(f) {
		return nil, nil
	}
	g := flow.Build(f)
	var found []*Retry
	for _, loop := range g.Loops {
		if r := s.retryOf(loop); r != nil {
			found = append(found, r)
		}
	}
	return found, g
}

// mayRetry spares most functions the cost of a graph.
func mayRetry(f *code.Func) bool {
	return f.Has(func(step *code.Step) bool {
		mayRepeat := step.IsRepeated || f.Cycle != ""
		return mayRepeat && (f.Waits || step.Purpose == code.Operation && step.CanFail()) ||
			step.Func != nil && (step.Func.IsLoopBody || step.Func.Role == code.Repeater) ||
			library.Lookup(step) != nil
	})
}

func (s *Source) retryOf(loop *flow.Loop) *Retry {
	frame := loop.Head.Frame
	// A literal and a recursive partner have graphs of their own, in which their statements are found.
	isOwnText := frame.Kind <= flow.Callback && s.isPartOf(frame, loop.Entry.Frame)
	if !isOwnText && frame.Kind != flow.Repeater {
		return nil
	}
	r := s.describe(loop)
	body := r.repeatedBody()
	switch {
	case isOwnText && loop.IsRecursion:
		r.Form, r.Syntax = Recursion, s.CursorOf(s.Code.Syntax[frame.Func])
	case isOwnText:
		r.Form = Statement
	case !s.isPartOf(loop.Head.Site().Frame, loop.Entry.Frame):
		return nil
	case body != nil && body.IsLoopBody:
		r.Form, r.Syntax = Iterator, s.CursorOf(s.Code.Syntax[body])
	case frame.Library == nil && !s.helperRetries(loop.Head):
		return nil
	default:
		r.Form, r.Syntax, r.Library, r.Call = Callback, s.At(loop.Head), frame.Library, frame.Call
		return r
	}
	if !r.retries() {
		return nil
	}
	if r.Form == Statement {
		r.Syntax = r.statement()
	}
	return r
}

func (s *Source) describe(loop *flow.Loop) *Retry {
	r := &Retry{Loop: loop, Source: s}
	r.findWaits()
	r.findCounts()
	r.findLimits()
	r.findEvidence()
	r.findAttempts()
	return r
}

// isPartOf reports whether frame is root, or the body of a range statement in it.
func (s *Source) isPartOf(frame, root *flow.Frame) bool {
	return frame == root || frame.Func.IsLoopBody && frame.Kind == flow.Callback && s.isPartOf(frame.Call.Site().Frame, root)
}

// repeatedBody returns the first literal or range body of the function's text that the loop runs.
func (r *Retry) repeatedBody() *code.Func {
	for _, n := range r.Round {
		if n.Frame.Kind == flow.Callback && n.Frame.Call.Site() == r.Head.Site() {
			return n.Frame.Func
		}
	}
	return nil
}

type helperLoop struct {
	helper *code.Func
	head   int
}

// helperRetries asks the helper alone whether its loop retries a callback, so that all its callers get one answer.
func (s *Source) helperRetries(head *flow.Node) bool {
	key := helperLoop{head.Frame.Func, head.StepIndex}
	if s.helpersRetry == nil {
		s.helpersRetry = map[helperLoop]bool{}
	}
	if _, ok := s.helpersRetry[key]; !ok {
		g := flow.Build(key.helper)
		s.helpersRetry[key] = slices.ContainsFunc(g.Loops, func(loop *flow.Loop) bool {
			if loop.Head.Frame != g.Entry.Frame || loop.Head.StepIndex != key.head {
				return false
			}
			r := s.describe(loop)
			return slices.ContainsFunc(r.Attempts, func(n *flow.Node) bool { return n.FuncValue != nil }) && r.retries()
		})
	}
	return s.helpersRetry[key]
}

// statement returns the label that a goto leads back to, or else the innermost loop around all that repeats.
func (r *Retry) statement() inspector.Cursor {
	function := r.CursorOf(r.Code.Syntax[r.Head.Frame.Func])
	for label := range function.Preorder((*ast.LabeledStmt)(nil)) {
		if label.Node().(*ast.LabeledStmt).Label.Name == r.Head.Name {
			return label
		}
	}
	start, end := r.Span()
	for loop := range r.Spanning(start, end).Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return loop
	}
	return function
}

// Span returns where the retry's text starts and ends.
func (r *Retry) Span() (start, end token.Pos) {
	if r.Syntax.Valid() {
		start, end = r.Syntax.Node().Pos(), r.Syntax.Node().End()
	}
	for _, n := range r.Round {
		if n.Frame == r.Head.Frame && r.Form == Statement && n.Pos.IsValid() {
			if end = max(end, n.Pos+1); !start.IsValid() || n.Pos < start {
				start = n.Pos
			}
		}
	}
	return start, end
}
