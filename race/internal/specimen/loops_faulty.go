package specimen

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

func faultyLoops() []Loop {
	plain := parts{}.run
	return []Loop{
		fault("no-check-after-select", tie, parts{wait: uncheckedWait}.run),
		fault("no-check-jittered", tie, parts{delay: fullJitter, wait: uncheckedWait}.run),
		fault("no-check-jittered-with-timeouts", tie,
			around(parts{delay: fullJitter, wait: uncheckedWait}.run, withTimeout)),
		fault("no-check-jittered-in-helper", tie, parts{delay: fullJitter, wait: uncheckedHelperWait}.run),
		fault("no-check-on-kept-done", tie, keepsDone(cappedDoubling, false)),
		fault("no-check-jittered-on-kept-done", tie, keepsDone(fullJitter, false)),
		fault("no-check-jittered-on-derived-context", tie,
			withinADay(parts{delay: fullJitter, wait: uncheckedWait}.run)),
		fault("no-check-after-second-stage", tie,
			withinADay(parts{delay: fullJitter, wait: inTwoStages(uncheckedWait)}.run)),
		fault("no-check-at-wait-300", tie, parts{limit: -1, delay: oddAt(300), wait: uncheckedAt(oddDelay)}.run),
		fault("no-check-at-last-wait", tie,
			parts{limit: 25, delay: func(n int) time.Duration { return time.Duration(n) }, wait: uncheckedAt(24)}.run),
		fault("no-check-zero-wait", tie, zeroWaitTie),
		fault("break-leaves-only-select", ended, breakInSelect),
		fault("never-looks-with-no-wait", ended, func(ctx context.Context, op opFunc) error {
			if op(ctx) == nil {
				return nil
			}
			return op(ctx)
		}),

		fault("uninterruptible-sleep", endsWait, parts{wait: func(ctx context.Context, d time.Duration) error {
			time.Sleep(d)
			return ctx.Err()
		}}.run),
		fault("sleeps-in-slow-phase", endsWait, parts{
			limit: -1,
			delay: func(n int) time.Duration { return time.Duration(1+n/30) * time.Second },
			wait: func(ctx context.Context, d time.Duration) error {
				if d > time.Second {
					time.Sleep(d)
				}
				return checkedWait(ctx, time.Second)
			},
		}.run),
		fault("sleeps-in-wait-45", endsWait, parts{limit: 70, delay: oddAt(45), wait: sleepsAt(oddDelay)}.run),
		fault("sleeps-in-second-stage", endsWait, parts{delay: fullJitter, wait: inTwoStages(sleepsAt(oddDelay))}.run),
		fault("blocking-drain-after-stop", endsWait, parts{wait: drainsAfterStop}.run),
		fault("deadlocks-on-cancel", endsWait, parts{wait: onCancel(lockTwice)}.run),

		fault("stale-error", reported, staleError),
		fault("nil-when-cancelled-in-last", reported, func(ctx context.Context, op opFunc) error {
			attempts := 0
			err := plain(ctx, func(ctx context.Context) error { attempts++; return op(ctx) })
			if attempts == 3 && ctx.Err() != nil {
				return nil
			}
			return err
		}),
		fault("flattens-error", reported, func(ctx context.Context, op opFunc) error {
			if err := plain(ctx, op); err != nil {
				return errors.New(err.Error())
			}
			return nil
		}),
		fault("detached-attempt", "attempt-sees-cancel", around(plain, func(ctx context.Context, op opFunc) error {
			return withTimeout(context.WithoutCancel(ctx), op)
		})),

		fault("never-calls-op", stops, func(context.Context, opFunc) error { return nil }),
		fault("ignores-success", stops, around(parts{limit: -1}.run, func(ctx context.Context, op opFunc) error {
			return errors.Join(op(ctx), errors.New("again"))
		})),
		fault("ignores-success-30", stops, func(ctx context.Context, op opFunc) error {
			attempts := 0
			return parts{limit: 40}.run(ctx, func(ctx context.Context) error {
				if attempts++; op(ctx) != nil || attempts == 30 {
					return errors.New("again")
				}
				return nil
			})
		}),
		fault("waits-after-success", stops, afterwards(3, func(err error) bool { return err == nil })),
		fault("waits-after-last", noLast+"/wait", afterwards(3, func(err error) bool { return err != nil })),
		fault("waits-after-attempt-1100", noLast+"/wait", afterwards(1100, func(err error) bool { return err != nil })),
		fault("exhaustion-returns-nil", noLast+"/error", func(ctx context.Context, op opFunc) error {
			_ = plain(ctx, op)
			return ctx.Err()
		}),

		fault("jitter-panics-on-tiny-range", sane+"/no-hang",
			parts{delay: func(n int) time.Duration { return rand.N(time.Duration(n) / 2) }}.run),
		fault("drains-fired-timer", sane+"/no-hang", parts{wait: drainsFiredTimer}.run),
		fault("spins", sane+"/no-hang", parts{wait: spin}.run),

		fault("unbuffered-result", noneLeft, around(plain, onGoroutine(0))),
		fault("attempt-timeout-strands-goroutine", noneLeft, around(plain, func(ctx context.Context, op opFunc) error {
			result := make(chan error)
			go func() { result <- op(ctx) }()
			select {
			case <-time.After(time.Minute):
				return errors.New("attempt timed out")
			case err := <-result:
				return err
			}
		})),
		fault("watcher-outlives-loop", noneLeft, func(ctx context.Context, op opFunc) error {
			go func() { <-ctx.Done() }()
			return plain(ctx, op)
		}),

		{Name: "shared-rand", Breaks: share, Part: "no-data-race", NeedsDetector: true, New: sharedRand},
		{Name: "shared-backoff", Breaks: share, Part: "no-interference", New: sharedBackoff},

		fault("attempts-on-ended-context", "no-attempt-on-ended-context", func(ctx context.Context, op opFunc) error {
			if ctx.Err() != nil {
				_ = op(ctx)
			}
			return plain(ctx, op)
		}),
		fault("success-outranks-cancel", "cancel-outranks-result", successOutranksCancel),
		fault("wraps-context-error", "exact-context-error",
			parts{wait: onCancel(func(err error) error { return fmt.Errorf("retry: %w", err) })}.run),
		fault("derives-context", "same-context", around(plain, withTimeout)),
		fault("starts-goroutine", "no-goroutine-started", around(plain, onGoroutine(1))),
	}
}

func uncheckedWait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func uncheckedHelperWait(ctx context.Context, d time.Duration) error {
	if timerWins(time.After(d), ctx.Done()) {
		return nil
	}
	return ctx.Err()
}

func uncheckedAt(wait time.Duration) func(context.Context, time.Duration) error {
	return func(ctx context.Context, d time.Duration) error {
		if d == wait {
			return uncheckedWait(ctx, d)
		}
		return checkedWait(ctx, d)
	}
}

func sleepsAt(wait time.Duration) func(context.Context, time.Duration) error {
	return func(ctx context.Context, d time.Duration) error {
		if d == wait {
			time.Sleep(d)
			return ctx.Err()
		}
		return checkedWait(ctx, d)
	}
}

// oddDelay is no longer than the waits around it, so its length does not give it away.
const oddDelay = baseDelay - time.Millisecond

func oddAt(wait int) func(int) time.Duration {
	return func(n int) time.Duration {
		if n == wait {
			return oddDelay
		}
		return baseDelay
	}
}

func zeroWaitTie(ctx context.Context, op opFunc) error {
	for n := 1; ; n++ {
		if err := op(ctx); err == nil || n == 3 {
			return err
		}
		if err := uncheckedWait(ctx, 0); err != nil {
			return err
		}
	}
}

func breakInSelect(ctx context.Context, op opFunc) error {
	for op(ctx) != nil {
		select {
		case <-ctx.Done():
			break //nolint:staticcheck // The fault.
		case <-time.After(baseDelay):
		}
	}
	return nil
}

func drainsAfterStop(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	if !timerWins(timer.C, ctx.Done()) {
		timer.Stop()
		<-timer.C
	}
	return ctx.Err()
}

func drainsFiredTimer(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	timerWins(timer.C, ctx.Done())
	if !timer.Stop() {
		<-timer.C
	}
	return ctx.Err()
}

func onCancel(handle func(error) error) func(context.Context, time.Duration) error {
	return func(ctx context.Context, d time.Duration) error {
		if err := checkedWait(ctx, d); err != nil {
			return handle(err)
		}
		return nil
	}
}

func lockTwice(err error) error {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	mu.Lock()
	return err
}

func spin(context.Context, time.Duration) error {
	var never atomic.Bool
	for !never.Load() {
	}
	return nil
}

// lastResult runs a correct loop, and also returns what the last attempt did.
func lastResult(ctx context.Context, op opFunc) (last, err error) {
	last = ctx.Err()
	err = parts{}.run(ctx, func(ctx context.Context) error {
		last = op(ctx)
		return last
	})
	return last, err
}

func staleError(ctx context.Context, op opFunc) error {
	last, _ := lastResult(ctx, op)
	return last
}

func successOutranksCancel(ctx context.Context, op opFunc) error {
	if last, err := lastResult(ctx, op); last != nil {
		return err
	}
	return nil
}

func afterwards(limit int, waits func(error) bool) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		err := parts{limit: limit}.run(ctx, op)
		if waits(err) && checkedWait(ctx, baseDelay) != nil {
			return ctx.Err()
		}
		return err
	}
}

func sharedRand() loopFunc {
	rng := rand.New(rand.NewPCG(1, 2))
	delay := func(int) time.Duration { return baseDelay + time.Duration(rng.Int64N(int64(baseDelay))) }
	return parts{delay: delay}.run
}

// sharedBackoff is free of data races, and wrong all the same.
func sharedBackoff() loopFunc {
	var waits atomic.Int32
	return func(ctx context.Context, op opFunc) error {
		waits.Store(0)
		delay := func(int) time.Duration { return cappedDoubling(int(waits.Add(1))) + rand.N(time.Millisecond) }
		return parts{delay: delay}.run(ctx, op)
	}
}
