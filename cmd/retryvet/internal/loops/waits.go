package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Wait is a place where a loop lets time pass.
type Wait struct {
	// Step is the step of the loop that waits, itself or through a helper.
	Step *flow.Step
	// Node is the sleep, the receive, the select or the range over a ticker.
	Node ast.Node
	// Frame is the call of the helper that Node is in, if it is in one.
	Frame *source.Frame
	// Lengths are the durations that may be slept or put on the timer. There may be none in sight.
	Lengths []ast.Expr
	// IsDeaf says that nothing but time ends the wait.
	IsDeaf bool
}

// Helpers returns the calls that lead from the loop to the wait, outermost first.
func (l *Loop) Helpers(w Wait) []*source.Frame {
	var helpers []*source.Frame
	for frame := w.Frame; frame != l.Frame; frame = frame.Caller {
		helpers = append(helpers, frame)
	}
	slices.Reverse(helpers)
	return helpers
}

// Site returns the wait as the loop's text has it: the wait itself, or the call of its helper.
func (l *Loop) Site(w Wait) ast.Node {
	if helpers := l.Helpers(w); len(helpers) > 0 {
		return helpers[0].Call
	}
	return w.Node
}

// WaitsAt returns the waits of one step.
func (l *Loop) WaitsAt(step *flow.Step) []Wait {
	return slices.DeleteFunc(slices.Clone(l.Waits), func(w Wait) bool { return w.Step != step })
}

func (l *Loop) findWaits() {
	for _, step := range l.Round {
		if !l.Owns(step) {
			continue
		}
		var waits []Wait
		switch step.Kind {
		case flow.Do, flow.Test:
			waits = l.finder.waitsIn(step.Code(), l.Frame)
		case flow.Select, flow.Range:
			waits = l.finder.waitsOf(step.Node, l.Frame)
		}
		for _, w := range waits {
			w.Step = step
			if step.Kind == flow.Select {
				w.Lengths = nil
				ticks := l.Ticks(step)
				if len(ticks) == 0 {
					continue // Its timers only end the loop.
				}
				for _, tick := range ticks {
					w.Lengths = append(w.Lengths, timerLengths(l.Src, ChannelOf(tick), l.Frame)...)
				}
			}
			l.Waits = append(l.Waits, w)
		}
	}
}

// CasesOf returns the Case steps of a Select step.
func (l *Loop) CasesOf(selectStep *flow.Step) []*flow.Step {
	var cases []*flow.Step
	for _, step := range l.Steps {
		if step.Kind == flow.Case && l.Src.Parent(l.Src.Parent(step.Node)) == selectStep.Node {
			cases = append(cases, step)
		}
	}
	return cases
}

// Ticks returns the cases of a Select step in which a timer has fired and the loop goes on.
func (l *Loop) Ticks(selectStep *flow.Step) []*flow.Step {
	return slices.DeleteFunc(l.CasesOf(selectStep), func(step *flow.Step) bool {
		return !l.Has(step) || !source.IsTimerChannel(l.Src.TypeOf(ChannelOf(step)))
	})
}

// ChannelOf returns the channel that a Case step receives from, or nil.
func ChannelOf(step *flow.Step) ast.Expr { return source.Channel(step.Node.(*ast.CommClause)) }

// waitsIn returns the waits anywhere in root that hold up the goroutine running it.
func (f *Finder) waitsIn(root ast.Node, frame *source.Frame) []Wait {
	var waits []Wait
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.GoStmt, *ast.DeferStmt:
			return false
		case *ast.CallExpr, *ast.UnaryExpr, *ast.SelectStmt, *ast.RangeStmt:
			waits = append(waits, f.waitsOf(n, frame)...)
		}
		return true
	})
	return waits
}

// waitsOf returns the wait that n is, or the waits of the helper that it calls.
func (f *Finder) waitsOf(n ast.Node, frame *source.Frame) []Wait {
	switch n := n.(type) {
	case *ast.CallExpr:
		if helper := f.src.Enter(n, frame); helper != nil {
			if !f.isWaitHelper(helper) {
				return nil
			}
			return f.helperWaits(helper)
		}
		if length := sleepLength(f.src, n); length != nil {
			return []Wait{{Node: n, Frame: frame, Lengths: []ast.Expr{length}, IsDeaf: len(n.Args) == 1}}
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && isBareTimerReceive(f.src, n) {
			return []Wait{{Node: n, Frame: frame, Lengths: timerLengths(f.src, n.X, frame), IsDeaf: true}}
		}
	case *ast.RangeStmt:
		if isTimer(f.src, n.X, frame) {
			return []Wait{{Node: n, Frame: frame, Lengths: timerLengths(f.src, n.X, frame), IsDeaf: true}}
		}
	case *ast.SelectStmt:
		return selectWaits(f.src, n, frame)
	}
	return nil
}

// helperWaits returns the waits of a function whose job is to wait. One that also does
// something fallible is an attempt, and one that waits in a loop is judged as a loop of its own.
func (f *Finder) helperWaits(helper *source.Frame) []Wait {
	if bringsResult(helper.Signature) {
		return nil
	}
	waits := f.waitsIn(helper.Body, helper)
	for _, w := range waits {
		if isRepeated(f.src, siteIn(helper, w)) {
			return nil
		}
	}
	for _, call := range f.src.Operations(helper.Body) {
		isWait := slices.ContainsFunc(waits, func(w Wait) bool { return siteIn(helper, w) == call })
		if !isWait && f.src.IsFallible(call) && !f.src.IsDiscarded(call) {
			return nil
		}
	}
	return waits
}

// bringsResult reports whether a function returns more than how its wait went, and the next delay.
func bringsResult(signature *types.Signature) bool {
	for result := range signature.Results().Variables() {
		if t := result.Type(); !source.IsError(t) && !source.IsBool(t) && !source.IsNumber(t) {
			return true
		}
	}
	return false
}

// isWaitHelper is asked once of each function, which spares a search of every call chain.
func (f *Finder) isWaitHelper(helper *source.Frame) bool {
	return f.waitHelpers.Get(helper.Node, func() bool {
		return len(f.helperWaits(f.src.Enter(helper.Call, nil))) > 0
	})
}

func siteIn(helper *source.Frame, w Wait) ast.Node {
	site := w.Node
	for frame := w.Frame; frame != helper; frame = frame.Caller {
		site = frame.Call
	}
	return site
}

func isRepeated(src *source.Package, n ast.Node) bool {
	for ; n != nil && !source.Is[*ast.FuncLit](n); n = src.Parent(n) {
		if source.Is[*ast.ForStmt](n) || source.Is[*ast.RangeStmt](n) {
			return true
		}
	}
	return false
}

func selectWaits(src *source.Package, stmt *ast.SelectStmt, frame *source.Frame) []Wait {
	w := Wait{Node: stmt, Frame: frame, IsDeaf: true}
	hasTimer := false
	for _, clause := range source.Cases(stmt) {
		channel := source.Channel(clause)
		switch {
		case clause.Comm == nil:
			return nil
		case source.IsTimerChannel(src.TypeOf(channel)):
			hasTimer = true
			w.IsDeaf = w.IsDeaf && isTimer(src, channel, frame)
			w.Lengths = append(w.Lengths, timerLengths(src, channel, frame)...)
		default:
			w.IsDeaf = false
		}
	}
	if !hasTimer {
		return nil
	}
	return []Wait{w}
}
