package retryloop

// This file finds a loop's attempts, by asking what each test that can end the loop knows of.

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// evidence says how much a value can tell of an attempt.
type evidence int

const (
	unrelated evidence = iota
	observed           // it comes from shared state, or from a call that cannot fail
	fetched            // it comes from a call that can fail
)

// isNews stops at the values with which a loop times and ends its rounds.
func isNews(n *flow.Node) bool {
	return n.Kind != code.Duration && n.Kind != code.Time && n.Kind != code.Context && n.Op != code.Select && n.Wait == nil
}

// findEvidence gives each node the most that its inputs in the loop can tell.
func (r *Retry) findEvidence() {
	r.evidence = map[*flow.Node]evidence{}
	for _, kind := range []evidence{observed, fetched} {
		sources := flow.Filter(r.Round, func(n *flow.Node) bool { return r.evidenceOf(n) == kind })
		for n := range r.Dependents(sources, isNews) {
			r.evidence[n] = kind
		}
	}
}

func (r *Retry) evidenceOf(n *flow.Node) evidence {
	switch {
	case !r.Has(n) || !isNews(n):
		return unrelated
	case n.IsOperation() && n.CanFail():
		return fetched
	case n.Op == code.Receive && n.Kind == code.Error:
		return fetched // The attempt ran on a goroutine.
	case n.IsOperation() && !isYield(n), r.readsSharedState(n):
		return observed
	}
	return unrelated
}

// isYield recognises an iterator's call of the loop's body, which is its user's attempt and not its own.
func isYield(n *flow.Node) bool {
	f := n.Frame.Func
	isIterator := len(f.Results) == 0 && len(f.Params) > 0 && f.Params[len(f.Params)-1] == code.Function
	return isIterator && n.FuncValue != nil && n.FuncValue.Origin().Op == code.Param && n.Name == "yield"
}

// readsSharedState reports whether n reads something that others may write to while the loop waits.
func (r *Retry) readsSharedState(n *flow.Node) bool {
	if n.Op != code.Load || n.Var == nil || !n.Var.IsShared {
		return false
	}
	isSentinel := n.Kind == code.Error && n.Args[0].Op == code.Global
	return !isSentinel && !r.Has(n.Var.Root) && !r.IsCounted(n)
}

// IsFetched reports whether n comes from a call in the loop that can fail.
func (r *Retry) IsFetched(n *flow.Node) bool { return r.evidence[n] == fetched }

func (r *Retry) findAttempts() {
	var tests []*flow.Node
	for _, n := range r.Round {
		if r.MayEnd(n) && !slices.Contains(r.Limits, n) {
			tests = append(tests, n.Args[0])
		}
	}
	// A test of what a call has brought is decided by that call, or by the receive that stands for it.
	decides := map[*flow.Node]bool{}
	for _, input := range r.InputsOfAll(tests, isNews) {
		decides[input] = input.Op == code.Receive
	}
	for _, input := range r.InputsOfAll(slices.DeleteFunc(tests, r.IsFetched), isNews) {
		decides[input] = true
	}
	r.Attempts = flow.Filter(r.Round, func(n *flow.Node) bool {
		isFallible := n.IsOperation() && n.CanFail() && !n.IsDiscarded
		return isFallible || decides[n] && r.evidenceOf(n) != unrelated || r.pollsChannel(n)
	})
}

// pollsChannel recognises a select that does not wait, and ends the loop if it can take a value or send one.
func (r *Retry) pollsChannel(n *flow.Node) bool {
	takesValue := slices.ContainsFunc(n.Users, func(user *flow.Node) bool { return user.Op == code.Extract && len(user.Users) > 0 })
	return n.Op == code.Select && !n.Blocks() && slices.ContainsFunc(n.Next, func(choice *flow.Node) bool {
		return !r.Has(choice) && (choice.IsSend || takesValue && choice.Channel() != nil && r.DoneOf(choice.Channel()) == nil)
	})
}

// Answer is what a path has just learnt of an error.
type Answer int

// The answers.
const (
	NoAnswer   Answer = iota
	Failed            // it is not nil
	Worked            // it is nil
	Matched           // it is of some particular kind
	NotMatched        // it is not of that kind
)

// AnswerAt returns what a path at a Choice has learnt of an error, and the node that gave the error.
func AnswerAt(s *values.State) (Answer, *flow.Node) {
	test := s.Tested
	if !IsOpenChoice(s) || test.Of == nil || test.Of.Kind != code.Error || test.Of.AsksContext() {
		return NoAnswer, nil
	}
	source := test.Of
	if source.Op == code.Extract {
		source = source.Args[0]
	}
	switch isSet := (s.At.Index == 0) != test.IsNegated; {
	case test.Link == values.Same && isSet:
		return Failed, source
	case test.Link == values.Same:
		return Worked, source
	case isSet:
		return Matched, source
	}
	return NotMatched, source
}

// IsOpenChoice reports whether a path has just taken a Branch whose condition it did not know.
func IsOpenChoice(s *values.State) bool {
	return s.At.Op == code.Choice && s.At.Args[0].Op == code.Branch && s.Tested.Knowledge == values.Unknown
}

// RetriesAnyError reports whether an attempt can fail in no particular way and be made again, on a path
// that avoids what it is told to. again is the last recursive call on that path, if it has one.
func (r *Retry) RetriesAnyError(attempt *flow.Node, avoid func(s *values.State, hasFailed bool) bool) (retries bool, again *flow.Node) {
	type note struct {
		hasTried, hasFailed bool
		again               *flow.Node
	}
	values.Walk(r.Start(), func(s *values.State, path *note) bool {
		switch answer, source := AnswerAt(s); {
		case s.Round > 0 && !r.Has(s.At):
			return false
		case s.At == attempt:
			if path.hasFailed {
				retries, again = true, cmp.Or(again, path.again)
			}
			*path = note{hasTried: true}
		case !path.hasTried:
		case answer == Matched || r.LooksIntoError(s) || avoid(s, path.hasFailed):
			*path = note{}
		case answer == Failed && source == attempt, FindsServerBusy(s) && slices.Contains(attempt.Results, code.Response):
			path.hasFailed = true
		case s.At.IsRecursion:
			path.again = s.At
		}
		return true
	})
	return retries, again
}

// Calls returns the attempts that can return an error, and are not in an inner loop.
func (r *Retry) Calls() []*flow.Node {
	return flow.Filter(r.Attempts, func(n *flow.Node) bool { return n.CanFail() && r.Owns(n) })
}

// LooksIntoError recognises a test of an error's text or code, which may single out one that is sure to pass.
func (r *Retry) LooksIntoError(s *values.State) bool {
	answer, _ := AnswerAt(s)
	if answer != NoAnswer || !IsOpenChoice(s) || s.Tested.Of != nil && s.Tested.Of.AsksContext() {
		return false
	}
	cannotFail := func(n *flow.Node) bool { return !n.CanFail() && n.Op != code.Select }
	return slices.ContainsFunc(r.Inputs(s.At.Args[0].Args[0], cannotFail), func(n *flow.Node) bool {
		return n.Kind == code.Error && n.Op != code.Const
	})
}

// FindsServerBusy reports whether a path has just learnt that an HTTP status is 429, or 500 or more.
func FindsServerBusy(s *values.State) bool {
	test := s.Tested.Of
	if !IsOpenChoice(s) || test == nil || !test.IsComparison() || test.Args[0].Var == nil || test.Args[0].Var.Name != "StatusCode" {
		return false
	}
	status, holds := test.Args[1].Number.Int, (s.At.Index == 0) != s.Tested.IsNegated
	isAtLeast := holds == (test.Token == token.EQL || test.Token == token.GEQ || test.Token == token.GTR)
	return isAtLeast && (status == 429 || status >= 499)
}
