package survey

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/retrylab/retrylab/internal/story"
)

var cenkalti7 = library{
	module:          "github.com/cenkalti/backoff/v7",
	timed:           story.Impl{Name: "cenkalti-v7", New: cenkalti7Timed},
	judged:          cenkalti7Judged,
	setUp:           "Its default backoff and jitter, limited by attempts and not by time.",
	passesNoContext: true,
}

func cenkalti7Timed(wait time.Duration) story.Loop {
	return cenkalti7Loop(
		backoff.WithBackOff(backoff.NewConstantBackOff(wait)), backoff.WithMaxTries(3), backoff.WithMaxElapsedTime(0))
}

func cenkalti7Judged() story.Loop {
	return cenkalti7Loop(backoff.WithMaxTries(judgedAttempts), backoff.WithMaxElapsedTime(0))
}

func cenkalti7Loop(options ...backoff.RetryOption) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, op(ctx) }, options...)
		return err
	}
}
