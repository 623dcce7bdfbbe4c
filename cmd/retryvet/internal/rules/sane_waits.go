package rules

// sane-waits: a retry that stops waiting hammers a server just when it has been down the longest.
// There are three ways to get there:
//
//	time.Sleep(min(time.Second<<n, time.Minute))   // negative from n = 34; see overflow.go
//	time.Sleep(b.NextBackOff())                    // -1 once the library wants to stop
//	for dial() != nil {}                           // no wait and no limit
//
// The last is reported only if the attempt looks remote, and any error at all leads to another. Readers,
// compare-and-swap, EINTR and trying each mirror have no wait either, and are right.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

const saneWaitsName = "sane-waits"

func saneWaits(r retry) []Finding {
	if r.isBorrowed() {
		return nil
	}
	for _, wait := range flow.Filter(r.Waits, func(n *flow.Node) bool { return n.Wait.Length != nil }) {
		if when := r.overflows(wait); when != "" {
			return []Finding{r.findingAt(wait, "the growing delay overflows %s, and the waits collapse; %s", when, capAdvice)}
		}
		if call := r.uncheckedStop(wait); call != nil {
			return []Finding{r.findingAt(wait, "%s says when to stop, but that is not tested, and the retries then go on with no wait; "+
				"test it, or take the limit off the backoff", call.Name)}
		}
	}
	if attempt := r.spins(); attempt != nil {
		return []Finding{r.findingAt(attempt, "when this fails it is tried again at once, with no limit; wait before the next attempt")}
	}
	return nil
}

// uncheckedStop returns the call of a library's backoff whose answer is waited for, though it can mean "stop".
func (r retry) uncheckedStop(wait *flow.Node) *flow.Node {
	if _, hasTimeout := r.Timeout(); hasTimeout || len(r.Limits) > 0 {
		return nil // The loop may well end first.
	}
	for _, length := range r.Sources(wait.Wait.Length) {
		call := length
		if length.Op == code.Extract {
			call = length.Args[0]
		}
		isTested := slices.ContainsFunc(r.Uses(call), func(use *flow.Node) bool {
			return use.IsComparison() || use.Op == code.Extract && use.Kind == code.Bool && len(use.Users) > 0
		})
		if library.AsksForDelay(&call.Step) && !isTested && all(r.Sources(call.Args[0]), r.canStop) {
			return call
		}
	}
	return nil
}

// canStop reports whether a backoff is made in sight, with a limit.
func (r retry) canStop(policy *flow.Node) bool {
	var limits []*flow.Node
	for _, n := range r.Nodes {
		if n.Op == code.Store && n.Args[0].Name == library.TimeLimit {
			limits = append(limits, n.Args[1])
		} else if n.Op == code.Call && n.Name == "With"+library.TimeLimit {
			limits = append(limits, n.Args[0])
		}
	}
	isSet := func(n *flow.Node) bool { return values.Constant(r.Graph, n).IsSet() }
	isOnlyAsked := !slices.ContainsFunc(r.Uses(policy), func(use *flow.Node) bool { return use.Op == code.Call && !library.Has(&use.Step) })
	return library.AddsLimit(&policy.Step) || library.HasTimeLimit(&policy.Step) && isOnlyAsked && (len(limits) == 0 || all(limits, isSet))
}

// spins returns an attempt that is made again at once, for as long as it fails.
func (r retry) spins() *flow.Node {
	hasDeadline := slices.ContainsFunc(r.Nodes, func(n *flow.Node) bool {
		return !r.Has(n) && n.Calls("context.WithTimeout", "context.WithDeadline", "time.After", "time.NewTimer")
	})
	if hasDeadline || len(r.Limits) > 0 || slices.ContainsFunc(r.Attempts, r.HasCursor) {
		return nil
	}
	for _, attempt := range r.Calls() {
		if !retryloop.MayBeRemote(attempt) || attempt.Callee().Waits || r.isGivenNews(attempt) {
			continue
		}
		// One way to a wait is enough, as in `if delay > 0 { sleep(delay) }`.
		waitsOnSomePath := false
		isEndless, _ := r.RetriesAnyError(attempt, func(s *values.State, hasFailed bool) bool {
			waitsOnSomePath = waitsOnSomePath || hasFailed && mayWait(s.At)
			return mayWait(s.At) || r.mayBeLimit(s) || r.asksForMoreWork(s)
		})
		if isEndless && !waitsOnSomePath {
			return attempt
		}
	}
	return nil
}

// isGivenNews reports whether a call comes after another or is given what one has brought, so that it may not be the same call again.
func (r retry) isGivenNews(call *flow.Node) bool {
	isAnother := func(n *flow.Node) bool { return n != call && r.IsAttempt(n) && n.CanFail() && !n.IsStandard() }
	return !r.CanAvoid(r.Head, call, isAnother) || slices.ContainsFunc(r.Inputs(call, flow.Everything), func(n *flow.Node) bool {
		return n != call && r.Has(n) && (n.IsOperation() && !n.IsStandard() || n.Op == code.Element || n.Op == code.Select)
	})
}

// asksForMoreWork reports whether a path goes on because of what a list, a map or a length says.
func (r retry) asksForMoreWork(s *values.State) bool {
	if !retryloop.IsOpenChoice(s) || !r.MayEnd(s.At.Args[0]) {
		return false
	}
	test := s.At.Args[0].Args[0]
	return !r.IsFetched(test) && slices.ContainsFunc(r.Inputs(test, flow.Everything), func(n *flow.Node) bool {
		return n.Op == code.Element || n.Calls("len")
	})
}

func mayWait(n *flow.Node) bool {
	isOutOfSight := n.IsOperation() && n.Func == nil && !n.IsStandard()
	return n.Wait != nil || n.Blocks() || n.Callee().Waits || n.Callee().Blocks || n.Op == code.Call && n.Name == "Wait" || isOutOfSight
}

// mayBeLimit reports whether a path has passed a way out that may be taken sooner or later, such as `!policy.Next()`.
func (r retry) mayBeLimit(s *values.State) bool {
	if answer, _ := retryloop.AnswerAt(s); answer != retryloop.NoAnswer || !retryloop.IsOpenChoice(s) {
		return false
	}
	branch := s.At.Args[0]
	return r.MayEnd(branch) && slices.ContainsFunc(r.Inputs(branch.Args[0], flow.Arithmetic), func(n *flow.Node) bool {
		return retryloop.IsClockTest(n) || n.IsOperation() && r.Has(n) && !n.CanFail()
	})
}
