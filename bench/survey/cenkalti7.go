package survey

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/retrylab/retrylab/internal/story"
)

func cenkalti7(wait time.Duration) story.Loop {
	options := []backoff.RetryOption{
		backoff.WithBackOff(backoff.NewConstantBackOff(wait)), backoff.WithMaxTries(3), backoff.WithMaxElapsedTime(0),
	}
	return func(ctx context.Context, op func(context.Context) error) error {
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, op(ctx) }, options...)
		return err
	}
}
