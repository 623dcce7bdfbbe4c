package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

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
			waits = waitsIn(l.Src, step.Code(), l.Frame)
		case flow.Select, flow.Range:
			waits = waitsOf(l.Src, step.Node, l.Frame)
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
func waitsIn(src *source.Package, root ast.Node, frame *source.Frame) []Wait {
	var waits []Wait
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.GoStmt, *ast.DeferStmt:
			return false
		case *ast.CallExpr, *ast.UnaryExpr, *ast.SelectStmt, *ast.RangeStmt:
			waits = append(waits, waitsOf(src, n, frame)...)
		}
		return true
	})
	return waits
}

// waitsOf returns the wait that n is, or the waits of the helper that it calls.
func waitsOf(src *source.Package, n ast.Node, frame *source.Frame) []Wait {
	switch n := n.(type) {
	case *ast.CallExpr:
		if helper := src.Enter(n, frame); helper != nil {
			return helperWaits(src, helper)
		}
		if length := sleepLength(src, n); length != nil {
			return []Wait{{Node: n, Frame: frame, Lengths: []ast.Expr{length}, IsDeaf: len(n.Args) == 1}}
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && isBareTimerReceive(src, n) {
			return []Wait{{Node: n, Frame: frame, Lengths: timerLengths(src, n.X, frame), IsDeaf: true}}
		}
	case *ast.RangeStmt:
		if isTimer(src, n.X, frame) {
			return []Wait{{Node: n, Frame: frame, Lengths: timerLengths(src, n.X, frame), IsDeaf: true}}
		}
	case *ast.SelectStmt:
		return selectWaits(src, n, frame)
	}
	return nil
}

// helperWaits returns the waits of a function whose job is to wait. One that also does
// something fallible is an attempt, and one that waits in a loop is judged as a loop of its own.
func helperWaits(src *source.Package, helper *source.Frame) []Wait {
	if !src.MayReachTime(helper) {
		return nil
	}
	waits := waitsIn(src, helper.Body, helper)
	for _, w := range waits {
		if isRepeated(src, siteIn(helper, w)) {
			return nil
		}
	}
	for _, call := range src.Operations(helper.Body) {
		isWait := slices.ContainsFunc(waits, func(w Wait) bool { return siteIn(helper, w) == call })
		if !isWait && src.IsFallible(call) && !src.IsDiscarded(call) {
			return nil
		}
	}
	return waits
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

// sleepLength returns d of time.Sleep(d), and of a clock's Sleep(d) or a library's Sleep(ctx, d).
// Their bodies are out of sight, so the name and the parameters have to do.
func sleepLength(src *source.Package, call *ast.CallExpr) ast.Expr {
	var name string
	if fn := src.Callee(call); fn != nil {
		name = fn.Name()
	} else if v := src.Var(call.Fun); v != nil {
		name = v.Name()
	}
	args := call.Args
	if len(args) == 2 && source.IsContext(src.TypeOf(args[0])) {
		args = args[1:]
	} else if results, ok := src.TypeOf(call).(*types.Tuple); !ok || results.Len() > 0 {
		return nil // A sleep with a result may say that it was interrupted.
	}
	isSleep := strings.HasPrefix(strings.ToLower(name), "sleep")
	if isSleep && len(args) == 1 && source.IsDuration(src.TypeOf(args[0])) {
		return args[0]
	}
	return nil
}

func isBareTimerReceive(src *source.Package, receive *ast.UnaryExpr) bool {
	if !isTimer(src, receive.X, nil) {
		return false
	}
	stmt := src.Parent(receive)
	if clause, ok := src.Parent(stmt).(*ast.CommClause); ok && clause.Comm == stmt {
		return false
	}
	// `if !timer.Stop() { <-timer.C }` drains a timer that has fired.
	branch, ok := src.Parent(src.Parent(stmt)).(*ast.IfStmt)
	return !ok || !source.Contains(branch.Cond, func(e ast.Expr) bool {
		return strings.HasSuffix(src.CalleeName(e), ".Stop")
	})
}

// isTimer tells a timer's channel, which nobody else can send on, from a queue of times.
func isTimer(src *source.Package, channel ast.Expr, frame *source.Frame) bool {
	if !source.IsTimerChannel(src.TypeOf(channel)) {
		return false
	}
	channel, _ = src.Resolve(channel, frame)
	if v := src.Var(channel); v != nil {
		return v.Pkg().Path() == "time" || len(timerLengths(src, channel, frame)) > 0
	}
	return source.Is[*ast.CallExpr](channel) && src.CalleeName(channel) != "make"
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

// timerLengths returns each d of the After(d), NewTimer(d) and Reset(d) calls behind a timer's channel.
func timerLengths(src *source.Package, channel ast.Expr, frame *source.Frame) []ast.Expr {
	timer, _ := src.Resolve(channel, frame)
	if selector, ok := timer.(*ast.SelectorExpr); ok && src.Var(selector).Pkg().Path() == "time" {
		timer = selector.X
	}
	makers := []ast.Expr{timer}
	if v := src.Var(timer); v != nil {
		for _, w := range src.Writes(v) {
			makers = append(makers, w.Value)
		}
		for _, call := range source.All[*ast.CallExpr](src.FuncAround(channel).Body) {
			if src.Var(src.Receiver(call)) == v {
				makers = append(makers, call)
			}
		}
	}
	var lengths []ast.Expr
	for _, maker := range makers {
		if call, ok := maker.(*ast.CallExpr); ok && len(call.Args) == 1 && source.IsDuration(src.TypeOf(call.Args[0])) {
			lengths = append(lengths, call.Args[0])
		}
	}
	return lengths
}

// Grows reports whether the length of w is multiplied by itself, shifted or raised to a power.
func (l *Loop) Grows(w Wait) bool {
	for _, length := range w.Lengths {
		for _, input := range l.Src.Inputs(length, w.Frame) {
			if source.Contains(input, l.isGrowth) {
				return true
			}
		}
	}
	return false
}

func (l *Loop) isGrowth(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		return n.Op == token.SHL && l.Src.Types[n].Value == nil
	case *ast.CallExpr:
		return slices.Contains([]string{"math.Pow", "math.Exp", "math.Exp2", "math.Ldexp"}, l.Src.CalleeName(n))
	}
	return slices.ContainsFunc(l.Src.WritesBy(n), func(w source.Write) bool {
		switch w.Op {
		case token.MUL_ASSIGN, token.SHL_ASSIGN:
			return true
		case token.ADD_ASSIGN:
			return l.Src.MentionsVar(w.Value, w.Var)
		case token.ASSIGN:
			return source.Contains(w.Value, func(e *ast.BinaryExpr) bool {
				isDoubled := e.Op == token.ADD && l.Src.MentionsVar(e.X, w.Var) && l.Src.MentionsVar(e.Y, w.Var)
				return isDoubled || e.Op == token.MUL && l.Src.MentionsVar(e, w.Var)
			})
		}
		return false
	})
}
