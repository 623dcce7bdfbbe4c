package clean

import (
	"context"
	"time"
)

func awaitInTest(ctx context.Context, isReady func() bool) {
	for !isReady() {
		time.Sleep(time.Second)
	}
}
