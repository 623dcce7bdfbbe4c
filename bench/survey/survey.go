// Package survey puts public retry libraries through the same checks and
// benchmarks as the executor. It is a module of its own, so that importing
// retrylab never pulls those libraries in.
//
// To add a library, write an adapter file like sethvargo.go, add its row to
// libraries, and run make report.
package survey

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/story"
)

func libraries() []library {
	return []library{
		cenkalti7,
		avast5,
		sethvargo,
		failsafeGo,
		eapache,
		kubernetes,
		cenkalti5,
		cenkalti4,
		avast4,
	}
}

// library is one version of a library, set up in two ways.
type library struct {
	module string
	// timed makes three attempts with a constant wait, so that all do equal work.
	// It builds once whatever requests can share.
	timed story.Impl
	// judged has the library's own exponential backoff and jitter, as its docs
	// set them up. setUp says how, for the report.
	judged func() story.Loop
	setUp  string
	// passesNoContext says that op gets its context from the adapter, so that the
	// rules about that context would test only us.
	passesNoContext bool
	// faults pins the rules that it breaks, strict ones aside. undecided pins
	// those that the check cannot decide.
	faults    []matrix.Fault
	undecided []string
}

// Where a library leaves them to its user, the judged loop has these settings. It
// makes enough attempts for a doubling wait to overflow.
const (
	judgedAttempts = 70
	judgedWait     = 100 * time.Millisecond
	judgedCap      = 10 * time.Second
)

// lostTie is the fault of a loop that does not look at its context after the timer.
func lostTie(where string) []matrix.Fault {
	return []matrix.Fault{{
		Rule:  "no-attempt-after-cancel",
		Where: where,
		What:  "when the select takes the timer, nothing reads the context before the next attempt.",
	}}
}

// subjects returns the executor, then the libraries.
func subjects() []library {
	executor := library{timed: story.Pooled(), judged: story.Executor, setUp: "The executor, with a `TimerPool`."}
	return append([]library{executor}, libraries()...)
}

// judgedLoop also marks op's errors, where the library needs that.
func (l library) judgedLoop() story.Loop {
	loop := l.judged()
	return func(ctx context.Context, op func(context.Context) error) error {
		return loop(ctx, func(ctx context.Context) error { return l.timed.Failure(op(ctx)) })
	}
}
