package shop

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/race"
)

func TestMyRetry(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		return withRetries(ctx, 5, op) // your loop; op: nil stops, an error retries
	}, race.Conclusive())
}

func TestMarkedErrors(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		return retryTemporary(ctx, func(ctx context.Context) error {
			if err := op(ctx); err != nil {
				return fmt.Errorf("%w: %w", ErrTemporary, err)
			}
			return nil
		})
	}, race.Conclusive())
}

func TestGRPC(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		err := retryRPC(ctx, func(ctx context.Context) error {
			if err := op(ctx); err != nil {
				return status.Error(codes.Unavailable, err.Error())
			}
			return nil
		})
		if ctx.Err() != nil && status.Code(err) == status.FromContextError(ctx.Err()).Code() {
			return ctx.Err()
		}
		return err
	}, race.Conclusive())
}

type fakeStore func(context.Context) error

func (op fakeStore) Put(ctx context.Context, _ string) error { return op(ctx) }

func TestInlineLoop(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		return Checkout{Store: fakeStore(op)}.Save(ctx, "order 7")
	}, race.Conclusive())
}

func TestPolicy(t *testing.T) {
	p := race.Observe(t, func(ctx context.Context, op func(context.Context) error) error {
		return withRetries(ctx, 3, op)
	}, race.Conclusive())
	waits := []race.Span{{Min: time.Second, Max: time.Second}, {Min: 2 * time.Second, Max: 2 * time.Second}}
	if p.Attempts != 3 || !slices.Equal(p.Waits, waits) || p.LastErrorOnExhaustion != race.Yes {
		t.Errorf("the policy has changed:\n%v", p)
	}
}

func TestNoGoroutine(t *testing.T) {
	leakcheck.Verify(t, func() { _ = withRetries(t.Context(), 1, func(context.Context) error { return nil }) })
}
