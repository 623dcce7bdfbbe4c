package replay

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// What is assumed of settings that the caller chooses.
const (
	manyAttempts = 10_000
	// usualFactor stands for any other number. As a cap on an exponent, it is a safe one.
	usualFactor = 2
)

// A duration may be the first delay or the cap, so both kinds of value are tried.
var usualDurations = [2]time.Duration{100 * time.Millisecond, 30 * time.Second}

func (r *run) read(v *types.Var) number {
	if !source.IsNumber(v.Type()) && !source.IsBool(v.Type()) {
		return r.values[v] // Only the parameter of a generic helper can have one.
	}
	if _, isSet := r.values[v]; !isSet {
		r.values[v] = number{} // In case it is defined in terms of itself.
		r.values[v], _ = r.firstValue(v).as(v.Type())
	}
	return r.values[v]
}

// firstValue returns what v holds when the loop starts.
func (r *run) firstValue(v *types.Var) number {
	if source.IsBool(v.Type()) {
		return number{}
	}
	if most, ok := r.Src.VarUpperBound(v, r.frame); ok {
		return float(most)
	}
	if r.setsLimit(v) {
		return float(r.mostAttempts(v))
	}
	if arg, _ := r.frame.Argument(v); arg != nil {
		return r.eval(arg)
	}
	before := r.WritesBefore(v)
	if i := slices.IndexFunc(before, func(w source.Write) bool { return w.Op == token.ASSIGN }); i >= 0 {
		if value := r.eval(before[i].Value); value.isKnown() {
			return value
		}
	} else if len(before) == 1 && before[0].Op == token.VAR {
		return integer(0)
	}
	r.hasAssumed = true
	if source.IsDuration(v.Type()) {
		return integer(int64(usualDurations[r.choose(choice{setting: v})]))
	}
	return integer(usualFactor)
}

// setsLimit reports whether v says how many attempts there are.
func (r *run) setsLimit(v *types.Var) bool {
	limits := r.Limits
	if r.Iterator != nil {
		limits = slices.Concat(limits, r.Iterator.Limits)
	}
	return slices.ContainsFunc(limits, func(limit loops.Limit) bool {
		if limit.Direction > 0 {
			return v != limit.Counter && r.Src.MentionsVar(limit.Bound, v)
		}
		if v != limit.Counter {
			return false
		}
		before := r.WritesBefore(v)
		if len(before) == 1 && before[0].Value != nil {
			_, isFixed := r.Src.UpperBound(before[0].Value, r.Frame)
			return !isFixed
		}
		return true
	})
}

// mostAttempts returns how far the caller can raise the limit v: a long way, unless
// the package checks it, or what it is made from, outside the loop.
func (r *run) mostAttempts(v *types.Var) float64 {
	settings := []*types.Var{v}
	for _, w := range r.WritesBefore(v) {
		if w.Value != nil {
			settings = slices.AppendSeq(settings, r.Src.Vars(w.Value))
		}
	}
	most := float64(manyAttempts)
	for _, setting := range settings {
		for _, ceiling := range r.Src.Ceilings(setting) {
			if !r.Spans(ceiling.At.Pos()) {
				most = min(most, ceiling.Most)
			}
		}
	}
	return most
}

// isOpenLimit recognises a limit such as c.maxAttempts(), unless it only returns constants.
func (r *run) isOpenLimit(call *ast.CallExpr) bool {
	if !slices.ContainsFunc(r.Limits, func(limit loops.Limit) bool { return limit.Bound == call }) {
		return false
	}
	helper := r.Src.Enter(call, nil)
	return helper != nil && source.Contains(helper.Body, func(ret *ast.ReturnStmt) bool {
		if len(ret.Results) != 1 {
			return false
		}
		_, isFixed := r.Src.UpperBound(ret.Results[0], helper)
		return !isFixed
	})
}
