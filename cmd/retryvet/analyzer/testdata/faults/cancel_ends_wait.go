package faults

import (
	"context"
	"net/http"
	"time"
)

func sleepsWithParameter(ctx context.Context) {
	for tryWith(ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: time.Sleep goes on after ctx has ended; select on ctx.Done`
	}
}

func receivesFromTimer(ctx context.Context) {
	for try() != nil {
		<-time.After(time.Second) // want `^cancel-ends-wait: `
	}
}

func rangesOverTicker(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for range ticker.C { // want `^cancel-ends-wait: `
		if isReady() {
			return
		}
	}
}

func selectsOnTimerAlone(ctx context.Context) {
	for try() != nil {
		select { // want `^cancel-ends-wait: `
		case <-time.After(time.Second):
		}
	}
}

func sleepsWithRequest(w http.ResponseWriter, r *http.Request) {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: .* after r.Context\(\) has ended`
	}
}

func sleepsWithCapturedContext(ctx context.Context) {
	go func() {
		for tryWith(ctx) != nil {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
	}()
}

func sleepsWithDerivedContext(parent context.Context) {
	ctx, cancel := context.WithTimeout(parent, time.Minute)
	defer cancel()
	for tryWith(ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func looksAtDoneThenSleeps(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		if state, err := status(); err != nil || state == "ready" {
			return err
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func nap(d time.Duration) { time.Sleep(d) }

func sleepsInHelper(ctx context.Context) {
	for tryWith(ctx) != nil {
		nap(time.Second) // want `^cancel-ends-wait: the wait in nap `
	}
}

func sleepsInClosure(ctx context.Context) {
	rest := func() { time.Sleep(time.Second) }
	for tryWith(ctx) != nil {
		rest() // want `^cancel-ends-wait: `
	}
}

func sleepsBeforeGoto(ctx context.Context) {
again:
	if tryWith(ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
		goto again
	}
}

func pollsChannel(ctx context.Context, answers <-chan string) string {
	for {
		select {
		case answer := <-answers:
			return answer
		default:
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
	}
}

type policy interface {
	Next(attempt int) (time.Duration, bool)
}

func sleepsAsPolicySays(ctx context.Context, p policy) (string, error) {
	for n := 1; ; n++ {
		state, err := status()
		if err != nil {
			return "", err
		}
		if state == "busy" {
			if wait, ok := p.Next(n); ok {
				time.Sleep(wait) // want `^cancel-ends-wait: `
				continue
			}
		}
		return state, nil
	}
}

func switchesOnTheErrorsType(ctx context.Context) error {
	for {
		switch err := tryWith(ctx); err.(type) {
		case nil:
			return nil
		case interface{ Timeout() bool }:
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		default:
			return err
		}
	}
}

// The loops below are correct.

func hasNoContext() {
	for try() != nil {
		time.Sleep(time.Second)
	}
}

func hasLocalBackground() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for tryWith(ctx) != nil {
		time.Sleep(time.Second)
	}
}

func outlivesItsCaller(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	for tryWith(ctx) != nil {
		time.Sleep(time.Second)
	}
}

func sleepsBriefly(ctx context.Context) {
	for tryWith(ctx) != nil {
		time.Sleep(9 * time.Millisecond)
	}
}

func sleepsBrieflyInHelper(ctx context.Context) {
	for tryWith(ctx) != nil {
		nap(time.Millisecond)
	}
}

func sleepsOnlyIfContextCannotEnd(ctx context.Context) error {
	for try() != nil {
		if ctx.Done() == nil {
			time.Sleep(time.Second)
		} else if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func tidiesUpAfterCancel(ctx context.Context) {
	<-ctx.Done()
	for try() != nil {
		time.Sleep(time.Second)
	}
}

func startsUnrelatedGoroutine(ctx context.Context) {
	go func() {
		for try() != nil {
			time.Sleep(time.Second)
		}
	}()
}

func drainsItsTimer(ctx context.Context, timer *time.Timer) error {
	for try() != nil {
		if !timer.Stop() {
			<-timer.C
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

var (
	timestamps chan time.Time
	wakeUps    = timestamps
)

func receivesFromAQueueOfTimes(ctx context.Context) {
	for try() != nil {
		<-wakeUps
	}
}

func detachesEachAttempt(ctx context.Context) {
	for tryWith(context.WithoutCancel(ctx)) != nil {
		time.Sleep(time.Second)
	}
}

func detachesItsGoroutine(ctx context.Context) {
	go func(ctx context.Context) {
		for tryWith(ctx) != nil {
			time.Sleep(time.Second)
		}
	}(context.WithoutCancel(ctx))
}
