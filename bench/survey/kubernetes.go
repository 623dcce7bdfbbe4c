package survey

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/retrylab/retrylab/internal/story"
)

// Cap is left unset, because reaching it ends the series early.
func kubernetes(delay time.Duration) story.Loop {
	backoff := wait.Backoff{Duration: delay, Steps: 3}
	return func(ctx context.Context, op func(context.Context) error) error {
		return wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) { return op(ctx) == nil, nil })
	}
}
