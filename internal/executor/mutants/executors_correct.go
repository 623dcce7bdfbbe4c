package mutants

import (
	"context"

	"github.com/retrylab/retrylab/retry"
)

func recursive(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	var try func(n int) (decision, error)
	unlessEnded := func(next func() (decision, error)) (decision, error) {
		if err := ctx.Err(); err != nil {
			return decision{}, err
		}
		return next()
	}
	try = func(n int) (decision, error) {
		return unlessEnded(func() (decision, error) {
			d := attempt(ctx)
			return unlessEnded(func() (decision, error) {
				if over, err := outcome(d, n); over {
					return d, err
				}
				timer := newTimer(backoff(d, n, jitter))
				await(ctx, timer)
				timer.Stop()
				return unlessEnded(func() (decision, error) { return try(n + 1) })
			})
		})
	}
	return try(1)
}

func stateMachine(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	const (
		attempting = iota
		deciding
		awake
		states
	)
	var d decision
	for step := 0; ctx.Err() == nil; step++ {
		switch n := step/states + 1; step % states {
		case attempting:
			d = attempt(ctx)
		case deciding:
			if over, err := outcome(d, n); over {
				return d, err
			}
			timer := newTimer(backoff(d, n, jitter))
			await(ctx, timer)
			timer.Stop()
		case awake:
		}
	}
	return decision{}, ctx.Err()
}

func deferredStops(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	for n := 1; ctx.Err() == nil; n++ {
		d := attempt(ctx)
		if ctx.Err() != nil {
			break
		}
		if over, err := outcome(d, n); over {
			return d, err
		}
		timer := newTimer(backoff(d, n, jitter))
		defer timer.Stop()
		if await(ctx, timer); ctx.Err() != nil {
			break
		}
	}
	return decision{}, ctx.Err()
}

func await(ctx context.Context, timer retry.RetryTimer) {
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
