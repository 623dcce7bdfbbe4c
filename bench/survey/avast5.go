package survey

import (
	"context"
	"time"

	"github.com/avast/retry-go/v5"

	"github.com/retrylab/retrylab/internal/story"
)

var avast5 = library{
	module:          "github.com/avast/retry-go/v5",
	timed:           story.Impl{Name: "avast-v5", New: avast5Timed},
	judged:          avast5Judged,
	setUp:           "Its default backoff and jitter, with `MaxDelay`.",
	passesNoContext: true,
	faults:          lostTie("retry.go, doWithData"),
}

// A Retrier holds its context, so each request needs its own. One that is built
// once, for a fixed context, costs much less.
func avast5Timed(wait time.Duration) story.Loop {
	attempts, delay, lastOnly := retry.Attempts(3), retry.Delay(wait), retry.LastErrorOnly(true)
	noJitter := retry.DelayType(retry.FixedDelay)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.New(retry.Context(ctx), attempts, delay, noJitter, lastOnly).Do(func() error { return op(ctx) })
	}
}

func avast5Judged() story.Loop {
	attempts, maxDelay := retry.Attempts(judgedAttempts), retry.MaxDelay(judgedCap)
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.New(retry.Context(ctx), attempts, maxDelay).Do(func() error { return op(ctx) })
	}
}
