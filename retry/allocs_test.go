//go:build !race

package retry_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/retry"
)

func TestRequestAllocatesNothing(t *testing.T) {
	var pool retry.TimerPool
	ctx, key, attempts := t.Context(), strings.Repeat("k", 200), 0
	allocs := testing.AllocsPerRun(100, func() {
		_, _ = retry.RunLabelRetries(ctx,
			func(context.Context) retry.RetryDecision { attempts++; return again },
			func(time.Duration) retry.RetryTimer { return pool.NewTimer(1) },
			retry.JitterForKey(key).Delay)
	})
	if allocs != 0 || attempts != 3*101 {
		t.Errorf("%v allocations per series in %d attempts, want 0 in 303", allocs, attempts)
	}
}
