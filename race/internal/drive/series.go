package drive

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// series plays one plan on the subject, inside a bubble. Series share nothing with
// each other, because any lock between them would hide the subject's data races.
type series struct {
	plan  record.Plan
	start time.Time
	ctx   *probeContext
	// cancel ends the context as the plan says, and release ends it for good.
	cancel, release func()
	// tidy clears away what the driver set up for the subject.
	tidy     func()
	inWaitN  chan struct{}
	finished chan struct{}
	// failure is what the errors of this series' attempts all lead to.
	failure error
	// usual is how attempts fail where the plan does not say.
	usual record.Failure
	// consumer says that the subject is meant to go on after a success.
	consumer bool

	mu                sync.Mutex
	record            record.Series
	err, lastError    error // of the subject, and of its last attempt
	goroutine         string
	clock             time.Duration // virtual time, as last seen by the bubble's main goroutine
	tie               *time.Timer
	timersBeforeFirst int
	dependencies      map[string]string // by file
	payload           int               // the bytes that the latest attempt carries
	obstacle          string            // why the check's own side went wrong
	// final is the record as it stood when the series was given up.
	final      *record.Series
	callsSince int // from the subject, since then
}

func (l *lab) newSeries(p record.Plan) *series {
	return &series{
		plan: p, record: record.Series{Plan: p}, failure: errors.New("op failed"),
		usual: l.usual, consumer: l.evidence.Intent.Consumer, dependencies: map[string]string{},
	}
}

func (s *series) now() time.Duration { return time.Since(s.start) }

func (s *series) launch(subject Subject) {
	s.inWaitN, s.finished = make(chan struct{}, 1), make(chan struct{})
	call, tidy := subject.prepare(s)
	s.tidy = sync.OnceFunc(tidy)
	s.start = time.Now().Add(s.plan.StartDelay)
	s.makeContext()
	if s.plan.Is(record.CancelBeforeStart) {
		s.end()
	}
	go s.call(call)
}

func (s *series) call(call func(context.Context) error) {
	defer close(s.finished)
	defer func() {
		if value := recover(); value != nil {
			s.noteTrouble(record.Panicked, fmt.Sprintf("panic: %v\n%s", value, debug.Stack()))
		}
		s.noteTrouble(record.Exited, "") // This does nothing after a return or a panic.
	}()
	if s.plan.Is(record.FindDoneCall) {
		s.locked(func(*record.Series) { s.goroutine = goroutines.Current().ID })
	}
	time.Sleep(s.plan.StartDelay)
	err := call(s.ctx)
	s.locked(func(r *record.Series) {
		s.noticeDeadline()
		r.Returned, r.ReturnedAt, s.err = true, s.now(), err
		r.Result.Failed = err != nil
		if s.tie != nil {
			s.tie.Stop()
		}
	})
}

func (s *series) running() bool { return !isClosed(s.finished) }

func (s *series) attempts() (n int) {
	s.locked(func(r *record.Series) { n = len(r.Attempts) })
	return n
}

func (s *series) abandoned() (abandoned bool) {
	s.locked(func(*record.Series) { abandoned = s.final != nil })
	return abandoned
}

// cameBack reports whether the subject returned or panicked, and so is not stuck.
func (s *series) cameBack() (back bool) {
	s.locked(func(r *record.Series) { back = s.final == nil && (r.Returned || r.Trouble == record.Panicked) })
	return back
}

// describeResult puts the subject's error into the record, as plain facts.
func (s *series) describeResult(batch []*series) {
	var err, lastError error
	s.locked(func(*record.Series) { err, lastError = s.err, s.lastError })
	if err == nil {
		return
	}
	contextError := s.ctx.Context.Err()
	result := record.Result{
		Failed: true, Text: fmt.Sprint(err), Type: fmt.Sprintf("%T", err),
		IsContextError:    err == contextError, //nolint:errorlint // Identity is the fact wanted.
		WrapsContextError: errors.Is(err, contextError),
		WrapsCause:        errors.Is(err, errCause),
		WrapsLastError:    errors.Is(err, lastError),
		FromOtherSeries: slices.ContainsFunc(batch, func(other *series) bool {
			return other != s && errors.Is(err, other.failure)
		}),
	}
	s.locked(func(r *record.Series) { r.Result = result })
}

func (s *series) noteTrouble(trouble record.Trouble, stack string) {
	s.locked(func(r *record.Series) {
		if r.Trouble == "" && !r.Returned {
			s.noticeDeadline()
			r.Trouble, r.TroubleAt, r.Stack = trouble, s.now(), stack
		}
	})
}

// giveUp closes the record, because of the trouble.
func (s *series) giveUp(trouble record.Trouble, stack string) {
	s.noteTrouble(trouble, stack)
	s.locked(func(*record.Series) { s.abandon() })
}

// abandon closes the record: what the subject does while it is being cleared away
// is no evidence. It needs mu.
func (s *series) abandon() {
	if s.final == nil {
		s.final = s.copyOfRecord()
	}
}

// exitIfIgnored stops a subject that goes on calling the driver long after it was
// given up. It first gets the chance to return, and so to release what it holds.
func (s *series) exitIfIgnored() {
	const chances = 100
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.final == nil {
		return
	}
	if s.callsSince++; s.callsSince > chances {
		runtime.Goexit()
	}
}

func (s *series) locked(f func(*record.Series)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.record)
}

func (s *series) snapshot() *record.Series {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.final != nil {
		return s.final
	}
	return s.copyOfRecord()
}

// copyOfRecord needs mu.
func (s *series) copyOfRecord() *record.Series {
	r := s.record
	r.Attempts = slices.Clone(r.Attempts)
	return &r
}
