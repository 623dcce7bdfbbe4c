package survey

import (
	"context"
	"time"

	"github.com/avast/retry-go/v4"

	"github.com/retrylab/retrylab/internal/story"
)

// FixedDelay turns off the default jitter.
func avast4(wait time.Duration) story.Loop {
	attempts, delay, fixed, lastOnly := retry.Attempts(3), retry.Delay(wait), retry.DelayType(retry.FixedDelay), retry.LastErrorOnly(true)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.Do(func() error { return op(ctx) }, retry.Context(ctx), attempts, delay, fixed, lastOnly)
	}
}
