package bench

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/internal/story"
)

// These loops are written out in full, because a shared helper would add a call
// that the loops they stand for do not make.

func timeAfter(wait time.Duration) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		for n := 1; ctx.Err() == nil; n++ {
			if err := op(ctx); err == nil || n == 3 {
				return err
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
		return ctx.Err()
	}
}

func timerPerWait(wait time.Duration) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		for n := 1; ctx.Err() == nil; n++ {
			if err := op(ctx); err == nil || n == 3 {
				return err
			}
			timer := time.NewTimer(wait)
			select {
			case <-ctx.Done():
				timer.Stop()
			case <-timer.C:
			}
		}
		return ctx.Err()
	}
}

func goroutinePerAttempt(wait time.Duration) story.Loop {
	loop := timerPerWait(wait)
	return func(ctx context.Context, op func(context.Context) error) error {
		return loop(ctx, func(ctx context.Context) error {
			done, result := ctx.Done(), make(chan error, 1)
			go func() { result <- op(ctx) }()
			select {
			case <-done:
				return ctx.Err()
			case err := <-result:
				return err
			}
		})
	}
}

// bareLoop goes below the floor by dropping what the contract asks for: it has
// no jitter, one check per attempt and no Stop after a tick. It cannot be shared.
func bareLoop(wait time.Duration) story.Loop {
	timer := time.NewTimer(wait)
	return func(ctx context.Context, op func(context.Context) error) error {
		for n := 1; ctx.Err() == nil; n++ {
			if err := op(ctx); err == nil || n == 3 {
				return err
			}
			timer.Reset(wait)
			select {
			case <-ctx.Done():
				timer.Stop()
			case <-timer.C:
			}
		}
		return ctx.Err()
	}
}
