package drive

import (
	"context"
	"slices"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// How many attempts may follow a success before a series is given up. A consumer is
// stopped by its context, so it may lose some ties first.
const runawayRoom, consumersRoom = 3, record.CoinTosses

// beginAttempt records an attempt, and returns its number and whether it is to end the series.
func (s *series) beginAttempt(a record.Attempt, canSucceed bool) (n int, succeeds bool) {
	room := runawayRoom
	if s.consumer {
		room = consumersRoom
	}
	var runaway bool
	s.locked(func(r *record.Series) {
		s.noticeDeadline()
		n = len(r.Attempts) + 1
		if r.Hurried || s.final != nil {
			r.SucceedAt = min(r.SucceedAt, n)
		}
		a.Start, a.End, a.Succeeds = s.now(), s.now(), canSucceed && n >= r.SucceedAt
		r.Attempts = append(r.Attempts, a)
		runaway = n > r.SucceedAt+room
	})
	if runaway {
		s.giveUp(record.Runaway, "")
	}
	return n, a.Succeeds
}

// takeTime makes attempt n as slow as planned. It says whether the subject hung up first.
func (s *series) takeTime(n int, hungUp <-chan struct{}) (cutShort bool) {
	if s.plan.TimeAt(n) == 0 {
		return false
	}
	timer := time.NewTimer(s.plan.TimeAt(n))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-hungUp:
		return s.ctx.Context.Err() == nil
	case <-s.ctx.released:
	}
	return false
}

// noteDeadStart counts an attempt that begins on a context which the subject itself
// has let end, and says whether this is one.
func (s *series) noteDeadStart(attemptCtx context.Context) bool {
	dead := attemptCtx != context.Context(s.ctx) && attemptCtx.Err() != nil && s.ctx.Context.Err() == nil
	// At its deadline, the caller's context may be a moment behind a copy of that deadline.
	if dead = dead && (!s.plan.HasDeadline() || s.now() < s.plan.After); dead {
		s.locked(func(r *record.Series) { r.DeadStarts++ })
	}
	return dead
}

// endAttempt completes the record of attempt n, and so begins wait n.
func (s *series) endAttempt(n int, complete func(*record.Attempt)) {
	var succeeded bool
	s.locked(func(r *record.Series) {
		a := &r.Attempts[n-1]
		a.End, a.Over, succeeded = s.now(), true, a.Succeeds
		complete(a)
	})
	if succeeded && s.consumer {
		s.cancel() // Nothing else ends a consumer. The record does not count it as the context's end.
	}
	if n == s.plan.N {
		s.inWaitN <- struct{}{}
	}
}

// longestReply is the most that an attempt may take beyond its plan.
const longestReply = time.Millisecond

// letAttemptsFinish waits for an attempt that runs on a goroutine of its own, and
// so may outlive the subject's return.
func (s *series) letAttemptsFinish() {
	synctest.Wait()
	var underWay bool
	s.locked(func(r *record.Series) {
		underWay = slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return !a.Over })
	})
	if underWay {
		time.Sleep(max(s.plan.AttemptTime, s.plan.Odd.Time) + longestReply)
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
