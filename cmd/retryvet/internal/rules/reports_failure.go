package rules

// reports-failure: with its limit left at zero, a loop does nothing and says that it worked.
//
//	for range c.Retries {                     for range max(c.Retries, 1) {
//		if err = try(); err == nil { break }      if err = try(); err == nil { break }
//	}                                         }
//	return err                                return err
//
// Most loops of this shape are harmless, since a constant, a default or a floor keeps the limit above zero.
// So the rule speaks only of an exported field that its package neither sets nor checks.

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

func reportsFailure(r retry) []Finding {
	for _, limit := range r.Limits {
		for _, setting := range r.Settings(limit.Args[0]) {
			isOurs := !r.isBorrowed() || setting == setting.Site()
			if v := setting.Var; v != nil && v.Setting.MayBeUnset && isOurs && r.succeedsUntried(v) {
				return []Finding{{At: r.Syntax, Advice: fmt.Sprintf("if %s is left at 0, nothing is tried and the error is nil; "+
					"give it a default, or make one attempt at least", v.Name)}}
			}
		}
	}
	return nil
}

// succeedsUntried reports whether, with limit at zero, a path passes the loop by and returns a nil error.
func (r retry) succeedsUntried(limit *flow.Var) (succeeds bool) {
	scenario := values.Scenario{Graph: r.Graph, Head: r.Head, Rounds: 1, Assume: func(n *flow.Node) (v values.Value) {
		if n.Op == code.Load && n.Var == limit {
			return values.Int(0)
		}
		return v
	}}
	// go/ssa tests a range's limit once before the loop, so a path need not come to the head.
	isBypass := func(choice *flow.Node) bool {
		test := choice.Args[0].Args[0]
		isOfLimit := slices.ContainsFunc(r.Inputs(test, flow.Arithmetic), func(n *flow.Node) bool { return n.Var == limit })
		return isOfLimit && !r.Has(choice) && (r.Has(choice.Args[0]) || !test.Pos.IsValid())
	}
	values.Walk(values.Start(scenario), func(s *values.State, isPast *bool) bool {
		switch n := s.At; {
		case r.IsAttempt(n), *isPast && (n.IsOperation() && n.CanFail() || retryloop.IsOpenChoice(s)):
			return false
		case n.Op == code.Choice && n.Args[0].Op == code.Branch && !retryloop.IsOpenChoice(s):
			*isPast = *isPast || isBypass(n)
		case n.Op == code.Return && *isPast && len(n.Args) > 0:
			last := n.Args[len(n.Args)-1]
			succeeds = succeeds || last.Kind == code.Error && s.Value(last).IsZero()
		}
		return true
	})
	return succeeds
}
