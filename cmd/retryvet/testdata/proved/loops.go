// Package proved has loops that fail race.Check, and pass it once retryvet has fixed them.
package proved

import (
	"context"
	"time"
)

type attempt = func(context.Context) error

func sleeps(ctx context.Context, try attempt) (err error) {
	for range 3 {
		if err = try(ctx); err == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return err
}

func breaks(ctx context.Context, try attempt) (err error) {
	for i := 0; i < 3; i++ {
		if err = try(ctx); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			break
		case <-time.After(time.Second):
		}
	}
	return err
}

func recurses(ctx context.Context, try attempt, closed <-chan struct{}, left int) error {
	err := try(ctx)
	if err == nil || left == 0 {
		return err
	}
	select {
	case <-closed:
		return err
	case <-time.After(time.Second):
	}
	return recurses(ctx, try, closed, left-1)
}
