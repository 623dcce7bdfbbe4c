package retryloop

// This file puts a retry into words, for -list.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// Describe gives the retry's limit and wait: as numbers where they are plain, and otherwise as written.
func (r *Retry) Describe() string {
	if call, ok := r.Syntax.Node().(*ast.CallExpr); ok {
		return "limit and wait in `" + types.ExprString(call.Fun) + "`"
	}
	var waits []string
	for _, wait := range r.Waits {
		waits = append(waits, r.describeWait(wait))
	}
	either := func(texts []string) string { return strings.Join(slices.Compact(texts), " or ") }
	return fmt.Sprintf("limit %s; wait %s", cmp.Or(either(r.describeLimits()), "none seen"), cmp.Or(either(waits), "none"))
}

func (r *Retry) describeLimits() []string {
	var limits []string
	attempts := r.countAttempts()
	if attempts > 0 {
		limits = append(limits, fmt.Sprintf("%d attempts", attempts))
	}
	for _, branch := range flow.Filter(r.Round, r.MayEnd) {
		for _, test := range r.Tests(branch) {
			if IsClockTest(test) || attempts == 0 && r.IsCountTest(test) && r.Owns(branch) {
				limits = append(limits, r.quote(test))
			}
		}
	}
	if timeout, ok := r.Timeout(); ok {
		limits = append(limits, timeout.String())
	}
	return limits
}

// countAttempts returns the last round with an attempt, if constants alone end the loop, and otherwise 0.
func (r *Retry) countAttempts() (last int) {
	const most = 200
	if len(r.Limits) == 0 {
		return 0
	}
	values.Walk(values.Start(values.Scenario{Graph: r.Graph, Head: r.Head, Rounds: most}), func(s *values.State, _ *struct{}) bool {
		if r.IsAttempt(s.At) {
			last = max(last, s.Round)
		}
		return s.Round == 0 || r.Has(s.At)
	})
	return last % most
}

// Timeout returns the shortest constant timeout that is set before the loop starts.
func (r *Retry) Timeout() (shortest time.Duration, ok bool) {
	for _, n := range flow.Reach([]*flow.Node{r.Head}, func(n *flow.Node) []*flow.Node { return n.Prev }) {
		if r.Has(n) || !n.Calls("context.WithTimeout", "context.WithTimeoutCause", "(time.Time).Add", "time.After", "time.NewTimer") {
			continue
		}
		length := n.Arg(code.Duration)
		isWait := slices.ContainsFunc(r.Waits, func(wait *flow.Node) bool {
			return wait.Wait.Length != nil && slices.Contains(r.Sources(wait.Wait.Length), length.Origin())
		})
		if v := values.Constant(r.Graph, length); v.Int > 0 && !isWait && (!ok || time.Duration(v.Int) < shortest) {
			shortest, ok = time.Duration(v.Int), true
		}
	}
	return shortest, ok
}

func (r *Retry) describeWait(wait *flow.Node) string {
	length, text := wait.Wait.Length, "on a timer"
	if length == nil {
		return text
	}
	if v := values.Constant(r.Graph, length); v.Knowledge == values.Exact {
		return time.Duration(v.Int).String()
	}
	switch call, isCall := r.At(wait).Node().(*ast.CallExpr); {
	case isCall && wait == wait.Site():
		text = "`" + types.ExprString(call.Args[len(call.Args)-1]) + "`"
	case isCall:
		text = "in " + r.quote(wait)
	}
	if r.Grows(wait) {
		text += ", growing"
	}
	return text
}

func (r *Retry) quote(n *flow.Node) string {
	if e, ok := r.At(n).Node().(ast.Expr); ok {
		return "`" + types.ExprString(e) + "`"
	}
	if stmt, ok := r.Syntax.Node().(*ast.RangeStmt); ok {
		return "`range " + types.ExprString(stmt.X) + "`"
	}
	return "a count"
}
