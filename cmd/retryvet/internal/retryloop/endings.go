package retryloop

// This file follows a path that has left a loop, to see what the function makes of it.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// Ending is how a function can end after its loop.
type Ending struct {
	// Fails: it returns an error or false, or panics.
	Fails bool
	// MayFail: it returns an error that may be nil, or nil alone.
	MayFail bool
	// IsSilent: it has no result.
	IsSilent bool
	// Succeeds: it returns a nil error or true, or goes on to other work.
	Succeeds bool
}

// EndingFrom follows the paths from a state outside the loop.
func (r *Retry) EndingFrom(from *values.State) (ending Ending) {
	values.Walk(from, func(s *values.State, _ *struct{}) bool {
		switch n := s.At; {
		case r.triesAgain(n):
			ending.Succeeds = true
			return false
		case n.Op == code.Panic:
			ending.Fails = true
		case n.Op == code.Return && len(n.Args) == 0:
			ending.IsSilent = true
		case n.Op == code.Return:
			ending.note(r.Graph, s, n.Args[len(n.Args)-1])
		}
		return true
	})
	return ending
}

// GivingUp reports whether the function can end without the loop's having succeeded, and returns what it runs
// on the way out then. A failure of the work that follows a success is no giving up.
func (r *Retry) GivingUp() (canGiveUp bool, onTheWay []*flow.Node) {
	r.walkToExits(func(exit *values.State, why reason, _ *behaviour) {
		givesUp := why == otherReason || why == limitReached || why == attemptFailed
		passed := map[*flow.Node]bool{}
		var ends []*flow.Node
		values.Walk(exit, func(s *values.State, _ *struct{}) bool {
			if answer, source := AnswerAt(s); !givesUp && answer == Failed && source.IsOperation() && !r.Has(source) {
				return false
			}
			var ending Ending
			if passed[s.At] = true; s.At.Op == code.Return && len(s.At.Args) > 0 {
				ending.note(r.Graph, s, s.At.Args[len(s.At.Args)-1])
			}
			if s.At.Op == code.Panic || s.At.Op == code.Return && (givesUp || ending.Fails) {
				ends = append(ends, s.At)
			}
			return true
		})
		canGiveUp = canGiveUp || len(ends) > 0
		onTheWay = append(onTheWay, flow.Reach(ends, func(n *flow.Node) []*flow.Node {
			return flow.Filter(n.Prev, func(n *flow.Node) bool { return passed[n] })
		})...)
	})
	return canGiveUp, onTheWay
}

func (e *Ending) note(g *flow.Graph, s *values.State, result *flow.Node) {
	// In a function that defers, each result goes through a variable.
	mayBeNil := func(source *flow.Node) bool { return !source.MakesError() }
	isError, isBool, v := result.Kind == code.Error, result.Kind == code.Bool, s.Value(result)
	switch {
	case isError && (v.IsSet() || !slices.ContainsFunc(g.Sources(result), mayBeNil)), isBool && v.IsZero():
		e.Fails = true
	case isError && !v.IsZero(), !isError && len(s.At.Args) == 1 && result.IsZero() && !result.Kind.IsNumber():
		e.MayFail = true
	default:
		e.Succeeds = true
	}
}

// triesAgain reports whether a node after the loop does more than give up. Tidying up,
// telling someone and building an error are part of giving up.
func (r *Retry) triesAgain(n *flow.Node) bool {
	switch {
	case n.Op == code.Select || n.Op == code.Receive || n.IsRecursion:
		return true
	case n.Op == code.Join:
		return slices.ContainsFunc(r.Loops, func(outer *flow.Loop) bool { return outer.Head == n && outer.Has(r.Head) })
	case n.Op == code.Load:
		return slices.ContainsFunc(r.Attempts, func(attempt *flow.Node) bool { return attempt.Var != nil && attempt.Var == n.Var })
	case !n.IsOperation():
		return false
	case r.Repeats(n):
		return true
	case n.CanFail():
		return !n.MakesError()
	}
	return slices.ContainsFunc(r.Uses(n), func(use *flow.Node) bool {
		return use.Op == code.Branch || use.Op == code.Return || use.Op == code.Extract || use.Op == code.Unary || use.IsComparison()
	})
}

// Repeats reports whether call is to a function that one of the loop's attempts calls.
func (r *Retry) Repeats(call *flow.Node) bool {
	return call.Op == code.Call && slices.ContainsFunc(r.Attempts, func(attempt *flow.Node) bool {
		return attempt.Op == code.Call && attempt.Name == call.Name && attempt.FullName == call.FullName
	})
}

// AsksHowItWent reports whether the first test from n on is of what the attempts brought, such as
// `if conn == nil` or `if i == tries`. The way on from there is then for a loop that has succeeded.
func (r *Retry) AsksHowItWent(n *flow.Node) bool {
	for range r.Nodes {
		if len(n.Next) != 1 || r.triesAgain(n) {
			break
		}
		n = n.Next[0]
	}
	return n.Op == code.Branch && (r.evidence[n.Args[0]] != unrelated || r.IsCounted(n.Args[0]))
}
