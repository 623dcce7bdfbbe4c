package loops

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// Describe gives the loop's limit and wait: as numbers where they are plain, and otherwise as written.
func (l *Loop) Describe() string {
	limits, waits := l.describeLimits(), l.describeWaits()
	if l.Iterator != nil {
		limits = append(limits, l.Iterator.describeLimits()...)
		waits = append(waits, l.Iterator.describeWaits()...)
	}
	if len(limits) == 0 {
		limits = []string{"none seen"}
	}
	return fmt.Sprintf("limit %s; wait %s", strings.Join(slices.Compact(limits), " or "),
		strings.Join(slices.Compact(waits), " or "))
}

func (l *Loop) describeLimits() []string {
	var limits []string
	for _, limit := range l.Limits {
		switch attempts, isPlain := l.attempts(limit); {
		case isPlain:
			limits = append(limits, fmt.Sprintf("%.0f attempts", attempts))
		case limit.Cond != nil:
			limits = append(limits, "`"+types.ExprString(limit.Cond)+"`")
		default:
			limits = append(limits, "`range "+types.ExprString(limit.Bound)+"`")
		}
	}
	if timeout := l.TimeLimit(); !math.IsInf(timeout, 1) {
		return append(limits, time.Duration(timeout).String())
	}
	for _, step := range l.Round {
		if step.Kind == flow.Test && l.isAboutClock(step.Cond) && l.MayEndLoop(step) {
			limits = append(limits, "`"+types.ExprString(step.Cond)+"`")
		}
	}
	return limits
}

// attempts works out `for range 3` and `for i := 1; i <= 3; i++`.
func (l *Loop) attempts(limit Limit) (float64, bool) {
	bound, isConstant := l.constant(limit.Bound)
	if limit.Cond == nil {
		if length, ok := l.Src.Length(limit.Bound, l.Frame); ok {
			return length, true
		}
		return bound, isConstant
	}
	start, hasStart := l.Start(limit)
	header, isFor := l.Stmt.(*ast.ForStmt)
	isInHeader := isFor && header.Cond == limit.Cond && l.Src.Var(limit.Cond.X) == limit.Counter
	isOnlyInHeader := isInHeader && header.Post != nil && len(l.Src.Writes(limit.Counter)) == 2
	attempts := (bound - start) * float64(limit.Direction)
	if limit.Cond.Op == token.LEQ || limit.Cond.Op == token.GEQ {
		attempts++
	}
	return attempts, isConstant && hasStart && isOnlyInHeader
}

func (l *Loop) constant(e ast.Expr) (float64, bool) {
	e, _ = l.Src.Resolve(e, l.Frame)
	return l.Src.Constant(e)
}

func (l *Loop) describeWaits() []string {
	var waits []string
	for _, w := range l.Waits {
		var lengths []string
		for _, length := range w.Lengths {
			lengths = append(lengths, l.describeLength(w, length))
		}
		text := strings.Join(slices.Compact(lengths), " or ")
		if text == "" {
			text = "on a timer"
		}
		if l.Grows(w) {
			text += ", growing"
		}
		waits = append(waits, text)
	}
	return waits
}

func (l *Loop) describeLength(w Wait, length ast.Expr) string {
	value, _ := l.Src.Resolve(length, w.Frame)
	if n, ok := l.Src.Constant(value); ok {
		return time.Duration(n).String()
	}
	if call, ok := l.Site(w).(*ast.CallExpr); ok && call != w.Node {
		return "in `" + types.ExprString(call) + "`"
	}
	return "`" + types.ExprString(length) + "`"
}
