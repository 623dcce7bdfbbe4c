package faults

import (
	"context"
	"time"
)

func ignoredAbove(ctx context.Context) {
	//retryvet:ignore the lock must be given back, even after a cancellation
	for try() != nil {
		time.Sleep(time.Second)
	}
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func ignoredInside(ctx context.Context) {
	for try() != nil {
		time.Sleep(time.Second) //retryvet:ignore a driver's reset takes this long
	}
}

func ignoredWithoutReason(ctx context.Context) {
	//retryvet:ignore
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: .*needs a reason`
	}
}
