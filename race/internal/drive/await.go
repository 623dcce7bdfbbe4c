package drive

import (
	"cmp"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// await returns when the subject has, or when it is given up.
func (s *series) await() {
	limit := cmp.Or(s.plan.Horizon, horizon)
	// The steps grow, so that a bubble left to tick by itself soon stops.
	for step := time.Minute; ; step = min(2*step, bubbleLife) {
		timer := time.NewTimer(min(step, limit-s.now()))
		select {
		case <-s.finished:
			timer.Stop()
			return
		case <-s.inWaitN:
			timer.Stop()
			s.actInWait()
			continue
		case <-timer.C:
		}
		var abandoned bool
		s.locked(func(*record.Series) { s.clock, abandoned = s.now(), s.final != nil })
		if abandoned {
			return
		}
		if s.now() >= limit {
			s.giveUpWaiting()
			return
		}
	}
}

// giveUpWaiting ends a series that is out of virtual time, and notes whether the
// subject was still listening to its context.
func (s *series) giveUpWaiting() {
	s.giveUp(record.Outlasted, firstStacks(subjectGoroutines(goroutines.Current().Bubble)))
	s.cancel()
	synctest.Wait()
	s.locked(func(r *record.Series) {
		final := *s.final
		final.HeardCancel = r.Returned
		s.final = &final
	})
}

// actInWait acts only once every goroutine is blocked, so whatever the subject
// does next provably comes after.
func (s *series) actInWait() {
	if s.letTimersFire(s.plan.Timers) < s.plan.Timers {
		return
	}
	switch s.plan.Experiment {
	case record.CountTimers:
		fired := s.letTimersFire(mostTimersInAWait + 1)
		s.locked(func(r *record.Series) { r.Attempts[r.N-1].WaitTimers = fired })
	case record.CancelInWait, record.TieByDeafSelect:
		time.Sleep(s.plan.After)
		if s.blockedInWaitN() {
			s.end()
		}
	case record.TieByClock, record.TieByExpiry:
		if s.blockedInWaitN() {
			s.aimTie()
		}
	case record.FindDoneCall:
		if s.blockedInWaitN() {
			s.locked(func(r *record.Series) { r.DoneInSelect = blockedInSelectAround(s.goroutine, r.LastDoneCall) })
		}
	}
}

// letTimersFire moves on from timer to timer while wait N lasts, and returns how many fired.
func (s *series) letTimersFire(most int) (fired int) {
	for ; fired < most && s.blockedInWaitN(); fired++ {
		wait, known := untilNextTimer()
		if !known || wait > record.Year {
			break
		}
		time.Sleep(wait)
	}
	return fired
}

// aimTie sets a timer to end the context at the instant when wait N is over. Which
// of the two goroutines then runs first is a coin toss.
func (s *series) aimTie() {
	wait, known := s.plan.After, s.plan.After > 0
	if !known {
		wait, known = untilNextTimer()
	}
	if known {
		s.locked(func(*record.Series) { s.tie = time.AfterFunc(wait, s.end) })
	}
}

func (s *series) blockedInWaitN() (blocked bool) {
	synctest.Wait()
	s.locked(func(*record.Series) { blocked = s.waiting() })
	return blocked
}

// waiting reports whether the subject is in wait N on a live context. It needs mu.
func (s *series) waiting() bool {
	r := &s.record
	afterAttemptN := r.N > 0 && len(r.Attempts) == r.N && r.Attempts[r.N-1].Over
	over := r.Ended || r.Returned || r.Trouble != ""
	return afterAttemptN && !over
}
