package ties

import (
	"context"
	"time"
)

func canLoseTheTie(ctx context.Context, try func() error) {
	for try() != nil {
		select { // want `^no-attempt-after-cancel: if the timer is due`
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func looksAgain(ctx context.Context, try func() error) {
	for ctx.Err() == nil && try() != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}
