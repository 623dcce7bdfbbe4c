package summary

// This file works out the flags of a summary. A function inherits most of them from what it calls,
// so callees come first, and functions that call each other are taken together.

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// summarise is Tarjan's search for the circles in the call graph, which finishes callees first.
func summarise(funcs []*code.Func) {
	const finished = int(^uint(0) >> 1)
	depth, position := map[*code.Func]int{}, map[*code.Func]int{}
	for i, f := range funcs {
		position[f] = i
	}
	var stack []*code.Func
	var visit func(*code.Func) int
	visit = func(f *code.Func) int {
		if _, isOurs := position[f]; !isOurs {
			return finished
		}
		if d, ok := depth[f]; ok {
			return d
		}
		own, lowest := len(stack), finished
		depth[f], stack = own, append(stack, f)
		for i := range f.Steps {
			if step := &f.Steps[i]; step.Op != code.Go && step.Func != nil {
				lowest = min(lowest, visit(step.Func))
			}
		}
		if lowest < own {
			return lowest
		}
		circle := slices.SortedFunc(slices.Values(stack[own:]), func(a, b *code.Func) int { return position[a] - position[b] })
		stack = stack[:own]
		for _, member := range circle {
			if depth[member] = finished; lowest == own {
				member.Cycle = circle[0].Name
			}
		}
		describe(circle)
		return finished
	}
	for _, f := range funcs {
		visit(f)
	}
}

func describe(circle []*code.Func) {
	some := func(is func(*code.Step) bool) bool {
		return slices.ContainsFunc(circle, func(f *code.Func) bool { return f.Has(is) })
	}
	waits := slices.ContainsFunc(circle, func(f *code.Func) bool {
		return f.Has(func(s *code.Step) bool { return isWait(f, s) || used(s).Waits })
	})
	isRemote := some(func(s *code.Step) bool { return isRemote(s) || used(s).IsRemote })
	blocks := some(func(s *code.Step) bool { return blocks(s) || used(s).Blocks })
	touchesBody := slices.ContainsFunc(circle, touchesBody)
	for _, f := range circle {
		f.Waits, f.Blocks, f.IsRemote, f.TouchesBody = waits, blocks, isRemote, touchesBody
		f.HoldsContext = f.Has(func(s *code.Step) bool { return s.Kind == code.Context || s.Callee().HoldsContext })
		f.ReadsContext = f.Has(func(s *code.Step) bool { return s.AsksContext() || s.Callee().ReadsContext })
		f.Detaches = slices.Contains(f.Results, code.Context) && f.Has((*code.Step).Detaches)
		f.MakesError = makesError(f)
		f.Sends = sentParams(f)
		f.Role = roleOf(f)
	}
}

// used returns the summary of the function that a step calls, or hands to someone who will.
func used(s *code.Step) code.Summary {
	if s.Func == nil || s.Op == code.Go {
		return code.Summary{}
	}
	return s.Func.Summary
}

func isWait(f *code.Func, s *code.Step) bool {
	isTimer := func(i int) bool { return f.Steps[i].Kind == code.Timer }
	return s.Op == code.Call && s.Purpose == code.Sleep || blocks(s) && slices.ContainsFunc(s.In, isTimer)
}

func blocks(s *code.Step) bool {
	return s.Op == code.Receive || s.Op == code.Select && len(s.To) == len(s.In)
}

func isRemote(s *code.Step) bool {
	return s.SendsHTTP() || s.Op == code.Call && s.IsStandard() && strings.HasPrefix(s.Name, "Dial")
}

func makesError(f *code.Func) bool {
	return slices.Equal(f.Results, []code.Kind{code.Error}) && !f.Has(func(s *code.Step) bool {
		if s.Op != code.Return {
			return false
		}
		result := f.Origin(s.In[0])
		isLiteral := result.Op == code.Local || result.Kind == code.Struct
		return !isLiteral && !result.MakesError()
	})
}

// touchesBody reports whether f names a Body, or lets a request or response go where it cannot be followed.
func touchesBody(f *code.Func) bool {
	isMessage := func(i int) bool { return f.Steps[i].Kind == code.Request || f.Steps[i].Kind == code.Response }
	return f.Has(func(s *code.Step) bool {
		switch s.Op {
		case code.Field:
			return (s.Name == "Body" || s.Name == "GetBody") && isMessage(s.In[0])
		case code.Call, code.Go, code.Defer:
			isHarmless := s.SendsHTTP() || s.Package == "net/http" || s.Func != nil && !s.Func.TouchesBody
			return !isHarmless && slices.ContainsFunc(s.In, isMessage)
		case code.Store, code.Send, code.Convert, code.Unknown:
			return slices.ContainsFunc(s.In, isMessage)
		}
		return false
	})
}

// sentParams returns the requests and readers among f's parameters whose one use is to be sent.
func sentParams(f *code.Func) []int {
	var sent []int
	for index, kind := range f.Params {
		if kind != code.Request && kind != code.Reader {
			continue
		}
		isSent, isUsedOtherwise := false, false
		for i := range f.Steps {
			step := &f.Steps[i]
			for arg, in := range step.In {
				origin := f.Origin(in)
				switch {
				case origin.Op != code.Param || origin.Index != index || step.Op == code.Convert:
				case step.SendsArgument(arg):
					isSent = true
				case step.Op != code.Field || step.Name == "Body" || step.Name == "GetBody":
					isUsedOtherwise = true
				}
			}
		}
		if isSent && !isUsedOtherwise {
			sent = append(sent, index)
		}
	}
	return sent
}
