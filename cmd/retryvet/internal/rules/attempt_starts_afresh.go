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
		switch total := r.totalAt(n); {
		case r.derivesFromLast(n) && r.Owns(n) && r.Follows(n, n):
			findings = append(findings, r.findingAt(n, "this context is derived from the last attempt's, so it ends no later than that one; "+
				"derive each from the caller's context"))
		case total != nil && !r.mayResume(total) && r.Follows(n, r.Head):
			findings = append(findings, r.findingAt(n, "this callback can run again, and then adds to what the failed run left in %s; "+
				"reset it at the start of the callback", total.Name))
		}
	}
	return findings
}

func (r retry) derivesFromLast(n *flow.Node) bool {
	switch {
	case n.Calls("context.WithTimeout", "context.WithTimeoutCause"):
	case n.Calls("context.WithDeadline", "context.WithDeadlineCause") && r.Has(n.Args[1].Origin()) && n.Args[1].Origin().Op == code.Call:
	case n.Calls("context.WithCancel") && slices.ContainsFunc(r.Round, func(cancel *flow.Node) bool {
		return cancel.Op == code.Call && cancel.FuncValue != nil && slices.Contains(n.Users, cancel.FuncValue.Origin())
	}):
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

// totalAt returns the variable to which a callback adds at n, if it is declared outside and no run starts it anew.
func (r retry) totalAt(n *flow.Node) (total *flow.Var) {
	switch {
	case !r.isBorrowed() || n.Frame.Kind != flow.Callback:
	case n.Op == code.Store && addsToItself(n) && slices.ContainsFunc(n.Args[1].Args[1:], r.isData):
		total = n.Var
	case n.Op == code.Closure && n.Func != nil && len(n.Func.Assigns) == 1 && appendsWhatItIsGiven(n.Func):
		total = r.Behind(n.Args[n.Func.Assigns[0]])
	}
	if total == nil || r.Has(total.Root) || slices.ContainsFunc(total.Writers, func(w *flow.Node) bool {
		return r.Has(w) && (w.Op == code.Store && !addsToItself(w) || w.Op != code.Store && n.Op == code.Store)
	}) {
		return nil
	}
	return total
}

// addsToItself recognises `total = append(total, x)` and `total += x`.
func addsToItself(store *flow.Node) bool {
	sum := store.Args[1]
	return store.Var != nil && (sum.Calls("append") || sum.Token == token.ADD && sum.Kind != code.Duration) && sum.Args[0].Var == store.Var
}

// isData recognises a result, or what is made from an item that the callback goes through.
func (r retry) isData(n *flow.Node) bool {
	return r.IsResult(n) || n.Kind != code.Error && slices.ContainsFunc(r.Inputs(n, flow.Arithmetic), func(item *flow.Node) bool {
		return item.Op == code.Element && r.Has(item) && !r.Owns(item)
	})
}

// appendsWhatItIsGiven recognises a visitor that has nothing to decide, such as `func(name string) { names = append(names, name) }`.
func appendsWhatItIsGiven(f *code.Func) bool {
	return len(f.Params) > 0 && !slices.Contains(f.Params, code.Error) && !slices.Contains(f.Params, code.Duration) &&
		!f.Has(func(s *code.Step) bool { return s.Op == code.Branch }) && f.Has(func(s *code.Step) bool {
		return s.Op == code.Store && f.Steps[s.In[0]].Op == code.Captured && f.Steps[s.In[1]].Calls("append") &&
			slices.Equal(f.Steps[f.Steps[s.In[1]].In[0]].In, s.In[:1])
	})
}

// mayResume reports whether the callback keeps some other note from run to run, such as a cursor or what it has seen.
func (r retry) mayResume(total *flow.Var) bool {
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
		// Reading a total only to add to it or to hand it on, or counting the runs, resumes nothing.
		return slices.ContainsFunc(r.Uses(n), func(use *flow.Node) bool {
			isAddedTo := (use.Calls("append") || use.Token == token.ADD) && use.Args[0] == n
			isHandedOn := n.Var == total && use.IsOperation() && use.CanFail()
			return !isAddedTo && !isHandedOn && use.Purpose != code.Message
		}) && (n.Var == total || !r.IsCounted(n))
	})
}
