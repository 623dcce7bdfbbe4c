package retryloop

// This file finds how a loop counts its rounds, and where a count can end it.
//
//	for n := 0; ; n++ {        // n++ is a count
//		if n > 0 { sleep() }   // a test of it
//		if n == 3 { return }   // a limit
//	}

import (
	"go/token"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// Stepped returns x of x+1, x-1 or append(x, y), and otherwise nil.
func Stepped(n *flow.Node) *flow.Node {
	if n.Calls("append") && len(n.Args) == 2 && !n.IsSpread {
		return n.Args[0]
	}
	if n.Op != code.Binary || n.Kind != code.Int || n.Token != token.ADD && n.Token != token.SUB {
		return nil
	}
	if one := n.Args[1]; one.Op == code.Const && one.Number.Int == 1 {
		return n.Args[0]
	}
	return nil
}

func (r *Retry) findCounts() {
	r.Counts = flow.Filter(r.Round, func(n *flow.Node) bool {
		return Stepped(n) != nil && r.Owns(n) && slices.Contains(r.EarlierValues(n), n)
	})
	r.counted = r.Dependents(r.Counts, isPlainArithmetic)
}

// EarlierValues returns what a count is stepped from, however many steps back.
func (r *Retry) EarlierValues(count *flow.Node) []*flow.Node {
	return r.SourcesBehind(Stepped(count), Stepped)
}

// isPlainArithmetic stops at calls and lists: list[n] and status(n) depend on a count, but are none.
func isPlainArithmetic(n *flow.Node) bool {
	isBuiltin := n.IsStandard() && (n.Package == "" || n.Package == "math" || n.Package == "cmp")
	return n.Op != code.Field && n.Op != code.Element && n.Op != code.Extract && (n.Op != code.Call || isBuiltin)
}

// IsCounted reports whether n is computed from a count by plain arithmetic.
func (r *Retry) IsCounted(n *flow.Node) bool { return r.counted[n] }

// IsCountTest reports whether n compares a count.
func (r *Retry) IsCountTest(n *flow.Node) bool {
	return n.IsComparison() && n.Args[0].Kind == code.Int && r.IsCounted(n)
}

// IsClockTest reports whether n compares times or durations.
func IsClockTest(n *flow.Node) bool {
	isTest := n.IsComparison() || n.Op == code.Call && n.Kind == code.Bool && n.Package == "time"
	return isTest && (n.Takes(code.Time) || n.Takes(code.Duration) ||
		slices.ContainsFunc(n.Args, func(arg *flow.Node) bool { return arg.Origin().Package == "time" }))
}

// Tests returns what a Branch can be asking, through flags and negations.
func (r *Retry) Tests(branch *flow.Node) []*flow.Node {
	return flow.Filter(flow.Reach(r.Sources(branch.Args[0]), func(n *flow.Node) []*flow.Node {
		if n.Op != code.Unary {
			return nil
		}
		return r.Sources(n.Args[0])
	}), func(n *flow.Node) bool { return n.Op != code.Unary })
}

func (r *Retry) findLimits() {
	r.Limits = flow.Filter(r.Round, func(n *flow.Node) bool {
		return r.MayEnd(n) && r.Owns(n) && slices.ContainsFunc(r.Tests(n), r.IsCountTest)
	})
}

// MayEnd reports whether n is a Branch of a condition that has a way out of the loop, or sets a flag.
func (r *Retry) MayEnd(n *flow.Node) bool {
	return n.Op == code.Branch && slices.ContainsFunc(n.Next, func(n *flow.Node) bool {
		for isSameCondition := false; r.Has(n) && n != r.Head; n = n.Next[0] {
			switch {
			case n.Op == code.Store && n.Args[1].Kind == code.Bool && n.Args[1].Op == code.Const:
				return true
			case n.Op == code.Branch || n.Op == code.Select:
				return isSameCondition && r.MayEnd(n)
			case n.Op == code.Join && len(n.Prev) > 1:
				return false
			case n.Op == code.Join:
				// These are go/ssa's names for the right side of && and ||.
				isSameCondition = strings.HasPrefix(n.Name, "cond.") || n.Name == "binop.rhs"
			}
		}
		return !r.Has(n)
	})
}

// countsEveryRound is true of a loop that works through a list, and false of one that counts only failures.
func (r *Retry) countsEveryRound() bool {
	return len(r.Limits) > 0 && !r.CanAvoid(r.Head, r.Head, func(n *flow.Node) bool { return slices.Contains(r.Counts, n) })
}
