package survey

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/retrylab/retrylab/internal/story"
)

func failsafeGo(wait time.Duration) story.Loop {
	executor := failsafe.With(retrypolicy.NewBuilder[struct{}]().WithMaxAttempts(3).WithDelay(wait).ReturnLastFailure().Build())
	return func(ctx context.Context, op func(context.Context) error) error {
		return executor.WithContext(ctx).Run(func() error { return op(ctx) })
	}
}
