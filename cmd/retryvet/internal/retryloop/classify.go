package retryloop

// This file tells a retry from a worker, by why paths leave the loop and what the function does then.
//
// A path remembers the reason for the last turn that it took. A test of a flag hands on the reason
// for which the flag was set, since the path knows the answer and takes no turn there.

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// reason is why a path last chose its way.
type reason int

const (
	otherReason   reason = iota // a signal, a setting, the context
	limitReached                // a count or a time is up
	stateObserved               // shared state, or a call that cannot fail, says so
	stateFetched                // the result of a call that can fail says so
	attemptFailed               // an attempt returned an error
	attemptWorked               // an attempt returned no error, or none that is worth a retry
	reasons
)

// behaviour is what the paths around a loop have shown.
type behaviour struct {
	// succeeds and givesUp say how the function can end after leaving the loop for each reason.
	succeeds, givesUp [reasons]bool
	// waitsWithoutFailure says that some wait does not follow an error.
	waitsWithoutFailure bool
	// repeatsFailed says that a call which has returned an error can be made again.
	repeatsFailed bool
	// startsWithoutFailure says that the loop can be entered before one of its calls has failed.
	startsWithoutFailure bool
}

func (r *Retry) retries() bool {
	if len(r.Waits) == 0 {
		return r.retriesAtOnce()
	}
	seen := r.watch()
	// A worker or a batch that runs out of rounds has not failed.
	isWaitingForSomething := seen.givesUp[limitReached]
	switch {
	case seen.succeeds[attemptWorked]:
		return true
	case seen.succeeds[stateFetched] && (isWaitingForSomething || !r.makesProgress()):
		return true
	case seen.succeeds[stateObserved] && (isWaitingForSomething || !r.makesProgress() && !r.doesOtherWork()):
		return true
	case seen.succeeds[attemptFailed] && isWaitingForSomething && !r.makesProgress():
		return true // It waits for an error, such as "not found" after a deletion.
	case !seen.startsWithoutFailure:
		return true // It stands under `if err != nil`, and repeats the call that returned err.
	}
	// A loop that serves for good backs off if it waits only after an error, or ever longer.
	return r.servesForGood() && (!seen.waitsWithoutFailure || slices.ContainsFunc(r.Waits, r.Grows))
}

// retriesAtOnce is stricter, since most loops with no wait are readers, searches and batches.
func (r *Retry) retriesAtOnce() bool {
	calls := r.Calls()
	if len(calls) == 0 || r.rangesOverItems() || r.makesProgress() || slices.ContainsFunc(r.Round, (*flow.Node).Blocks) {
		return false
	}
	seen, isRemote := r.watch(), slices.ContainsFunc(calls, MayBeRemote)
	if seen.succeeds[attemptWorked] || seen.succeeds[stateFetched] {
		isHTTP := slices.ContainsFunc(calls, func(n *flow.Node) bool { return slices.Contains(n.Results, code.Response) })
		if isHTTP || seen.repeatsFailed && (isRemote || len(r.Limits) > 0) {
			return true
		}
	}
	return seen.repeatsFailed && isRemote && r.servesForGood()
}

// MayBeRemote reports whether a call looks like one to another machine, and not like a read or a swap.
func MayBeRemote(call *flow.Node) bool {
	name := strings.ToLower(call.Name)
	return call.Takes(code.Context) || call.SendsHTTP() || call.Callee().IsRemote ||
		call.FuncValue != nil && call.Func == nil || strings.Contains(name, "dial") || strings.Contains(name, "connect")
}

func (r *Retry) servesForGood() bool {
	isFallible := func(n *flow.Node) bool { return n.IsOperation() && n.CanFail() }
	return !r.rangesOverItems() && !r.countsEveryRound() && slices.ContainsFunc(r.Round, isFallible)
}

// rangesOverItems recognises a range over a map, a channel or an iterator that does not wait.
func (r *Retry) rangesOverItems() bool {
	isIterator := r.Head.Frame.Kind == flow.Repeater && !r.Head.Frame.Func.Waits
	return isIterator && len(r.Counts) == 0 || r.Head.Name == "rangeiter.loop" || r.Head.Name == "rangechan.loop"
}

// doesOtherWork tells `for !stopped() { work(); sleep() }` from `for !ready() { sleep() }`.
func (r *Retry) doesOtherWork() bool {
	return slices.ContainsFunc(r.Round, func(n *flow.Node) bool {
		return n.Op == code.Send || n.Op == code.Go || n.IsOperation() && (n.CanFail() || n.IsDiscarded)
	})
}

func (r *Retry) watch() (seen behaviour) {
	seen = r.walkToExits(func(s *values.State, why reason, seen *behaviour) {
		if why != otherReason && (!seen.succeeds[why] || !seen.givesUp[why]) {
			ending := r.EndingFrom(s)
			passesOnError := why == attemptFailed && !ending.Succeeds
			seen.givesUp[why] = seen.givesUp[why] || ending.Fails
			seen.succeeds[why] = seen.succeeds[why] || ending != Ending{Fails: true} && !passesOnError
		}
	})
	seen.startsWithoutFailure = seen.startsWithoutFailure || len(r.Attempts) == 0
	return seen
}

// walkToExits notes what paths do in the loop, and hands each to leave as it leaves.
func (r *Retry) walkToExits(leave func(*values.State, reason, *behaviour)) (seen behaviour) {
	type note struct {
		why reason
		// failed is the first call that is known to have failed, until it is made again.
		failed *flow.Node
	}
	values.Walk(r.Start(), func(s *values.State, path *note) bool {
		answer, source := AnswerAt(s)
		if path.failed == nil && (answer == Failed || answer == Matched) && (s.Round > 0 || r.Repeats(source)) {
			path.failed = source
		}
		switch {
		case s.Round == 0:
			return true
		case s.At == r.Head && path.why == otherReason && path.failed == nil:
			seen.startsWithoutFailure = true
		case s.At == path.failed:
			seen.repeatsFailed, path.failed = true, nil
		case s.At.Op == code.Choice:
			path.why = r.reasonFor(s, path.why, path.failed != nil)
		case slices.Contains(r.Waits, s.At) && path.failed == nil:
			seen.waitsWithoutFailure = true
		}
		if !r.Has(s.At) {
			leave(s, path.why, &seen)
		}
		return r.Has(s.At)
	})
	return seen
}

// reasonFor explains why a path has taken the Choice that it is at.
func (r *Retry) reasonFor(s *values.State, before reason, hasFailed bool) reason {
	choice, fork := s.At, s.At.Args[0]
	if fork.Op == code.Select {
		return r.reasonForCase(choice, before)
	}
	if subject := s.Tested.Of; !IsOpenChoice(s) || subject == nil {
		return before
	} else if IsClockTest(subject) || subject.Kind != code.Error && r.IsCounted(subject) {
		if r.Has(choice) && !r.Has(fork.Next[1-choice.Index]) {
			return before // In `i < n && !done`, the flag still has its say.
		}
		return limitReached
	}
	found := r.reasonForTest(s, hasFailed)
	isAside := found == otherReason || found == stateObserved && before > stateObserved
	if isAside && r.Has(choice) && !s.Tested.Of.AsksContext() {
		return before // Such as `if verbose`.
	}
	return found
}

func (r *Retry) reasonForTest(s *values.State, hasFailed bool) reason {
	kind := r.evidence[s.At.Args[0].Args[0]]
	switch answer, _ := AnswerAt(s); {
	case kind == unrelated || s.Tested.Of.AsksContext():
		return otherReason
	case answer == Worked, answer == NotMatched && !hasFailed:
		return attemptWorked
	case hasFailed:
		return attemptFailed
	case kind == fetched:
		return stateFetched
	}
	return stateObserved
}

func (r *Retry) reasonForCase(choice *flow.Node, before reason) reason {
	switch channel := choice.Channel(); {
	case channel != nil && channel.Kind == code.Timer && r.IsWait(choice):
		return before
	case channel != nil && channel.Kind == code.Timer:
		return limitReached
	case r.pollsChannel(choice.Args[0]) && !r.Has(choice) && r.DoneOf(channel) == nil:
		return stateObserved
	}
	return otherReason
}

// StopsOnSomeErrors reports whether the loop tells errors apart, and ends on some of them.
func (r *Retry) StopsOnSomeErrors() (stops bool) {
	values.Walk(r.Start(), func(s *values.State, hasJustFailed *bool) bool {
		switch answer, _ := AnswerAt(s); {
		case s.Round == 0:
			return true
		case answer != NoAnswer:
			*hasJustFailed = answer != Worked
		case IsOpenChoice(s) && !r.IsFetched(s.At.Args[0].Args[0]), s.At.Op == code.Select:
			*hasJustFailed = false
		}
		stops = stops || *hasJustFailed && !r.Has(s.At) && !slices.Contains(r.Limits, s.At.Prev[0])
		return r.Has(s.At)
	})
	return stops
}
