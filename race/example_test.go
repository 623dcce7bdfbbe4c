package race_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race"
)

// withRetries stands for your own loop.
func withRetries(ctx context.Context, attempts int, op func(context.Context) error) error {
	for n := 1; ; n++ {
		if err := op(ctx); err == nil || n == attempts {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

func TestMyRetry(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		return withRetries(ctx, 5, op) // your loop; op: nil stops, an error retries
	})
}

// A Loop is any retry code behind one signature. In a test, pass it to Check.
func ExampleLoop() {
	var loop race.Loop = func(ctx context.Context, op func(context.Context) error) error {
		return withRetries(ctx, 5, op)
	}

	ctx, cancel := context.WithCancel(context.Background())
	fmt.Println(loop(ctx, func(context.Context) error {
		cancel()
		return errors.New("busy")
	}))
	// Output: context canceled
}
