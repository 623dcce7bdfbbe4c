package drive

import (
	"cmp"
	"context"
	"fmt"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Loop returns a retry loop as a subject.
func Loop(loop func(context.Context, func(context.Context) error) error) Subject {
	return Subject{
		Kind: record.Loop,
		prepare: func(s *series) (func(context.Context) error, func()) {
			return func(ctx context.Context) error { return loop(ctx, s.op) }, func() {}
		},
		experiments: (*lab).experimentOnLoop,
		samples:     200,
	}
}

// op is the operation that a loop retries.
func (s *series) op(ctx context.Context) error {
	s.exitIfIgnored()
	owner := ctx.Value(seriesKey{})
	n, succeeds := s.beginAttempt(record.Attempt{
		OtherContext: ctx != context.Context(s.ctx), OtherSeries: owner != nil && owner != s,
	}, true)
	cutShort := s.noteDeadStart(ctx)
	if s.plan.Heeds {
		cutShort = cutShort || s.takeTime(n, ctx.Done())
	} else {
		s.takeTime(n, nil)
	}

	cancelled := n == s.plan.N && s.endInAttempt(ctx)
	sawCancel := cancelled && endsNow(ctx)
	var err error
	switch {
	case succeeds, s.plan.OddAt(n).Succeeds:
		cutShort = false
	case cutShort && !cancelled:
		// A real operation says why it stopped, and a loop may go by that.
		err = fmt.Errorf("%w: %w", s.errorOf(n), ctx.Err())
	case n == 1 && s.plan.Is(record.TimedOut):
		err = timeOut(ctx)
	default:
		err = s.errorOf(n)
	}
	s.endAttempt(n, func(a *record.Attempt) {
		a.Cancelled, a.SawCancel, a.CutShort, s.lastError = cancelled, sawCancel, cutShort, err
	})
	return err
}

// errorOf returns the error with which attempt n fails.
func (s *series) errorOf(n int) error {
	named, _ := cmp.Or(s.plan.FailureAt(n), s.usual).(*record.OpError)
	switch {
	case named == nil:
		return &attemptError{s.failure, s.failure}
	case named.Wrapped:
		return &attemptError{named.Err, s.failure}
	}
	return named.Err
}

// attemptError is the failure of one attempt. Each has its own, which shows whether a
// loop returns the last, and each knows its series, which shows whether it mixes them up.
type attemptError struct{ wrapped, series error }

func (e *attemptError) Error() string { return e.wrapped.Error() }

func (e *attemptError) Unwrap() error { return e.wrapped }

func (e *attemptError) Is(target error) bool { return target == e.series }

// timeOut fails as an attempt does that runs out of time: at the deadline that
// the loop gave it, or else by a timeout of its own.
func timeOut(ctx context.Context) error {
	if _, limited := ctx.Deadline(); limited {
		<-ctx.Done()
	}
	return fmt.Errorf("op: %w", context.DeadlineExceeded)
}
