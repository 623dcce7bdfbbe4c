package race

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

const (
	year = 365 * 24 * time.Hour
	// A bubble's clock starts in 2000 and overflows in 2262.
	horizon     = 200 * year
	bubbleLife  = 40 * year
	runawayRoom = 3 // attempts allowed past a success
)

// series plays one plan on the loop, inside a bubble. Series share nothing with
// each other, because any lock between them would hide the loop's data races.
type series struct {
	start    time.Time
	ctx      *probeContext
	cancel   context.CancelCauseFunc
	release  func()
	inWaitN  chan struct{}
	finished chan struct{}

	mu        sync.Mutex
	record    record
	goroutine string
	clock     time.Duration // virtual time, as last seen by the bubble's main goroutine
	abandoned bool
	tie       *time.Timer
}

type seriesKey struct{}

func newSeries(p plan) *series {
	return &series{record: record{plan: p, failure: errors.New("op failed")}}
}

func (s *series) now() time.Duration { return time.Since(s.start) }

func (s *series) launch(loop Loop) {
	p := s.record.plan
	s.start = time.Now().Add(p.startDelay)
	s.inWaitN, s.finished = make(chan struct{}, 1), make(chan struct{})
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), seriesKey{}, s))
	s.cancel, s.release = cancel, func() { cancel(nil) }
	if s.record.is(deadlineInAttempt, deadlineInWait) {
		limited, stop := context.WithTimeoutCause(ctx, p.after, errCause)
		ctx, s.release = limited, func() { stop(); cancel(nil) }
	}
	s.ctx = &probeContext{Context: ctx, series: s}
	if p.experiment == cancelBeforeStart {
		s.end()
	}
	go s.call(loop, p)
}

func (s *series) call(loop Loop, p plan) {
	defer close(s.finished)
	defer func() {
		if value := recover(); value != nil {
			s.noteTrouble(panicked, s.now(), fmt.Sprintf("panic: %v\n%s", value, debug.Stack()))
		}
		s.noteTrouble(exited, s.now(), "")
	}()
	if p.experiment == inspection {
		s.locked(func(*record) { s.goroutine = goroutines.Current().ID })
	}
	time.Sleep(p.startDelay)
	err := loop(s.ctx, s.op)
	s.locked(func(r *record) {
		s.noticeDeadline()
		r.returned, r.returnedAt, r.err = true, s.now(), err
		if s.tie != nil {
			s.tie.Stop()
		}
	})
}

func (s *series) op(ctx context.Context) error {
	owner := ctx.Value(seriesKey{})
	var n int
	var p plan
	s.locked(func(r *record) {
		s.noticeDeadline()
		if r.hurried {
			r.succeedAt = min(r.succeedAt, len(r.attempts)+1)
		}
		r.attempts = append(r.attempts, attempt{
			start: s.now(), end: s.now(),
			otherContext: ctx != context.Context(s.ctx), otherSeries: owner != nil && owner != s,
		})
		n, p = len(r.attempts), r.plan
	})
	if n > p.succeedAt+runawayRoom {
		s.noteTrouble(runaway, s.now(), "")
		s.locked(func(*record) { s.abandoned = true })
	}
	s.exitIfAbandoned()

	if n == 1 {
		time.Sleep(p.opTime)
	}
	cancelled := n == p.n && s.endInAttempt(ctx, p)
	sawCancel := cancelled && endsNow(ctx)
	s.locked(func(r *record) {
		a := &r.attempts[n-1]
		a.end, a.over, a.cancelled, a.sawCancel = s.now(), true, cancelled, sawCancel
		if n == p.n && p.experiment == tieByClock {
			s.tie = time.AfterFunc(p.after, s.end)
		}
	})
	if n == p.n {
		s.inWaitN <- struct{}{}
	}
	if n >= p.succeedAt {
		return nil
	}
	return s.record.failure
}

// endInAttempt ends the context now, if that is the plan, and says whether it did.
func (s *series) endInAttempt(opCtx context.Context, p plan) bool {
	switch p.experiment {
	case cancelInAttempt, alone, shared:
		s.end()
	case deadlineInAttempt:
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
	select {
	case <-ctx.Done():
		return true
	default:
	}
	time.Sleep(time.Nanosecond)
	return ctx.Err() != nil
}

// await returns when the loop has, or when it is given up.
func (s *series) await() {
	// The steps grow, so that a bubble left to tick by itself soon stops.
	for step := time.Minute; ; step = min(2*step, bubbleLife) {
		timer := time.NewTimer(min(step, horizon-s.now()))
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
		if s.now() >= horizon {
			s.giveUp(outlasted, s.now(), stacksIn(goroutines.Current().Bubble, nil))
		}
		var abandoned bool
		s.locked(func(*record) { s.clock, abandoned = s.now(), s.abandoned })
		if abandoned {
			return
		}
	}
}

// actInWait acts only once every goroutine is blocked, so whatever the loop does
// next provably comes after.
func (s *series) actInWait() {
	r := s.snapshot()
	if !r.is(cancelInWait, tieByDeafSelect, inspection) {
		return
	}
	time.Sleep(r.after)
	synctest.Wait()
	var waiting bool
	s.locked(func(*record) { waiting = s.waiting() })
	switch {
	case waiting && r.is(inspection):
		s.locked(func(r *record) { r.doneInSelect = blockedInSelectAround(s.goroutine, r.lastDoneCall) })
	case waiting:
		s.end()
	}
}

// waiting reports whether the loop is in wait n on a live context. It needs mu.
func (s *series) waiting() bool {
	r := &s.record
	return r.n > 0 && len(r.attempts) == r.n && r.attempts[r.n-1].over && !r.ended && !r.returned && r.trouble == ""
}

func (s *series) end() {
	s.locked(func(r *record) {
		if !r.returned && !r.ended {
			s.cancel(errCause)
			r.noteEnd(s.now(), context.Canceled)
		}
	})
}

// noticeDeadline records a deadline that is past. At the deadline itself, a
// correct loop may not have heard of it yet. It needs mu.
func (s *series) noticeDeadline() {
	r := &s.record
	if r.is(deadlineInAttempt, deadlineInWait) && !r.ended && !r.returned && s.ctx.Context.Err() != nil {
		r.noteEnd(r.after, context.DeadlineExceeded)
	}
}

func (s *series) noteTrouble(t trouble, at time.Duration, stack string) {
	s.locked(func(r *record) {
		if r.trouble == "" && !r.returned {
			s.noticeDeadline()
			r.trouble, r.troubleAt, r.stack = t, at, stack
		}
	})
}

func (s *series) giveUp(t trouble, at time.Duration, stack string) {
	s.noteTrouble(t, at, stack)
	s.locked(func(*record) { s.abandoned = true })
}

// exitIfAbandoned stops a loop that is still calling us after it was given up.
func (s *series) exitIfAbandoned() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.abandoned {
		runtime.Goexit()
	}
}

func (s *series) locked(f func(*record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.record)
}

func (s *series) snapshot() *record {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.record
	r.attempts = slices.Clone(r.attempts)
	return &r
}
