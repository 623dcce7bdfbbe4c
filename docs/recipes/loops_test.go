package shop

import (
	"context"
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
	}, race.Expect(race.Intent{Attempts: 5, LongestWait: 5 * time.Second, StopsOn: []error{ErrDeclined}}))
}

func TestGRPC(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		err := retryRPC(ctx, op)
		if ctx.Err() != nil && status.Code(err) == status.FromContextError(ctx.Err()).Code() {
			return ctx.Err()
		}
		return err
	}, race.Expect(race.Intent{
		Retries: []error{status.Error(codes.Unavailable, "down")},
		StopsOn: []error{status.Error(codes.NotFound, "no such order")},
	}))
}

type fakeStore func(context.Context) error

func (op fakeStore) Put(ctx context.Context, _ string) error { return op(ctx) }

func TestInlineLoop(t *testing.T) {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		return Checkout{Store: fakeStore(op)}.Save(ctx, "order 7")
	})
}

func TestPolicy(t *testing.T) {
	p := race.Observe(t, func(ctx context.Context, op func(context.Context) error) error {
		return withRetries(ctx, 3, op)
	})
	waits := []race.Span{{Min: time.Second, Max: time.Second}, {Min: 2 * time.Second, Max: 2 * time.Second}}
	if p.Attempts != 3 || !slices.Equal(p.Waits, waits) || p.LastErrorOnExhaustion != race.Yes {
		t.Errorf("the policy has changed:\n%v", p)
	}
}

func TestNoGoroutine(t *testing.T) {
	leakcheck.Verify(t, func() { _ = withRetries(t.Context(), 1, func(context.Context) error { return nil }) })
}
