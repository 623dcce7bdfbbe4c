package survey

import (
	"context"
	"time"

	"github.com/eapache/go-resiliency/retrier"

	"github.com/retrylab/retrylab/internal/story"
)

var eapache = library{
	module: "github.com/eapache/go-resiliency",
	timed:  story.Impl{Name: "eapache", New: eapacheTimed},
	judged: eapacheJudged,
	setUp:  "`LimitedExponentialBackoff`, with `SetJitter(0.25)`.",
	faults: lostTie("retrier/retrier.go, Retrier.sleep"),
}

// The library takes a list of waits.
func eapacheTimed(wait time.Duration) story.Loop {
	return retrier.New(retrier.ConstantBackoff(2, wait), nil).RunCtx
}

func eapacheJudged() story.Loop {
	r := retrier.New(retrier.LimitedExponentialBackoff(judgedAttempts-1, judgedWait, judgedCap), nil)
	r.SetJitter(0.25)
	return r.RunCtx
}

// eapacheChecked adds the two reads of ctx.Err that the executor's contract demands
// on a first try. The library makes neither, so this shows what they cost.
func eapacheChecked(wait time.Duration) story.Loop {
	r := retrier.New(retrier.ConstantBackoff(2, wait), nil)
	return func(ctx context.Context, op func(context.Context) error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		result := r.RunCtx(ctx, op)
		if err := ctx.Err(); err != nil {
			return err
		}
		return result
	}
}
