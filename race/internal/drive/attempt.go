package drive

import (
	"context"
	"fmt"
	"slices"
	"testing/synctest"
	"time"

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
	}
}

// runawayRoom is how many attempts may follow a success before a series is given up.
const runawayRoom = 3

// attemptError is the failure of one attempt. Each has its own, which shows
// whether a loop returns the last.
type attemptError struct{ error }

func (e *attemptError) Unwrap() error { return e.error }

// op is the operation that a loop retries.
func (s *series) op(ctx context.Context) error {
	s.exitIfIgnored()
	owner := ctx.Value(seriesKey{})
	n, succeeds := s.beginAttempt(record.Attempt{
		OtherContext: ctx != context.Context(s.ctx), OtherSeries: owner != nil && owner != s,
	})
	s.takeTime(n, nil)

	cancelled := n == s.plan.N && s.endInAttempt(ctx)
	sawCancel := cancelled && endsNow(ctx)
	var err error
	switch {
	case succeeds:
	case n == 1 && s.plan.Is(record.TimedOut):
		err = timeOut(ctx)
	default:
		err = &attemptError{s.failure}
	}
	s.endAttempt(n, func(a *record.Attempt) { a.Cancelled, a.SawCancel, s.lastError = cancelled, sawCancel, err })
	return err
}

// beginAttempt records an attempt, and returns its number and whether it succeeds.
func (s *series) beginAttempt(a record.Attempt) (n int, succeeds bool) {
	var runaway bool
	s.locked(func(r *record.Series) {
		s.noticeDeadline()
		n = len(r.Attempts) + 1
		if r.Hurried || s.final != nil {
			r.SucceedAt = min(r.SucceedAt, n)
		}
		arrived := a.HTTP == nil || a.HTTP.Unsent == ""
		a.Start, a.End, a.Succeeds = s.now(), s.now(), arrived && n >= r.SucceedAt
		r.Attempts = append(r.Attempts, a)
		runaway = n > r.SucceedAt+runawayRoom
	})
	if runaway {
		s.giveUp(record.Runaway, "")
	}
	return n, a.Succeeds
}

// takeTime makes attempt n as slow as planned, unless its caller hangs up.
func (s *series) takeTime(n int, hungUp <-chan struct{}) {
	if n > s.plan.SlowAttempts {
		return
	}
	timer := time.NewTimer(s.plan.AttemptTime)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-hungUp:
	case <-s.ctx.released:
	}
}

// endAttempt completes the record of attempt n, and so begins wait n.
func (s *series) endAttempt(n int, complete func(*record.Attempt)) {
	s.locked(func(r *record.Series) {
		a := &r.Attempts[n-1]
		a.End, a.Over = s.now(), true
		complete(a)
	})
	if n == s.plan.N {
		s.inWaitN <- struct{}{}
	}
}

// letAttemptsFinish waits for an attempt that runs on a goroutine of its own, and
// so may outlive the subject's return.
func (s *series) letAttemptsFinish() {
	synctest.Wait()
	var underWay bool
	s.locked(func(r *record.Series) {
		underWay = slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return !a.Over })
	})
	if underWay {
		time.Sleep(s.plan.AttemptTime + successBodyDelay)
	}
	time.Sleep(2 * time.Nanosecond) // as long as endsNow can take
	synctest.Wait()
}

// endInAttempt ends the context now, if that is the plan, and says whether it did.
func (s *series) endInAttempt(opCtx context.Context) bool {
	switch {
	case s.plan.Is(record.CancelInAttempt, record.Alone, record.Together):
		s.end()
	case s.plan.Is(record.DeadlineInAttempt):
		select {
		case <-opCtx.Done():
		case <-s.ctx.Context.Done():
		}
	default:
		return false
	}
	return s.ctx.Context.Err() != nil
}

// endsNow gives a context that is cancelled from another goroutine its turn.
func endsNow(ctx context.Context) bool {
	if isClosed(ctx.Done()) {
		return true
	}
	time.Sleep(time.Nanosecond)
	return ctx.Err() != nil
}

// timeOut fails as an attempt does that runs out of time: at the deadline that
// the loop gave it, or else by a timeout of its own.
func timeOut(ctx context.Context) error {
	if _, limited := ctx.Deadline(); limited {
		<-ctx.Done()
	}
	return fmt.Errorf("op: %w", context.DeadlineExceeded)
}
