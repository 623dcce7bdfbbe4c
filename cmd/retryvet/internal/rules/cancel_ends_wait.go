package rules

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Nobody notices that a cancellation came this much late.
const shortWait = 10 * time.Millisecond

// cancelEndsWait finds a wait that only time can end, although the caller's context is at hand.
func cancelEndsWait(s subject) (ast.Node, string) {
	for _, w := range s.Waits {
		if !w.IsDeaf || s.isShort(w) || s.isFallback(w) {
			continue
		}
		pos := s.Site(w).Pos()
		if s.user != s.Loop {
			pos = s.user.Stmt.Pos()
		}
		if ctx := contextAtHand(s.user, pos); ctx != "" {
			return s.Site(w), fmt.Sprintf("%s goes on after %s has ended; select on %[2]s.Done() and a timer",
				s.nameOf(w), ctx)
		}
	}
	return nil, ""
}

func (s subject) nameOf(w loops.Wait) string {
	switch call, isCall := s.Site(w).(*ast.CallExpr); {
	case !isCall || source.Is[*ast.FuncLit](call.Fun):
		return "the wait for the timer"
	case call == w.Node:
		return types.ExprString(call.Fun)
	default:
		return "the wait in " + types.ExprString(call.Fun)
	}
}

func (s subject) isShort(w loops.Wait) bool {
	return len(w.Lengths) > 0 && !slices.ContainsFunc(w.Lengths, func(length ast.Expr) bool {
		most, isBounded := s.Src.UpperBound(length, w.Frame)
		return !isBounded || most >= float64(shortWait)
	})
}

// isFallback recognises a sleep that is kept for when there is no context, or none that can end.
func (s subject) isFallback(w loops.Wait) bool {
	if s.Src.IsUnderNilContextTest(w.Node) {
		return true
	}
	return slices.ContainsFunc(s.Waits, func(other loops.Wait) bool {
		isGuarded := s.Src.IsUnderNilContextTest(other.Node) || s.Src.IsUnderNilContextTest(s.Site(other))
		return isGuarded && (!other.IsDeaf || s.Src.IsUnderNilContextTest(s.Site(w)))
	})
}
