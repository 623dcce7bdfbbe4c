// Package story holds the benchmark stories, so that the executor, hand-written
// loops and public libraries are all measured by the same code.
package story

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Loop calls op until it returns nil, at most three times.
type Loop = func(ctx context.Context, op func(context.Context) error) error

// Impl is one way of retrying.
type Impl struct {
	Name string
	// New returns a loop that makes three attempts, wait apart.
	New func(wait time.Duration) Loop
	// Retryable marks an error as worth a retry, where the loop needs that.
	// It is applied once, outside the measurement.
	Retryable func(error) error
	// Unshared says that each goroutine needs a Loop of its own.
	Unshared bool
	// DonePolls is the number of times the loop calls ctx.Done between a failed
	// attempt and its wait.
	DonePolls int
}

// Failure returns the error with which op asks this implementation to retry.
func (impl Impl) Failure(err error) error {
	if impl.Retryable == nil || err == nil {
		return err
	}
	return impl.Retryable(err)
}

// ErrBusy is the failure of every attempt that fails.
var ErrBusy = errors.New("busy")

// Story is one way for a series to go.
type Story struct {
	Name      string
	wait      time.Duration
	succeedAt int // 0: never
	cancel    cancelPoint
	parallel  bool

	minAttempts, maxAttempts int
}

type cancelPoint int

const (
	never cancelPoint = iota
	beforeStart
	inWait
)

// All returns the stories. A wait that must pass lasts 1 ns, which measures the
// timer's set-up. One that must be cut short lasts a minute, so it is no tie.
func All() []Story {
	return []Story{
		{Name: "first-try", wait: 1, succeedAt: 1, minAttempts: 1, maxAttempts: 1},
		// Some libraries promise one attempt on an ended context.
		{Name: "already-cancelled", wait: time.Minute, cancel: beforeStart, maxAttempts: 1},
		{Name: "two-retries", wait: 1, succeedAt: 3, minAttempts: 3, maxAttempts: 3},
		{Name: "exhausted", wait: 1, minAttempts: 3, maxAttempts: 3},
		{Name: "cancelled-in-wait", wait: time.Minute, cancel: inWait, minAttempts: 1, maxAttempts: 1},
		{Name: "parallel", wait: 1, succeedAt: 3, parallel: true, minAttempts: 3, maxAttempts: 3},
	}
}

// Context returns a context for the story's series to share.
func (s Story) Context() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	if s.cancel == beforeStart {
		cancel()
	}
	return ctx, cancel
}

// Series returns a function that runs the story once on impl, and returns an
// error if anything else happened. Running it adds no allocation to the loop's.
func (s Story) Series(ctx context.Context, impl Impl) func() error {
	return s.series(ctx, impl, impl.New(s.wait))
}

func (s Story) series(ctx context.Context, impl Impl, loop Loop) func() error {
	state := &seriesState{ending: newEndsInWait(ctx)}
	if s.cancel == inWait {
		ctx = &state.ending
	}
	failure := impl.Failure(ErrBusy)
	op := func(context.Context) error {
		state.attempts++
		if state.attempts == s.succeedAt {
			return nil
		}
		state.ending.doneCallsLeft = impl.DonePolls + 1
		return failure
	}
	return func() error {
		state.attempts, state.ending.doneCallsLeft, state.ending.ended = 0, 0, false
		err := loop(ctx, op)
		if !s.happened(state.attempts, err) {
			missed := fmt.Errorf("%s did not happen: it ended after %d attempt(s)", s.Name, state.attempts)
			return errors.Join(missed, err)
		}
		return nil
	}
}

// seriesState is all that the benchmark itself writes to in a series.
type seriesState struct {
	attempts int
	ending   endsInWait
	_        [128]byte // keeps two workers' states out of one cache line
}

func (s *Story) happened(attempts int, err error) bool {
	switch {
	case attempts < s.minAttempts || attempts > s.maxAttempts:
		return false
	case s.cancel != never:
		return errors.Is(err, context.Canceled)
	}
	return (err == nil) == (s.succeedAt > 0)
}

// endsInWait is cancelled when the loop asks for Done in order to wait. Unlike a
// real context it can be used again, so the story costs no allocation or
// goroutine of its own.
type endsInWait struct {
	context.Context
	closed        chan struct{}
	doneCallsLeft int
	ended         bool
}

func newEndsInWait(parent context.Context) endsInWait {
	c := endsInWait{Context: parent, closed: make(chan struct{})}
	close(c.closed)
	return c
}

func (c *endsInWait) Done() <-chan struct{} {
	c.doneCallsLeft--
	c.ended = c.ended || c.doneCallsLeft == 0
	if c.ended {
		return c.closed
	}
	return c.Context.Done()
}

func (c *endsInWait) Err() error {
	if c.ended {
		return context.Canceled
	}
	return nil
}
