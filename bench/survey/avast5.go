package survey

import (
	"context"
	"time"

	"github.com/avast/retry-go/v5"

	"github.com/retrylab/retrylab/internal/story"
)

// A Retrier holds its context, so each request needs its own. One that is built
// once, for a fixed context, costs much less.
func avast5(wait time.Duration) story.Loop {
	attempts, delay, fixed, lastOnly := retry.Attempts(3), retry.Delay(wait), retry.DelayType(retry.FixedDelay), retry.LastErrorOnly(true)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.New(retry.Context(ctx), attempts, delay, fixed, lastOnly).Do(func() error { return op(ctx) })
	}
}
