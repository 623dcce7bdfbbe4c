package race_test

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/race"
)

type op = func(context.Context) error

const noLimit = 0

// retrying returns a correct loop with the given limit and waits.
func retrying(limit int, delay func(n int) time.Duration) race.Loop {
	return func(ctx context.Context, op op) error {
		for n := 1; ; n++ {
			if err := op(ctx); err == nil || n == limit {
				return err
			}
			if err := sleep(ctx, delay(n)); err != nil {
				return err
			}
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func aSecond(int) time.Duration { return time.Second }
