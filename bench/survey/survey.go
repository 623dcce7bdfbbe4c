// Package survey puts public retry libraries through the same checks and
// benchmarks as the executor. It is a module of its own, so that importing
// retrylab never pulls those libraries in.
package survey

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/internal/story"
	"github.com/retrylab/retrylab/race"
)

type library struct {
	story.Impl
	module string
}

func libraries() []library {
	return []library{
		{story.Impl{Name: "cenkalti-v4", New: cenkalti4, DonePolls: 1}, "github.com/cenkalti/backoff/v4"},
		{story.Impl{Name: "cenkalti-v5", New: cenkalti5}, "github.com/cenkalti/backoff/v5"},
		{story.Impl{Name: "cenkalti-v7", New: cenkalti7}, "github.com/cenkalti/backoff/v7"},
		{story.Impl{Name: "avast-v4", New: avast4}, "github.com/avast/retry-go/v4"},
		{story.Impl{Name: "avast-v5", New: avast5}, "github.com/avast/retry-go/v5"},
		{story.Impl{Name: "sethvargo", New: sethvargo, Retryable: sethvargoRetryable}, "github.com/sethvargo/go-retry"},
		{story.Impl{Name: "failsafe", New: failsafeGo}, "github.com/failsafe-go/failsafe-go"},
		{story.Impl{Name: "eapache", New: eapache}, "github.com/eapache/go-resiliency"},
		{story.Impl{Name: "kubernetes", New: kubernetes}, "k8s.io/apimachinery"},
	}
}

// subjects returns the executor, then the libraries.
func subjects() []library {
	return append([]library{{Impl: story.Pooled()}}, libraries()...)
}

func (l library) loop(wait time.Duration) race.Loop {
	loop := l.New(wait)
	return func(ctx context.Context, op func(context.Context) error) error {
		return loop(ctx, func(ctx context.Context) error { return l.Failure(op(ctx)) })
	}
}
