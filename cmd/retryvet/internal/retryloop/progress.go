package retryloop

// This file recognises a loop that takes up new work in each round, and so is no retry
// even though it ends on what a call returns:
//
//	items, token, err = list(token)     // the call is given a cursor
//	all = append(all, items...)         // its results are kept
//	if len(items) < size { return }     // it ends on a short batch

import (
	"go/token"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

func (r *Retry) makesProgress() bool {
	return slices.ContainsFunc(r.Attempts, r.HasCursor) || slices.ContainsFunc(r.Round, func(n *flow.Node) bool {
		return r.keepsResults(n) || r.endsOnShortBatch(n)
	})
}

// HasCursor reports whether a call is given something that moves on from one round to the next.
func (r *Retry) HasCursor(call *flow.Node) bool {
	// A policy such as `wait, ok := backoff.Next(n)` is told the count, and so may a retry helper's callback be.
	isCallback := call.FuncValue != nil && call.FuncValue.Origin().Op == code.Param && len(r.Limits) > 0
	if call.Op != code.Call || slices.Contains(call.Results, code.Duration) || isCallback && call.Takes(code.Int) {
		return false
	}
	isData := func(n *flow.Node) bool { return isNews(n) && n.Kind != code.Error && n != call }
	for i, arg := range append(slices.Clip(call.Args), call.FuncValue) {
		isReceiver := i == 0 && call.IsMethod
		if arg != nil && slices.ContainsFunc(r.Inputs(arg, isData), func(n *flow.Node) bool {
			return isData(n) && (r.isItem(n) || !isReceiver && r.movesOn(n, call))
		}) {
			return true
		}
	}
	return false
}

// isItem recognises the element that a range, an index or an iterator has come to.
func (r *Retry) isItem(n *flow.Node) bool {
	if !r.Owns(n) {
		return false
	}
	isYielded := n.Op == code.Unknown && n.Frame.IsModel()
	if n.Op != code.Element {
		return isYielded
	}
	list := n.Args[0].Origin().Var
	return r.IsCounted(n.Args[1]) || list != nil && list.IsStoredInLoop && n.Token != token.MAP
}

// movesOn reports whether n is carried over from the last round, or points to something that is.
func (r *Retry) movesOn(n, call *flow.Node) bool {
	if n.Op == code.Load && r.Owns(n) && r.IsCarried(n) {
		// `job, err = get(job.ID)` asks about the same job again.
		isPlain := n.Kind == code.String || n.Kind == code.Int
		return slices.ContainsFunc(r.Sources(n), func(source *flow.Node) bool {
			isRefresh := isResultOf(call, source) && !isPlain
			isOtherJob := r.IsRecursion && source.Op == code.Const && source.Kind == code.String
			return isOtherJob || r.Has(source) && source != n && !isRefresh && n.Kind != code.Request && n.Kind != code.Reader
		})
	}
	isOutside := (n.Op == code.Local || n.Op == code.Param) && !r.Has(n) && n.Kind != code.Request
	return isOutside && slices.ContainsFunc(r.Behind(n).Fields(), func(field *flow.Var) bool {
		return slices.ContainsFunc(field.Writers, func(w *flow.Node) bool {
			if w.Op != code.Store || !r.Owns(w) || w.Var != field && isResultOf(call, w.Args[1]) {
				return false
			}
			return isNews(w.Args[1]) && (r.IsFetched(w.Args[1]) || r.IsCounted(w.Args[1]))
		})
	})
}

func isResultOf(call, n *flow.Node) bool { return n.Op == code.Extract && n.Args[0] == call }

// IsCarried reports whether a Load in the loop can see both a value from before it and one from an earlier round.
func (r *Retry) IsCarried(load *flow.Node) bool {
	writers := r.Reaching(load)
	return slices.ContainsFunc(writers, r.Has) && len(flow.Filter(writers, r.Has)) < len(writers)
}

// keepsResults reports whether n adds a round's results to a total, or hands them on.
func (r *Retry) keepsResults(n *flow.Node) bool {
	isResult := func(v *flow.Node) bool { return r.IsFetched(v) && r.IsResult(v) }
	switch {
	case n.Calls("append") || n.Op == code.Binary && n.Token == token.ADD:
		isTotal := slices.Contains(r.Sources(n.Args[0]), n)
		return isTotal && slices.ContainsFunc(n.Args[1:], isResult)
	case n.Op == code.Send:
		return isResult(n.Args[1])
	case n.IsOperation() && (n.IsDiscarded || n.Kind == code.Error):
		return slices.ContainsFunc(n.Args, func(arg *flow.Node) bool {
			return (!r.Owns(n) || arg.Kind == code.Slice) && isResult(arg)
		})
	}
	return false
}

// IsResult reports whether v is something that a round has brought, other than an error or a time.
func (r *Retry) IsResult(v *flow.Node) bool {
	isOfError := slices.ContainsFunc(r.Inputs(v, flow.Arithmetic), func(n *flow.Node) bool { return n.Takes(code.Error) })
	return isNews(v) && r.evidence[v] != unrelated && v.Kind != code.Error && !isOfError
}

// endsOnShortBatch recognises `if n < size { return }`, where the attempt that brought n was given size.
func (r *Retry) endsOnShortBatch(n *flow.Node) bool {
	if n.Op != code.Branch || r.Has(n.Next[0]) || n.Args[0].Token != token.LSS || !r.IsFetched(n.Args[0]) {
		return false
	}
	size := n.Args[0].Args[1].Origin()
	isSize := func(arg *flow.Node) bool {
		arg = arg.Origin()
		isSameConstant := arg.Op == code.Const && size.Op == code.Const && arg.Number == size.Number
		return arg == size || isSameConstant || arg.Var != nil && arg.Var == size.Var
	}
	return slices.ContainsFunc(r.Round, func(n *flow.Node) bool {
		return (n.Op == code.Store || r.IsAttempt(n)) && slices.ContainsFunc(n.Args, isSize)
	})
}
