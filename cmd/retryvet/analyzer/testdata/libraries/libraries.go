// Package libraries has retries whose loops are a library's.
package libraries

import (
	"context"
	"time"

	avast "github.com/avast/retry-go/v4"
	"github.com/cenkalti/backoff/v4"
	"github.com/sethvargo/go-retry"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgo "k8s.io/client-go/util/retry"
)

var (
	try   func() error
	list  func() ([]string, error)
	check func() (bool, error)
)

func newPolicy() backoff.BackOff { return backoff.NewExponentialBackOff() }

func withPolicy(op func() error) error { return backoff.Retry(op, newPolicy()) }

func lackTheContext(ctx context.Context, exponential *backoff.ExponentialBackOff) {
	_ = backoff.Retry(try, backoff.WithMaxRetries(newPolicy(), 3)) // want `^cancel-ends-wait: the waits in backoff.Retry .*; give it ctx with WithContext`
	_ = backoff.Retry(try, exponential)                            // want `^cancel-ends-wait: `
	_ = withPolicy(try)                                            // want `^cancel-ends-wait: the waits in withPolicy .*; pass ctx to it`
	_ = avast.Do(try)                                              // want `^cancel-ends-wait: .*; give it ctx with Context`
	_ = avast.Do(try, []avast.Option{avast.Attempts(3)}...)        // want `^cancel-ends-wait: `
	_ = wait.PollImmediate(time.Second, time.Minute, check)        // want `^cancel-ends-wait: .*; use PollUntilContextTimeout`
}

func giveAnotherContext(ctx context.Context, b retry.Backoff, send func(context.Context) error) {
	_ = retry.Do(context.TODO(), b, func(context.Context) error { return send(ctx) })                      // want `^cancel-ends-wait: .*; give it ctx$`
	_ = backoff.Retry(func() error { return send(ctx) }, backoff.WithContext(newPolicy(), context.TODO())) // want `^cancel-ends-wait: .*; give it ctx`
}

func policyFor(ctx context.Context) backoff.BackOff { return backoff.WithContext(newPolicy(), ctx) }

func haveTheContext(ctx context.Context, given backoff.BackOff, options []avast.Option) {
	_ = backoff.Retry(try, backoff.WithMaxRetries(backoff.WithContext(newPolicy(), ctx), 3))
	_ = backoff.Retry(try, policyFor(ctx))
	_ = backoff.Retry(try, given)
	_ = avast.Do(try, avast.Attempts(3), avast.Context(ctx))
	_ = avast.Do(try, options...)
}

func waitForStop() {
	b := backoff.NewExponentialBackOff()
	for try() != nil {
		time.Sleep(b.NextBackOff()) // want `^sane-waits: NextBackOff says when to stop`
	}
	limited := retry.WithMaxRetries(3, retry.NewConstant(time.Second))
	for try() != nil {
		delay, _ := limited.Next()
		time.Sleep(delay) // want `^sane-waits: Next says when to stop`
	}
}

func neverMeetStop() {
	endless := backoff.NewExponentialBackOff()
	endless.MaxElapsedTime = 0
	for try() != nil {
		time.Sleep(endless.NextBackOff())
	}
}

func testForStop(given backoff.BackOff) {
	for b := backoff.NewExponentialBackOff(); try() != nil; {
		delay := b.NextBackOff()
		if delay == backoff.Stop {
			return
		}
		time.Sleep(delay)
	}
	for b := retry.WithMaxRetries(3, retry.NewConstant(time.Second)); try() != nil; {
		delay, stop := b.Next()
		if stop {
			return
		}
		time.Sleep(delay)
	}
	for b := backoff.NewConstantBackOff(time.Second); try() != nil; {
		time.Sleep(b.NextBackOff())
	}
	for try() != nil {
		time.Sleep(given.NextBackOff())
	}
}

var capped = wait.Backoff{Duration: time.Second, Factor: 2, Steps: 20, Cap: time.Minute}

func stopAtTheCap() {
	_ = wait.ExponentialBackoff(capped, check) // want `^limit-holds: the delay passes Cap after 6 attempts`
	_ = wait.ExponentialBackoff(wait.Backoff{Duration: time.Second, Factor: 2, Steps: 6, Cap: time.Minute}, check)
	_ = wait.ExponentialBackoff(wait.Backoff{Duration: time.Second, Factor: 2, Steps: 20}, check)
	changed := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 20, Cap: time.Minute}
	changed.Steps = 3
	_ = wait.ExponentialBackoff(changed, check)
}

func pileUp(ctx context.Context, b retry.Backoff) (first, second []string) {
	_ = avast.Do(func() error {
		names, _ := list()
		first = append(first, names...) // want `^attempt-starts-afresh: `
		return try()
	}, avast.Context(ctx))
	_ = retry.Do(ctx, b, func(context.Context) error {
		names, err := list()
		second = append(second, names...) // want `^attempt-starts-afresh: `
		return retry.RetryableError(err)
	})
	return first, second
}

func addOnlyBeforeAFinalError(ctx context.Context, b retry.Backoff) (first, second []string) {
	_ = backoff.Retry(func() error {
		names, err := list()
		if err != nil {
			return err
		}
		first = append(first, names...)
		return backoff.Permanent(try())
	}, policyFor(ctx))
	_ = retry.Do(ctx, b, func(context.Context) error {
		names, err := list()
		if err != nil {
			return retry.RetryableError(err)
		}
		second = append(second, names...)
		return try()
	})
	return first, second
}

func useARetrier(ctx context.Context) {
	_ = avast.New(avast.Attempts(3)).Do(try) // want `^cancel-ends-wait: `
	_ = avast.New(avast.Context(ctx)).Do(try)
}

func updateAgain(ctx context.Context, isConflict func(error) bool) (all []string) {
	_ = clientgo.OnError(nil, isConflict, func() error {
		names, _ := list()
		all = append(all, names...) // want `^attempt-starts-afresh: `
		return try()
	})
	return all
}
