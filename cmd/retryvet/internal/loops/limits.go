package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Limit is a count of rounds at which a loop ends.
type Limit struct {
	// Step is the test of the counter, or the head of a range loop.
	Step *flow.Step
	// Cond is the comparison. A range loop has none.
	Cond *ast.BinaryExpr
	// Counter is nil in a range loop that names no index.
	Counter *types.Var
	// Direction is 1 if the counter goes up, and -1 if it goes down.
	Direction int
	// Bound is what the counter is compared with, or what the loop ranges over.
	Bound ast.Expr
}

func (l *Loop) findLimits() {
	if stmt, ok := l.Stmt.(*ast.RangeStmt); ok {
		switch source.Underlying(l.Src.TypeOf(stmt.X)).(type) {
		case *types.Basic, *types.Slice, *types.Array:
			l.Limits = append(l.Limits, Limit{l.Head, nil, l.Src.Var(stmt.Key), 1, stmt.X})
		}
	}
	for _, step := range l.Round {
		if step.Kind != flow.Test || !l.Owns(step) || !l.MayEndLoop(step) || l.setsUntestedFlag(step) {
			continue
		}
		cond, ok := step.Cond.(*ast.BinaryExpr)
		if !ok || !source.IsComparison(cond) {
			continue
		}
		for _, sides := range [][2]ast.Expr{{cond.X, cond.Y}, {cond.Y, cond.X}} {
			for v := range l.Src.Vars(sides[0]) {
				if direction := l.direction(v); direction != 0 && source.IsCount(l.Src.TypeOf(sides[0])) {
					l.Limits = append(l.Limits, Limit{step, cond, v, direction, sides[1]})
				}
			}
		}
	}
}

// setsUntestedFlag recognises `isRetry := n > 0` where no test in the loop reads isRetry.
func (l *Loop) setsUntestedFlag(test *flow.Step) bool {
	if test.Next[0].Kind != flow.Set {
		return false
	}
	flag := l.Writes(test.Next[0])[0].Var
	return !slices.ContainsFunc(l.Round, func(step *flow.Step) bool {
		return step.Kind == flow.Test && l.Src.MentionsVar(step.Cond, flag)
	})
}

// direction is 1 if the loop counts v up by one, -1 if down, and otherwise 0.
func (l *Loop) direction(v *types.Var) int {
	if !source.IsCount(v.Type()) {
		return 0
	}
	for _, w := range l.Src.Writes(v) {
		if w.At == l.Stmt && l.Src.Var(l.Stmt.(*ast.RangeStmt).Key) == v {
			return 1
		}
		if sign, isOne := l.Src.Increment(w); isOne && l.Spans(w.At.Pos()) {
			return sign
		}
	}
	return 0
}

// IsCounter reports whether the loop counts v up or down by one.
func (l *Loop) IsCounter(v *types.Var) bool { return l.direction(v) != 0 }

// IsAboutLimit reports whether cond compares a counter, a duration or a time.
func (l *Loop) IsAboutLimit(cond ast.Expr) bool {
	if e, ok := cond.(*ast.BinaryExpr); ok && source.IsCount(l.Src.TypeOf(e.X)) && len(l.operationsIn(e.X)) == 0 {
		if l.Src.Mentions(e, l.IsCounter) {
			return true
		}
	}
	return l.isAboutClock(cond)
}

func (l *Loop) isAboutClock(cond ast.Expr) bool {
	switch e := cond.(type) {
	case *ast.BinaryExpr:
		return isAboutTime(l.Src.TypeOf(e.X)) || l.isAboutClock(e.X)
	case *ast.CallExpr:
		return isAboutTime(l.Src.TypeOf(l.Src.Receiver(e)))
	}
	return false
}

// Start returns the constant that the limit's counter starts from, if there is one.
func (l *Loop) Start(limit Limit) (float64, bool) {
	if limit.Counter == nil || len(l.WritesBefore(limit.Counter)) == 0 {
		_, isRange := l.Stmt.(*ast.RangeStmt)
		return 0, isRange && (limit.Counter == nil || l.Spans(limit.Counter.Pos()))
	}
	before := l.WritesBefore(limit.Counter)
	if len(before) > 1 {
		return 0, false
	}
	if before[0].Op == token.VAR {
		return 0, true
	}
	return l.Src.Constant(before[0].Value)
}

// MostRounds returns the limit's bound, if the package's constants fix it.
func (l *Loop) MostRounds(limit Limit) (float64, bool) {
	if source.IsInteger(l.Src.TypeOf(limit.Bound)) {
		return l.Src.UpperBound(limit.Bound, l.Frame)
	}
	return l.Src.Length(limit.Bound, l.Frame)
}

// IsFixed reports whether the package's constants fix the limit.
func (l *Loop) IsFixed(limit Limit) bool {
	_, ok := l.MostRounds(limit)
	return ok
}

// TimeLimit returns the shortest timeout, in nanoseconds, that the function's constants put on the
// whole loop, or +Inf.
func (l *Loop) TimeLimit() float64 {
	var timeouts []ast.Expr
	for _, call := range source.All[*ast.CallExpr](l.Body) {
		switch l.Src.CalleeName(call) {
		case "context.WithTimeout", "context.WithTimeoutCause", "(time.Time).Add", "time.After", "time.NewTimer":
			for _, arg := range call.Args {
				isTimeout := source.IsDuration(l.Src.TypeOf(arg)) && !l.isWaitLength(arg)
				if isTimeout && call.Pos() < l.Stmt.Pos() {
					timeouts = append(timeouts, arg)
				}
			}
		case "time.Since", "(time.Time).Sub":
			cond, ok := l.Src.Parent(call).(*ast.BinaryExpr)
			if ok && source.IsComparison(cond) && l.Spans(call.Pos()) {
				timeouts = append(timeouts, cond.X, cond.Y)
			}
		}
	}
	shortest := math.Inf(1)
	for _, timeout := range timeouts {
		if most, ok := l.Src.UpperBound(timeout, l.Frame); ok {
			shortest = min(shortest, most)
		}
	}
	return shortest
}

func (l *Loop) isWaitLength(e ast.Expr) bool {
	return slices.ContainsFunc(l.Waits, func(w Wait) bool { return slices.Contains(w.Lengths, e) })
}
