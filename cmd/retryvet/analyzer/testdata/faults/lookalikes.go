package faults

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"
)

// None of these is a retry loop, so none is blamed for its sleep.

func periodicWorker(ctx context.Context) {
	for ctx.Err() == nil {
		if err := tryWith(ctx); err != nil {
			log.Print(err)
		}
		time.Sleep(time.Minute)
	}
}

func keepAlive(ctx context.Context) error {
	for {
		if err := tryWith(ctx); err != nil {
			return fmt.Errorf("ping: %w", err)
		}
		time.Sleep(time.Second)
	}
}

func pacedBatch(ctx context.Context, messages []string) error {
	for _, message := range messages {
		if err := send(message); err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
	return nil
}

func pacedPages(ctx context.Context) (all []string, err error) {
	for token := ""; ; {
		items, next, err := page(token)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if token = next; token == "" {
			return all, nil
		}
		time.Sleep(time.Second)
	}
}

func takesSamples(ctx context.Context) (failures int) {
	for range 10 {
		if try() != nil {
			failures++
		}
		time.Sleep(time.Second)
	}
	return failures
}

func worksUntilStopped(ctx context.Context, stopped *atomic.Bool) {
	for !stopped.Load() {
		_ = try()
		time.Sleep(time.Second)
	}
}

func deletesInBatches(ctx context.Context, deleteUpTo func(int) (int, error)) error {
	const size = 100
	for {
		deleted, err := deleteUpTo(size)
		if err != nil {
			return err
		}
		if deleted < size {
			return nil
		}
		time.Sleep(time.Second)
	}
}
