package survey

import (
	"context"
	"time"

	"github.com/sethvargo/go-retry"

	"github.com/retrylab/retrylab/internal/story"
)

var sethvargo = library{
	module: "github.com/sethvargo/go-retry",
	// It retries only errors that op has marked.
	timed:  story.Impl{Name: "sethvargo", New: sethvargoTimed, Retryable: retry.RetryableError},
	judged: sethvargoJudged,
	setUp:  "`NewExponential` inside `WithJitterPercent(5)` inside `WithCappedDuration`, the order that it advises.",
}

// WithMaxRetries counts retries, not attempts.
func sethvargoTimed(wait time.Duration) story.Loop {
	return sethvargoLoop(retry.WithMaxRetries(2, retry.NewConstant(wait)))
}

func sethvargoJudged() story.Loop {
	jittered := retry.WithJitterPercent(5, retry.NewExponential(judgedWait))
	return sethvargoLoop(retry.WithMaxRetries(judgedAttempts-1, retry.WithCappedDuration(judgedCap, jittered)))
}

// A backoff keeps no state, so it is built once.
func sethvargoLoop(backoff retry.Backoff) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		return retry.Do(ctx, backoff, op)
	}
}
