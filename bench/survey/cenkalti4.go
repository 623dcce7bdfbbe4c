package survey

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/retrylab/retrylab/internal/story"
)

var cenkalti4 = library{
	module:          "github.com/cenkalti/backoff/v4",
	timed:           story.Impl{Name: "cenkalti-v4", New: cenkalti4Timed, DonePolls: 1},
	judged:          cenkalti4Judged,
	setUp:           "`NewExponentialBackOff`, limited by attempts and not by time.",
	passesNoContext: true,
	faults:          lostTie("retry.go, doRetryNotify"),
}

// WithMaxRetries counts retries, and keeps state, so each request needs its own.
func cenkalti4Timed(wait time.Duration) story.Loop {
	constant := backoff.NewConstantBackOff(wait)
	return func(ctx context.Context, op func(context.Context) error) error {
		limited := backoff.WithMaxRetries(constant, 2)
		return backoff.Retry(func() error { return op(ctx) }, backoff.WithContext(limited, ctx))
	}
}

func cenkalti4Judged() story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		endless := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0))
		limited := backoff.WithMaxRetries(endless, judgedAttempts-1)
		return backoff.Retry(func() error { return op(ctx) }, backoff.WithContext(limited, ctx))
	}
}
