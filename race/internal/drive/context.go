package drive

import (
	"context"
	"errors"
	"hash/maphash"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

var errCause = errors.New(record.CauseText)

// seriesKey finds, in a context, the series that it was made for.
type seriesKey struct{}

// makeContext makes the context that the plan calls for, and the ways to end it.
func (s *series) makeContext() {
	parent := context.WithValue(context.Background(), seriesKey{}, s)
	var expire func()
	if s.plan.Is(record.TieByExpiry) {
		e := &expiry{Context: parent, done: make(chan struct{})}
		parent, expire = e, e.expire
	}
	ctx, cancel := context.WithCancelCause(parent)
	s.cancel = func() { cancel(errCause) }
	if expire != nil {
		s.cancel = sync.OnceFunc(expire)
	}
	stopDeadline := func() {}
	if s.plan.HasDeadline() {
		ctx, stopDeadline = context.WithTimeoutCause(ctx, s.plan.After, errCause)
	}
	if s.plan.FarDeadline {
		ctx, stopDeadline = context.WithTimeout(ctx, 2*record.Year)
	}
	s.ctx = &probeContext{Context: ctx, series: s, released: make(chan struct{})}
	s.release = sync.OnceFunc(func() {
		cancel(nil)
		stopDeadline()
		close(s.ctx.released)
		s.tidy()
	})
}

// end ends the context, unless the series is over.
func (s *series) end() {
	s.locked(func(r *record.Series) {
		if !r.Returned && !r.Ended {
			s.cancel()
			s.noteEnd(s.now())
		}
	})
}

// noteEnd needs mu.
func (s *series) noteEnd(at time.Duration) {
	r := &s.record
	r.Ended, r.EndedAt, r.AttemptsAtEnd = true, at, len(r.Attempts)
}

// noticeDeadline records a deadline that the context has reported. By the clock
// alone, a correct loop may not have heard of it yet. It needs mu.
func (s *series) noticeDeadline() {
	r := &s.record
	unnoticed := r.HasDeadline() && !r.Ended && !r.Returned
	if unnoticed && errors.Is(s.ctx.Context.Err(), context.DeadlineExceeded) {
		s.noteEnd(r.After)
	}
}

// probeContext is the context that the subject gets. It passes calls on to a real
// one, except where a tie is being forced.
type probeContext struct {
	context.Context
	series *series
	// released is closed when the driver is done with the series.
	released chan struct{}
}

func (c *probeContext) Deadline() (time.Time, bool) {
	if c.series.plan.Is(record.Long) && !isInPackageContext(caller()) {
		c.series.locked(func(r *record.Series) { r.AskedDeadline = true })
	}
	return c.Context.Deadline()
}

func (c *probeContext) Err() error {
	c.series.exitIfIgnored()
	switch {
	case c.series.plan.Is(record.Long):
		c.series.noteContextCall(caller())
	case c.series.plan.Is(record.TieAtNextCheck):
		c.series.endIfAwake()
	}
	return c.Context.Err()
}

func (c *probeContext) Done() <-chan struct{} {
	s := c.series
	s.exitIfIgnored()
	switch s.plan.Experiment {
	case record.Long:
		s.noteContextCall(caller())
	case record.TieAtNextCheck:
		s.endIfAwake()
	case record.FindDoneCall:
		if s.aboutToBlock() {
			site := siteOf(caller())
			s.locked(func(r *record.Series) { r.LastDoneCall = site })
		}
	case record.TieByDeafSelect:
		if s.aboutToBlock() && siteOf(caller()) == s.plan.DoneCall {
			return make(chan struct{})
		}
	case record.TieBySlowDone:
		if s.aboutToBlock() && siteOf(caller()) == s.plan.DoneCall {
			s.end()
			time.Sleep(s.plan.After)
		}
	}
	return c.Context.Done()
}

// noteContextCall adds a call of Err or Done to the code of the current wait.
func (s *series) noteContextCall(pc uintptr) {
	s.locked(func(r *record.Series) {
		if n := len(r.Attempts); n > 0 {
			r.Attempts[n-1].WaitCode += maphash.Comparable(hashSeed, pc)
		}
	})
}

// aboutToBlock reports whether wait N has begun, and no time has passed in it.
func (s *series) aboutToBlock() (about bool) {
	s.locked(func(r *record.Series) { about = s.waiting() && s.now() == r.LastAttemptEnd() })
	return about
}

// endIfAwake ends the context if time has passed in wait N.
func (s *series) endIfAwake() {
	var awake bool
	s.locked(func(r *record.Series) { awake = s.waiting() && s.now() > r.LastAttemptEnd() })
	if awake {
		s.end()
	}
}

// caller returns where the function that calls it was called from.
func caller() uintptr {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return pc[0]
}

func siteOf(pc uintptr) record.CallSite {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return record.CallSite{Function: frame.Function, Line: frame.Line}
}

func isInPackageContext(pc uintptr) bool { return strings.HasPrefix(siteOf(pc).Function, "context.") }

// expiry is a parent context that ends with DeadlineExceeded when it is told to.
// It has one child, which package context registers through AfterFunc.
type expiry struct {
	context.Context
	done     chan struct{}
	endChild func()
}

func (e *expiry) Done() <-chan struct{} { return e.done }

func (e *expiry) Err() error {
	if isClosed(e.done) {
		return context.DeadlineExceeded
	}
	return nil
}

func (e *expiry) AfterFunc(endChild func()) (stop func() bool) {
	e.endChild = endChild
	return func() bool { return true }
}

func (e *expiry) expire() {
	close(e.done)
	e.endChild()
}
