package flow

// Some loops cannot be read: a library's, and that of an iterator with no steps in sight.
// This file writes a plain loop to stand in for each, around the callback or the range's body:
//
//	for {
//		if callback() == nil || unknown { return }
//		sleep()
//	}

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
)

// modelOf returns the loop that stands for a call and the function that it repeats, or nil.
func modelOf(call *Node) (model *Frame, callback *Node) {
	if retrier := library.Lookup(&call.Step); retrier != nil && call.Takes(code.Function) {
		if callback = call.Arg(code.Function); retrier.IsLast {
			callback = call.Args[len(call.Args)-1]
		}
		return &Frame{Func: libraryLoop(retrier, callback), Kind: Repeater, Call: call, Library: retrier}, callback
	}
	isReadable := call.Func != nil && call.Func.Role == code.Repeater
	if len(call.Args) == 1 && !isReadable {
		if body := closureOf(call.Args[0]); body != nil && body.Func.IsLoopBody {
			return &Frame{Func: iteratorLoop(body.Func), Kind: Repeater, Call: call}, body
		}
	}
	return nil, nil
}

func libraryLoop(retrier *library.Retrier, callback *Node) *code.Func {
	results, params := []code.Kind{code.Error}, 0
	if closure := closureOf(callback); closure != nil && len(closure.Func.Results) > 0 {
		results, params = closure.Func.Results, paramsOf(closure)
	}
	m := newModel()
	answers := m.call(params, results)
	if retrier.Polls {
		m.leaveIf(answers[0], true)
	}
	m.leaveIf(answers[len(answers)-1], retrier.Polls)
	m.leaveIf(m.then(code.Step{}), true)
	m.then(code.Step{Op: code.Call, CallInfo: code.CallInfo{Purpose: code.Sleep}})
	return m.repeat()
}

func iteratorLoop(body *code.Func) *code.Func {
	m := newModel()
	m.leaveIf(m.then(code.Step{}), true)
	m.leaveIf(m.call(len(body.Params), body.Results)[0], false)
	return m.repeat()
}

func paramsOf(closure *Node) int {
	if closure.IsMethod {
		return max(0, len(closure.Func.Params)-1)
	}
	return len(closure.Func.Params)
}

// isFinal reports whether a callback's Return gives an error that the library does not retry.
func isFinal(last *Node, retrier *library.Retrier) bool {
	if len(last.Args) == 0 {
		return false
	}
	err := last.Args[len(last.Args)-1].Origin()
	isMarked := func(marker string) bool { return library.IsFrom(&err.Step, retrier.Package) && err.Name == marker }
	return isMarked(retrier.Final) || retrier.Again != "" && !isMarked(retrier.Again)
}

// model is a function under construction, which takes a callback and has one loop.
type model struct {
	code.Func
	callback, head, last int
}

func newModel() *model {
	m := &model{Func: code.Func{Params: []code.Kind{code.Function}, Steps: []code.Step{{Op: code.Join}}}}
	m.callback = m.then(code.Step{Op: code.Param})
	m.head = m.then(code.Step{Op: code.Join})
	return m
}

func (m *model) then(step code.Step) int {
	m.Steps = append(m.Steps, step)
	m.Steps[m.last].To = append(m.Steps[m.last].To, len(m.Steps)-1)
	m.last = len(m.Steps) - 1
	return m.last
}

// call calls the callback with unknown arguments, and returns its results.
func (m *model) call(params int, results []code.Kind) []int {
	info := code.CallInfo{Via: m.callback, Results: results, Purpose: code.Operation}
	args := slices.Repeat([]int{m.then(code.Step{})}, params)
	call := m.then(code.Step{Op: code.Call, In: args, CallInfo: info})
	if len(results) == 1 {
		m.Steps[call].Kind = results[0]
		return []int{call}
	}
	var answers []int
	for i, kind := range results {
		answers = append(answers, m.then(code.Step{Op: code.Extract, Type: code.Type{Kind: kind}, Index: i, In: []int{call}}))
	}
	return answers
}

// leaveIf returns if value is true or not nil, or else if it is false or nil.
func (m *model) leaveIf(value int, isSet bool) {
	branch := m.then(code.Step{Op: code.Branch, In: []int{value}})
	goesOn := 0
	for way, leaves := range []bool{isSet, !isSet} {
		m.last = branch
		if choice := m.then(code.Step{Op: code.Choice, Index: way, In: []int{branch}}); leaves {
			m.then(code.Step{Op: code.Return})
		} else {
			goesOn = choice
		}
	}
	m.last = goesOn
}

func (m *model) repeat() *code.Func {
	m.Steps[m.last].To = []int{m.head}
	return &m.Func
}
