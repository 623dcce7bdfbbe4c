package story

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// Pooled is the executor with a [retry.TimerPool].
func Pooled() Impl {
	return Impl{Name: "retry-pool", New: func(wait time.Duration) Loop {
		var pool retry.TimerPool
		return executor(func(time.Duration) retry.RetryTimer { return pool.NewTimer(wait) })
	}}
}

// Unpooled is the executor with [retry.NewTimer].
func Unpooled() Impl {
	return Impl{Name: "retry-newtimer", New: func(wait time.Duration) Loop {
		return executor(func(time.Duration) retry.RetryTimer { return retry.NewTimer(wait) })
	}}
}

// Floor is the executor on one timer that it resets for every wait. No timer
// factory can do less, and this one cannot be shared.
func Floor() Impl {
	return Impl{Name: "floor", Unshared: true, New: func(wait time.Duration) Loop {
		timer := time.NewTimer(wait)
		handle := retry.RetryTimer{C: timer.C, Stop: func() { timer.Stop() }}
		return executor(func(time.Duration) retry.RetryTimer {
			timer.Reset(wait)
			return handle
		})
	}}
}

// NeverStopped is the executor on timers whose Stop does nothing. It shows what the
// contract's Stop costs.
func NeverStopped() Impl {
	return Impl{Name: "never-stopped", New: func(wait time.Duration) Loop {
		return executor(func(time.Duration) retry.RetryTimer {
			return retry.RetryTimer{C: time.After(wait), Stop: func() {}}
		})
	}}
}

// Executor is the executor as a service wires it, with its own waits.
func Executor() Loop {
	var pool retry.TimerPool
	return executor(pool.NewTimer)
}

func executor(newTimer func(time.Duration) retry.RetryTimer) Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		_, err := retry.RunLabelRetries(ctx, func(ctx context.Context) retry.RetryDecision {
			if op(ctx) != nil {
				return retry.RetryDecision{Action: retry.ActionRetry}
			}
			return retry.RetryDecision{Action: retry.ActionStop}
		}, newTimer, retry.Jitter(1).Delay)
		return err
	}
}
