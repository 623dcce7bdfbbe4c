package mutants

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// Each of these uses something that the contract forbids, without changing an
// outcome, so it shows what only leakcheck or the syntax check can see.

func joinsGoroutine(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	return recursive(ctx, func(ctx context.Context) decision {
		result := make(chan decision)
		go func() { result <- attempt(ctx) }()
		return <-result
	}, newTimer, jitter)
}

func usesTimeAfter(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	return recursive(ctx, attempt, func(d time.Duration) retry.RetryTimer {
		<-time.After(0)
		return newTimer(d)
	}, jitter)
}

func sleeps(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	time.Sleep(0)
	return recursive(ctx, attempt, newTimer, jitter)
}

func usesGlobalRand(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	if rand.IntN(2) == 0 {
		return recursive(ctx, attempt, newTimer, jitter)
	}
	return stateMachine(ctx, attempt, newTimer, jitter)
}

var seriesCount atomic.Int64

func keepsGlobalState(
	ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc,
) (decision, error) {
	seriesCount.Add(1)
	return recursive(ctx, attempt, newTimer, jitter)
}

func knowsHTTP(ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc) (decision, error) {
	defer new(http.Transport).CloseIdleConnections()
	return recursive(ctx, attempt, newTimer, jitter)
}
