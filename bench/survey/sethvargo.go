package survey

import (
	"context"
	"time"

	"github.com/sethvargo/go-retry"

	"github.com/retrylab/retrylab/internal/story"
)

// The library retries only errors that op has marked.
var sethvargoRetryable = retry.RetryableError

// WithMaxRetries counts retries. The backoff keeps no state, so it is built once.
func sethvargo(wait time.Duration) story.Loop {
	backoff := retry.WithMaxRetries(2, retry.NewConstant(wait))
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.Do(ctx, backoff, op)
	}
}
