//go:build extra

package tagged

import (
	"context"
	"time"
)

func await(ctx context.Context, isReady func() bool) {
	for !isReady() {
		time.Sleep(time.Second)
	}
}
