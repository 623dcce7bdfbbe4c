package survey

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/retrylab/retrylab/internal/story"
)

var cenkalti5 = library{
	module:          "github.com/cenkalti/backoff/v5",
	timed:           story.Impl{Name: "cenkalti-v5", New: cenkalti5Timed},
	judged:          cenkalti5Judged,
	setUp:           "Its default backoff and jitter, limited by attempts and not by time.",
	passesNoContext: true,
	faults:          lostTie("retry.go, Retry"),
}

func cenkalti5Timed(wait time.Duration) story.Loop {
	return cenkalti5Loop(
		backoff.WithBackOff(backoff.NewConstantBackOff(wait)), backoff.WithMaxTries(3), backoff.WithMaxElapsedTime(0))
}

func cenkalti5Judged() story.Loop {
	return cenkalti5Loop(backoff.WithMaxTries(judgedAttempts), backoff.WithMaxElapsedTime(0))
}

func cenkalti5Loop(options ...backoff.RetryOption) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, op(ctx) }, options...)
		return err
	}
}
