package survey

import (
	"context"
	"time"

	"github.com/avast/retry-go/v4"

	"github.com/retrylab/retrylab/internal/story"
)

var avast4 = library{
	module:          "github.com/avast/retry-go/v4",
	timed:           story.Impl{Name: "avast-v4", New: avast4Timed},
	judged:          avast4Judged,
	setUp:           "Its default backoff and jitter, with `MaxDelay`.",
	passesNoContext: true,
	faults:          lostTie("retry.go, DoWithData"),
}

func avast4Timed(wait time.Duration) story.Loop {
	attempts, delay, lastOnly := retry.Attempts(3), retry.Delay(wait), retry.LastErrorOnly(true)
	noJitter := retry.DelayType(retry.FixedDelay)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.Do(func() error { return op(ctx) }, retry.Context(ctx), attempts, delay, noJitter, lastOnly)
	}
}

func avast4Judged() story.Loop {
	attempts, maxDelay := retry.Attempts(judgedAttempts), retry.MaxDelay(judgedCap)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.Do(func() error { return op(ctx) }, retry.Context(ctx), attempts, maxDelay)
	}
}
