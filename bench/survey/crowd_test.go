package survey

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/story"
)

// crowd is many series that wait on one context.
type crowd struct {
	size                int64
	cancel              context.CancelFunc
	running             sync.WaitGroup
	attempts, cancelled atomic.Int64
}

// park returns once every series has failed its first attempt, and is waiting.
func park(impl story.Impl, series int) *crowd {
	ctx, cancel := context.WithCancel(context.Background())
	c := &crowd{size: int64(series), cancel: cancel}
	loop, failure := impl.New(10*time.Minute), impl.Failure(story.ErrBusy)
	op := func(context.Context) error {
		c.attempts.Add(1)
		return failure
	}
	request := func() {
		if errors.Is(loop(ctx, op), context.Canceled) {
			c.cancelled.Add(1)
		}
		c.running.Done()
	}
	c.running.Add(series)
	for range series {
		go request()
	}
	for c.attempts.Load() < c.size || !allParked() {
		runtime.Gosched()
	}
	return c
}

func allParked() bool {
	s := []metrics.Sample{
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/running:goroutines"},
	}
	metrics.Read(s)
	return s[0].Value.Uint64() == 0 && s[1].Value.Uint64() <= 1
}

// drain cancels the context, and returns the nanoseconds for each series until all
// have returned.
func (c *crowd) drain() (float64, error) {
	start := time.Now()
	c.cancel()
	c.running.Wait()
	took := time.Since(start)
	if attempts, cancelled := c.attempts.Load(), c.cancelled.Load(); attempts != c.size || cancelled != c.size {
		return 0, fmt.Errorf("%d series made %d attempts, and %d were cancelled", c.size, attempts, cancelled)
	}
	return float64(took) / float64(c.size), nil
}
