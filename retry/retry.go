// Package retry makes up to three attempts at one saved operation, inside the
// caller's one context.
//
// [RunLabelRetries] is the loop. [NewTimer], [TimerPool] and [Jitter] are what
// a service passes to it; tests can pass their own.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// RetryAction is what an attempt asks the executor to do next.
type RetryAction string

const (
	// ActionStop ends the series: the answer is final.
	ActionStop RetryAction = "stop"
	// ActionLookup ends the series: the outcome is unknown and must be looked up.
	ActionLookup RetryAction = "lookup"
	// ActionRetry asks for another attempt after a wait.
	ActionRetry RetryAction = "retry"
)

// RetryDecision is the result of one attempt. WaitSeconds is the least wait
// before the next one, such as a server's Retry-After.
type RetryDecision struct {
	Action      RetryAction
	WaitSeconds int
}

// RetryTimer is one wait. C delivers when the wait is over, and the executor
// calls Stop exactly once.
type RetryTimer struct {
	C    <-chan time.Time
	Stop func()
}

// ErrAttemptsExhausted reports that the third attempt also asked for a retry.
var ErrAttemptsExhausted = errors.New("label attempts exhausted")

const (
	maxAttempts = 3
	firstWait   = 100 * time.Millisecond
)

// RunLabelRetries calls attempt with ctx until it answers [ActionStop] or
// [ActionLookup], and returns that decision. A third [ActionRetry] comes back
// with [ErrAttemptsExhausted], and an unknown action with an error naming it.
//
// Wait i, 1 or 2, lasts 100 ms or 200 ms plus jitter(i), or the decision's
// WaitSeconds if that is longer. A negative WaitSeconds counts as 0, and one too
// large for a [time.Duration] as the longest Duration.
//
// An ended context outranks everything else: the result is then the zero
// decision and ctx.Err() itself. That means only that the series reached no
// answer. A request already sent may still take effect, so every attempt must
// send the same saved intent.
//
// No argument may be nil. The executor starts no goroutine, so it cannot
// interrupt an attempt that ignores ctx.
func RunLabelRetries(
	ctx context.Context,
	attempt func(context.Context) RetryDecision,
	newTimer func(time.Duration) RetryTimer,
	jitter func(int) time.Duration,
) (RetryDecision, error) {
	for n := 1; ; n++ {
		if err := ctx.Err(); err != nil {
			return RetryDecision{}, err
		}
		decision := attempt(ctx)
		if err := ctx.Err(); err != nil {
			return RetryDecision{}, err
		}

		switch decision.Action {
		case ActionStop, ActionLookup:
			return decision, nil
		case ActionRetry:
		default:
			return decision, unknownAction(decision.Action)
		}
		if n == maxAttempts {
			return decision, ErrAttemptsExhausted
		}

		timer := newTimer(max(firstWait<<(n-1)+jitter(n), seconds(decision.WaitSeconds)))
		select {
		case <-ctx.Done():
		case <-timer.C:
		}
		timer.Stop()
		// With both channels ready, select picks either.
		if err := ctx.Err(); err != nil {
			return RetryDecision{}, err
		}
	}
}

func seconds(n int) time.Duration {
	if time.Duration(n) > math.MaxInt64/time.Second {
		return math.MaxInt64
	}
	return time.Duration(max(n, 0)) * time.Second
}

func unknownAction(action RetryAction) error {
	return fmt.Errorf("retry: attempt returned unknown action %q, want stop, lookup or retry", action)
}
