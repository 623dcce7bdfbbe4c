package survey

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/story"
)

var kubernetes = library{
	module: "k8s.io/apimachinery",
	timed:  story.Impl{Name: "kubernetes", New: kubernetesTimed},
	judged: kubernetesJudged,
	setUp:  "`ExponentialBackoffWithContext` with `Factor` 2, `Jitter` 0.1 and a `Cap`, which ends the series.",
	faults: []matrix.Fault{{
		Rule:  "no-wait-after-last",
		Where: "pkg/util/wait/backoff.go, ExponentialBackoffWithContext",
		What: "it tests for the last step before `Step`, which ends the series on reaching `Cap`. " +
			"It then waits once more, and gives up. Without a `Cap` this does not happen.",
	}},
}

// Cap is left unset, because reaching it ends the series early.
func kubernetesTimed(delay time.Duration) story.Loop {
	return kubernetesLoop(wait.Backoff{Duration: delay, Steps: 3})
}

func kubernetesJudged() story.Loop {
	return kubernetesLoop(wait.Backoff{
		Duration: judgedWait, Factor: 2, Jitter: 0.1, Steps: judgedAttempts, Cap: judgedCap,
	})
}

func kubernetesLoop(backoff wait.Backoff) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		return wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
			return op(ctx) == nil, nil
		})
	}
}
