// Package shop stands for a user's code. The recipes in the manual are its tests,
// so that they compile and pass. It is a module of its own, which keeps gRPC out of
// the root go.mod. Run its tests with -race.
package shop

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ErrDeclined is an error that no later attempt can change.
var ErrDeclined = errors.New("declined")

func withRetries(ctx context.Context, attempts int, op func(context.Context) error) error {
	return retryIf(ctx, attempts, op, func(err error) bool { return !errors.Is(err, ErrDeclined) })
}

func retryRPC(ctx context.Context, op func(context.Context) error) error {
	err := retryIf(ctx, 4, op, func(err error) bool { return status.Code(err) == codes.Unavailable })
	if err != nil && ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	return err
}

func retryIf(ctx context.Context, attempts int, op func(context.Context) error, worthIt func(error) bool) error {
	for n := 1; ; n++ {
		if err := op(ctx); !worthIt(err) || err == nil || n == attempts {
			return err
		}
		if err := pause(ctx, min(time.Second<<min(n-1, 3), 5*time.Second)); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// Store keeps orders.
type Store interface {
	Put(ctx context.Context, order string) error
}

// Checkout has its retry loop written inline.
type Checkout struct{ Store Store }

// Save tries three times to store the order.
func (c Checkout) Save(ctx context.Context, order string) error {
	for n := 1; ; n++ {
		if err := c.Store.Put(ctx, order); err == nil || n == 3 {
			return err
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}
