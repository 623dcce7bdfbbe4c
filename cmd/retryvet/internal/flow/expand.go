package flow

// This file copies a function's steps into a graph, and does the same for each call that is to be followed.
// A parameter becomes a copy of its argument, and a return becomes stores to the call's results.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

const (
	// A retry by recursion has few functions. A parser has many, and is no retry.
	mostPartners = 4
	// deepest stops callbacks that are handed round in a circle.
	deepest = 12
	// mostNodes is where a graph stops growing. Further calls stay single nodes.
	mostNodes = 50_000
)

// expansion is one call that is being followed, with the functions that it goes on to by recursion.
type expansion struct {
	*Graph
	first    *Node
	returns  []*Node
	partners map[string]*partner
}

// partner is a function that a recursive call jumps to, after it has set the parameters.
type partner struct {
	frame  *Frame
	params []*Node
}

// expand copies frame's function. The graph's own has no args.
func (g *Graph) expand(frame *Frame, args, captured []*Node) *expansion {
	e := &expansion{Graph: g, partners: map[string]*partner{}}
	if frame.Func.Cycle == "" {
		e.copy(frame, captured, func(param *Node) {
			if frame.Call != nil {
				becomeCopy(param, args[param.Index])
			}
		})
		e.first = frame.Entry
		return e
	}
	e.first = g.newNode(frame, code.Step{Op: code.Join})
	last := e.first
	if frame.Call == nil {
		for _, step := range frame.Func.Steps {
			if step.Op == code.Param {
				last = follow(last, g.newNode(frame, step))
				args = append(args, last)
			}
		}
	}
	e.jump(last, frame, args, captured)
	return e
}

// jump leads from last into a recursive function, which is copied only once.
func (e *expansion) jump(last *Node, frame *Frame, args, captured []*Node) {
	to, ok := e.partners[frame.Func.Name]
	if !ok {
		to = &partner{frame: frame}
		for range frame.Func.Params {
			to.params = append(to.params, e.newNode(frame, code.Step{Op: code.Local}))
		}
		e.partners[frame.Func.Name] = to
		isFirst := len(e.partners) == 1
		e.copy(frame, captured, func(param *Node) {
			if isFirst && (param.Kind == code.Function || isPassedOn(frame.Func, param.Index)) {
				becomeCopy(param, args[param.Index])
			} else {
				to.params[param.Index].Name = param.Name
				param.Op, param.Args = code.Load, []*Node{to.params[param.Index]}
			}
		})
	}
	for i, arg := range args {
		last = follow(last, e.newNode(last.Frame, code.Step{Op: code.Store}, to.params[i], arg))
	}
	follow(last, to.frame.Entry)
}

// isPassedOn recognises a receiver or the like, which stays the same object in every round.
func isPassedOn(f *code.Func, index int) bool {
	return f.Params[index] == code.Other && !f.Has(func(s *code.Step) bool {
		if s.Op != code.Call || s.Callee().Cycle != f.Cycle {
			return false
		}
		return index >= len(s.In) || f.Origin(s.In[index]).Op != code.Param
	})
}

func (e *expansion) copy(frame *Frame, captured []*Node, bind func(param *Node)) {
	steps := frame.Func.Steps
	nodes := make([]*Node, len(steps))
	for i, step := range steps {
		if step.Op == code.Captured && captured != nil {
			nodes[i] = captured[step.Index]
		} else {
			nodes[i] = e.newNode(frame, step)
			nodes[i].StepIndex = i
		}
	}
	for i, step := range steps {
		for _, in := range step.In {
			nodes[i].Args = append(nodes[i].Args, nodes[in])
		}
		for _, to := range step.To {
			nodes[i].Next = append(nodes[i].Next, nodes[to])
		}
		if step.Via != 0 {
			nodes[i].FuncValue = nodes[step.Via]
		}
	}
	frame.Entry = nodes[0]

	// Values come before their uses in this order, so a call sees what its arguments have become.
	results := map[*Node][]*Node{}
	before := map[*Node]*Node{}
	for _, n := range Reach(nodes[:1], func(n *Node) []*Node { return n.Next }) {
		for _, next := range n.Next {
			before[next] = n
		}
		switch n.Op {
		case code.Param:
			bind(n)
		case code.Load:
			becomeLoad(n, n.Args[0])
		case code.Extract:
			if variables := results[n.Args[0]]; variables != nil {
				becomeLoad(n, variables[n.Index])
			}
		case code.Return:
			e.returns = append(e.returns, n)
		case code.Call:
			results[n] = e.call(before[n], n)
		}
	}
}

// call follows a call if it should, and then returns the variables that hold its results.
func (e *expansion) call(before, call *Node) []*Node {
	args, captured := call.Args, []*Node(nil)
	closure := closureOf(call.FuncValue)
	if closure != nil {
		if call.Func, captured = closure.Func, closure.Args; closure.IsMethod {
			args, captured = slices.Concat(closure.Args, args), nil
		}
	}
	if depth(call.Frame) > deepest {
		return nil
	}
	if model, callback := modelOf(call); model != nil {
		inner := e.expand(model, []*Node{callback}, nil)
		before.Next = []*Node{inner.first}
		for _, last := range inner.returns {
			e.leave(last, nil, call)
		}
		return nil
	}
	frame := &Frame{Func: call.Func, Call: call}
	switch f := call.Func; {
	case f == nil, library.Has(&call.Step):
		return nil
	case f.Cycle != "" && f.Cycle == call.Frame.Func.Cycle && closure == nil:
		e.recurse(call)
		return nil
	case len(f.Steps) == 0:
		return nil
	case e.slots > mostNodes:
		e.IsTooLarge = e.IsTooLarge || f.Waits && f.Role != code.Opaque
		return nil
	case closure != nil && f.IsLiteral && call.Frame.Kind == Repeater:
		frame.Kind = max(Callback, closure.Frame.Kind)
	case f.Role == code.Repeater:
		frame.Kind = Repeater
	case f.Role == code.Helper:
		frame.Kind = Helper
	default:
		return nil
	}
	return e.inline(before, frame, e.fit(call, args), captured)
}

func closureOf(value *Node) *Node {
	if value != nil && value.Origin().Op == code.Closure && value.Origin().Func != nil {
		return value.Origin()
	}
	return nil
}

func (e *expansion) recurse(call *Node) {
	_, isCopied := e.partners[call.Func.Name]
	hasRoom := len(call.Func.Steps) > 0 && len(e.partners) < mostPartners
	if (isCopied || hasRoom) && isLastWork(call.Frame.Func, call.StepIndex) {
		args := e.fit(call, call.Args)
		call.Op, call.Args, call.IsRecursion = code.Unknown, nil, true
		e.jump(call, &Frame{Func: call.Func, Kind: call.Frame.Kind, Call: call.Frame.Call}, args, nil)
	}
}

// isLastWork reports whether f only returns after a call, so that the call is as good as a jump.
func isLastWork(f *code.Func, call int) bool {
	seen := map[int]bool{}
	var worksOn func(int) bool
	worksOn = func(i int) bool {
		step := &f.Steps[i]
		if seen[i] {
			return false
		}
		seen[i] = true
		isWork := step.Op == code.Call && step.Purpose == code.Operation && (step.CanFail() || step.Callee().Cycle != "")
		return isWork || step.IsRepeated || slices.ContainsFunc(step.To, worksOn)
	}
	return !slices.ContainsFunc(f.Steps[call].To, worksOn)
}

// inline puts a callee's steps on the way to the call's node, which is left to stand for the result.
func (e *expansion) inline(before *Node, frame *Frame, args, captured []*Node) []*Node {
	call, inner := frame.Call, e.expand(frame, args, captured)
	before.Next = []*Node{inner.first}
	results := make([]*Node, len(frame.Func.Results))
	for i := range results {
		results[i] = e.newNode(call.Frame, code.Step{Op: code.Local})
		if len(inner.returns) == 1 && frame.Func.Cycle == "" {
			results[i].Args = []*Node{inner.returns[0].Args[i]}
		}
	}
	final := Filter(inner.returns, func(last *Node) bool { return call.Frame.Library != nil && isFinal(last, call.Frame.Library) })
	for _, last := range inner.returns {
		// If no return asks for a retry, something that the callback calls does.
		if slices.Contains(final, last) && len(final) < len(inner.returns) {
			e.leave(last, nil, call.Frame.Call)
		} else {
			e.leave(last, results, call)
		}
	}
	if call.Op, call.Args = code.Unknown, nil; len(results) == 1 {
		becomeLoad(call, results[0])
	}
	return results
}

// leave turns a Return into stores to the results, and a step to next.
func (e *expansion) leave(last *Node, results []*Node, next *Node) {
	values := last.Args
	last.Op, last.Args = code.Unknown, nil
	for i := range min(len(values), len(results)) {
		last = follow(last, e.newNode(last.Frame, code.Step{Op: code.Store}, results[i], values[i]))
	}
	follow(last, next)
}

// fit returns one argument for each parameter. Variadic ones become one unknown value.
func (e *expansion) fit(call *Node, args []*Node) []*Node {
	if !call.Func.IsVariadic || call.IsSpread {
		return args
	}
	fixed := len(call.Func.Params) - 1
	return append(slices.Clone(args[:fixed]), e.newNode(call.Frame, code.Step{}, args[fixed:]...))
}

func depth(frame *Frame) int {
	if frame.Call == nil {
		return 0
	}
	return 1 + depth(frame.Call.Frame)
}

func follow(last, next *Node) *Node {
	last.Next = []*Node{next}
	return next
}

func becomeCopy(n, of *Node) { n.Op, n.Args = code.Convert, []*Node{of} }

// becomeLoad makes n read a variable. One that is assigned only once is as good as its value.
func becomeLoad(n, address *Node) {
	if origin := address.Origin(); origin.Op == code.Local && len(origin.Args) == 1 {
		becomeCopy(n, origin.Args[0])
	} else {
		n.Op, n.Args = code.Load, []*Node{address}
	}
}
