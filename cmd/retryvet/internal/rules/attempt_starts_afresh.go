package rules

// attempt-starts-afresh: what a failed attempt leaves behind must not reach the next one.
//
//	for … {
//		ctx, cancel = context.WithTimeout(ctx, d)   // every attempt ends with the first one's timeout
//	}
//	retry(func() error {
//		names = append(names, query()...)           // a second run adds the same names again
//		return commit()
//	})
//
// The rule is silent on a callback that collects errors or times, and on one that resumes where the last run stopped.

import (
	"go/token"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

func attemptStartsAfresh(r retry) (findings []Finding) {
	for _, n := range flow.Filter(r.Round, func(n *flow.Node) bool { return n == n.Site() }) {
		switch {
		case r.derivesFromLast(n) && r.Owns(n) && r.Follows(n, n):
			findings = append(findings, r.findingAt(n, "this context is derived from the last attempt's, so it ends no later than that one; "+
				"derive each from the caller's context"))
		case r.isBorrowed() && r.pilesUp(n) && !r.mayResume(n) && r.Follows(n, r.Head):
			findings = append(findings, r.findingAt(n, "this callback can run again, and then adds to what the failed run left in %s; "+
				"reset it at the start of the callback", n.Var.Name))
		}
	}
	return findings
}

func (r retry) derivesFromLast(n *flow.Node) bool {
	switch {
	case n.Calls("context.WithTimeout", "context.WithTimeoutCause"):
	case n.Calls("context.WithDeadline", "context.WithDeadlineCause") && r.Has(n.Args[1].Origin()) && n.Args[1].Origin().Op == code.Call:
	default:
		return false
	}
	if slices.ContainsFunc(r.Round, func(n *flow.Node) bool { return n.Calls("(context.Context).Deadline") }) {
		return false // It sets a timeout only where there is none.
	}
	return slices.Contains(r.Inputs(n.Args[0], func(parent *flow.Node) bool {
		isContext := parent.Kind == code.Context || parent.Kind == code.Request || slices.Contains(parent.Results, code.Context)
		return isContext && !parent.Detaches()
	}), n)
}

// pilesUp recognises `total = append(total, result)` or `total += result`, where no run starts total anew.
func (r retry) pilesUp(store *flow.Node) bool {
	if store.Op != code.Store || store.Var == nil || store.Frame.Kind != flow.Callback || r.Has(store.Var.Root) && store.Var.Root.Op != code.Global {
		return false
	}
	sum := store.Args[1]
	if !sum.Calls("append") && (sum.Token != token.ADD || sum.Kind == code.Duration) || sum.Args[0].Var != store.Var {
		return false
	}
	isStartedAnew := slices.ContainsFunc(store.Var.Writers, func(w *flow.Node) bool {
		return r.Has(w) && (w.Op != code.Store || len(w.Args[1].Args) == 0 || w.Args[1].Args[0].Var != store.Var || w.Args[1].Op == code.Unknown)
	})
	return !isStartedAnew && slices.ContainsFunc(sum.Args[1:], r.IsResult)
}

// mayResume reports whether the callback keeps some other note from run to run, such as a cursor or what it has seen.
func (r retry) mayResume(store *flow.Node) bool {
	if r.Library != nil && r.Library.Polls && !r.Library.StopsAtCap {
		return true // A poll may be meant to gather samples.
	}
	return slices.ContainsFunc(r.Round, func(n *flow.Node) bool {
		if n.Frame.Kind != flow.Callback {
			return false
		}
		if n.Op == code.Element && n.Token == token.MAP {
			return slices.ContainsFunc(r.Uses(n), func(use *flow.Node) bool { return use.Op == code.Branch || use.Op == code.Extract })
		}
		if n.Op != code.Load || n.Var == nil || n.Kind == code.Error || !r.IsCarried(n) || r.Has(n.Var.Root) {
			return false
		}
		// Reading a total only to add to it, or counting the runs, resumes nothing.
		return slices.ContainsFunc(r.Uses(n), func(use *flow.Node) bool {
			isAddedTo := (use.Calls("append") || use.Token == token.ADD) && use.Args[0] == n
			return !isAddedTo && use.Purpose != code.Message
		}) && (n.Var == store.Var || !r.IsCounted(n))
	})
}
