package summary

// This file decides which functions a caller's analysis reads as part of the caller.
//
//	for c.put(ctx) != nil {   // put does work of its own: it stays one step, the attempt
//		pause(ctx, delay(n))  // pause and delay are helpers: their steps join the loop's
//	}
//
// The decision rests on the function alone, so it is the same for callers in every package.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

// mostSteps bounds what one call adds to its caller. It is about 200 lines of Go.
const mostSteps = 1500

func roleOf(f *code.Func) code.Role {
	role := code.Opaque
	switch {
	case repeatsCallback(f):
		role = code.Repeater
	case f.Cycle != "":
	case f.Waits && onlyWaits(f), !f.Waits && onlyComputes(f):
		role = code.Helper
	}
	if role != code.Opaque && size(f, mostSteps) > mostSteps {
		return code.Opaque
	}
	return role
}

// size counts the steps of f and of the helpers that it calls, but not far past most.
func size(f *code.Func, most int) int {
	total := len(f.Steps)
	for i := 0; i < len(f.Steps) && total <= most; i++ {
		if callee := f.Steps[i].Func; callee != nil && callee.Role != code.Opaque {
			total += size(callee, most-total)
		}
	}
	return total
}

// repeatsCallback recognises a retry helper, a function that hands its callback on to one, and an iterator.
func repeatsCallback(f *code.Func) bool {
	isGiven := func(i int) bool { return f.Origin(i).Op == code.Param && f.Origin(i).Kind == code.Function }
	isCallback := func(i int) bool {
		return isGiven(i) || f.Origin(i).Op == code.Closure && slices.ContainsFunc(f.Origin(i).In, isGiven)
	}
	// A recursive function that neither waits nor counts walks a tree.
	isIterator, recurs := len(f.Results) == 0, f.Cycle != "" && (f.Waits || slices.Contains(f.Params, code.Int))
	if f.Cycle != "" && !recurs {
		return false
	}
	return slices.Contains(f.Params, code.Function) && f.Has(func(s *code.Step) bool {
		if library.Lookup(s) != nil || s.Callee().Role == code.Repeater {
			return slices.ContainsFunc(s.In, isCallback)
		}
		isRepeated := s.Op == code.Call && s.Via != 0 && (s.IsRepeated || recurs) && isCallback(s.Via)
		return isRepeated && (s.CanFail() || slices.Contains(s.Results, code.Bool) && (f.Waits || isIterator))
	})
}

// onlyWaits recognises a function whose job is to wait. One that also does something that can
// fail is an attempt, and one that waits in a loop is judged as a loop of its own.
func onlyWaits(f *code.Func) bool {
	bringsResult := slices.ContainsFunc(f.Results, func(k code.Kind) bool {
		return k != code.Error && k != code.Bool && k != code.Function && !k.IsNumber()
	})
	return !bringsResult && !f.Has(func(s *code.Step) bool {
		return isWork(s) && s.CanFail() && !s.IsDiscarded || s.IsRepeated && (isWait(f, s) || s.Callee().Waits)
	})
}

// onlyComputes recognises a delay function, a test of an error, a count or a context, and the like.
func onlyComputes(f *code.Func) bool {
	takes := func(kind code.Kind) bool { return slices.Contains(f.Params, kind) }
	gives := func(kind code.Kind) bool { return slices.Contains(f.Results, kind) }
	switch {
	case gives(code.Duration) && !gives(code.Error), gives(code.Timer):
		return !f.IsRemote // It may read a header or a clock on the way.
	case f.Has(isWork):
		return false
	case takes(code.Error), f.ReadsContext, gives(code.Context), f.IsLiteral && slices.Equal(f.Results, []code.Kind{code.Bool}):
		return true
	case gives(code.Error):
		return false // It stands for an attempt, even if today it can only fail.
	case gives(code.Function):
		return f.Has(func(s *code.Step) bool {
			return s.Op == code.Closure && s.Func != nil && (s.Func.Role == code.Repeater || s.Func.Role == code.Helper && len(s.Func.Results) > 0)
		})
	}
	takesNumber := slices.ContainsFunc(f.Params, code.Kind.IsNumber)
	return takesNumber && (gives(code.Bool) || slices.ContainsFunc(f.Results, code.Kind.IsNumber)) ||
		isGenericArithmetic(f) || f.Has(func(s *code.Step) bool { return keepsNumber(f, s) })
}

func isWork(s *code.Step) bool {
	return s.Op == code.Go || s.Op == code.Send || s.Op == code.Receive ||
		s.Op == code.Call && s.Purpose == code.Operation && s.Callee().Role != code.Helper
}

// isGenericArithmetic recognises a home-made min or max, whose type parameters have no kind.
func isGenericArithmetic(f *code.Func) bool {
	return len(f.Params) >= 2 && len(f.Results) == 1 && f.Results[0] == code.Other && !f.Has(func(s *code.Step) bool {
		return s.Op == code.Load || s.Op == code.Store || s.Op == code.Call && !s.Calls("min", "max")
	})
}

// keepsNumber recognises a step of a backoff's Reset or a budget's Spend: it stores a delay or a count.
func keepsNumber(f *code.Func, s *code.Step) bool {
	if s.Op != code.Store || s.IsRepeated || f.Steps[s.In[0]].Op == code.Local {
		return false
	}
	value := f.Origin(s.In[1])
	isCounting := value.Kind == code.Int && (value.Op == code.Binary || value.IsZero())
	return f.Steps[s.In[1]].Kind == code.Duration || isCounting && len(f.Params) == 1
}
