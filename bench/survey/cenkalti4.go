package survey

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/retrylab/retrylab/internal/story"
)

// WithMaxRetries counts retries, and keeps state, so each request needs its own.
func cenkalti4(wait time.Duration) story.Loop {
	constant := backoff.NewConstantBackOff(wait)
	return func(ctx context.Context, op func(context.Context) error) error {
		return backoff.Retry(func() error { return op(ctx) }, backoff.WithContext(backoff.WithMaxRetries(constant, 2), ctx))
	}
}
