package survey

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/retrylab/retrylab/internal/story"
)

var failsafeGo = library{
	module: "github.com/failsafe-go/failsafe-go",
	timed:  story.Impl{Name: "failsafe", New: failsafeTimed},
	judged: failsafeJudged,
	setUp:  "`WithBackoff` and `WithJitterFactor(0.25)`. Each attempt gets the execution's context.",
}

// Run is cheaper than RunWithExecution, which would hand op the context.
func failsafeTimed(wait time.Duration) story.Loop {
	policy := retrypolicy.NewBuilder[struct{}]().WithMaxAttempts(3).WithDelay(wait).ReturnLastFailure()
	executor := failsafe.With(policy.Build())
	return func(ctx context.Context, op func(context.Context) error) error {
		return executor.WithContext(ctx).Run(func() error { return op(ctx) })
	}
}

func failsafeJudged() story.Loop {
	policy := retrypolicy.NewBuilder[struct{}]().
		WithMaxAttempts(judgedAttempts).WithBackoff(judgedWait, judgedCap).WithJitterFactor(0.25)
	executor := failsafe.With(policy.Build())
	return func(ctx context.Context, op func(context.Context) error) error {
		return executor.WithContext(ctx).RunWithExecution(func(e failsafe.Execution[struct{}]) error {
			return op(e.Context())
		})
	}
}
