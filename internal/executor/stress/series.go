package stress

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/retry"
)

// series watches one run of the executor in which every attempt asks for a
// retry.
//
// An attempt that finds the context ended proves nothing: the cancel can land
// between the executor's check and its call. So only ordered facts convict.
type series struct {
	// overAfter is the attempt after which the context had provably ended before
	// the executor could next check it, or 0.
	overAfter atomic.Int32

	attempts, timers, stops int
	early                   bool // an attempt began before its wait was over
	decision                retry.RetryDecision
	err, ctxErr             error
}

// run plays the series. timer makes the timer for wait n.
func (s *series) run(
	ctx context.Context, run contract.Executor, timer func(n int) retry.RetryTimer, inAttempt func(n int),
) {
	s.decision, s.err = run(ctx, func(context.Context) retry.RetryDecision {
		s.attempts++
		inAttempt(s.attempts)
		if ctx.Err() != nil {
			s.endedAfter(s.attempts)
		}
		return retry.RetryDecision{Action: retry.ActionRetry}
	}, func(time.Duration) retry.RetryTimer {
		s.timers++
		t := timer(s.timers)
		return retry.RetryTimer{C: t.C, Stop: func() { s.stops++; t.Stop() }}
	}, retry.Jitter(0).Delay)
	s.ctxErr = ctx.Err()
}

func (s *series) endedAfter(attempt int) { s.overAfter.CompareAndSwap(0, int32(attempt)) }

//nolint:errorlint // The contract forbids wrapping.
func (s *series) violation() string {
	over := int(s.overAfter.Load())
	cutShort := s.err != nil && s.err == s.ctxErr && s.decision == retry.RetryDecision{}
	exhausted := s.err == retry.ErrAttemptsExhausted && s.attempts == 3 && s.decision.Action == retry.ActionRetry
	switch {
	case over > 0 && s.attempts > over:
		return fmt.Sprintf("attempt %d began after the context had ended", over+1)
	case !cutShort && (over > 0 || !exhausted):
		return "wrong result"
	case s.stops != s.timers:
		return fmt.Sprintf("%d timer(s) made, %d stopped", s.timers, s.stops)
	case s.early:
		return "an attempt began before its wait was over"
	}
	return ""
}

func (s *series) count(t *Tally) {
	t.Series++
	violation := s.violation()
	if violation == "" {
		return
	}
	var story strings.Builder
	for n := 1; n <= s.attempts; n++ {
		fmt.Fprintf(&story, "attempt %d, ", n)
		if n == int(s.overAfter.Load()) {
			story.WriteString("context ends, ")
		}
		if n <= s.timers {
			fmt.Fprintf(&story, "wait %d returns, ", n)
		}
	}
	t.add(Tally{Violations: 1, First: fmt.Sprintf("%s (%sresult %+v, %v)", violation, &story, s.decision, s.err)})
}
