package specimen

import (
	"context"
	"errors"
	"time"
)

// These loops behave only while attempts take no time.

const afresh = "attempt-starts-afresh"

func loopsWithSlowAttempts() []Loop {
	return []Loop{
		fault("timeouts-are-chained", afresh, chainsTimeouts),
		fault("one-timeout-for-all-attempts", afresh, sharesTimeout(parts{limit: 5})),
		fault("one-timeout-for-both-attempts", afresh, sharesTimeout(parts{limit: 2})),
		fault("slow-attempt-skips-the-check", ended, paced(false)),
		fault("nil-at-the-end-of-its-budget", noLast+"/error", nilWhenOutOfTime),
		fault("rests-as-long-as-it-worked", noLast+"/wait", restsAfterFailing),

		control("paced", paced(true)),
		control("stops-when-its-timeout-ends",
			sharesTimeout(parts{limit: 5, again: func(err error) bool { return !errors.Is(err, context.DeadlineExceeded) }})),
	}
}

func chainsTimeouts(ctx context.Context, op opFunc) error {
	all, cancel := context.WithCancel(ctx)
	defer cancel()
	return parts{limit: 5}.run(ctx, func(context.Context) error {
		var cancel context.CancelFunc
		all, cancel = context.WithTimeout(all, time.Minute)
		_ = cancel // The first one ends them all.
		return op(all)
	})
}

func sharesTimeout(p parts) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		shared, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return p.run(ctx, func(context.Context) error { return op(shared) })
	}
}

// paced starts an attempt each second, so a slow one leaves nothing to wait for.
func paced(alwaysChecks bool) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		for n := 1; ; n++ {
			next := time.Now().Add(time.Second)
			if err := op(ctx); err == nil || n == 4 {
				return err
			}
			if rest := time.Until(next); rest > 0 || alwaysChecks {
				if err := checkedWait(ctx, rest); err != nil {
					return err
				}
			}
		}
	}
}

func restsAfterFailing(ctx context.Context, op opFunc) error {
	var began time.Time
	err := parts{}.run(ctx, func(ctx context.Context) error {
		began = time.Now()
		return op(ctx)
	})
	if err != nil && !began.IsZero() {
		return errors.Join(err, checkedWait(ctx, time.Since(began)))
	}
	return err
}

func nilWhenOutOfTime(ctx context.Context, op opFunc) error {
	began := time.Now()
	inTime := func(error) bool { return time.Since(began) < time.Minute }
	if err := (parts{again: inTime}).run(ctx, op); inTime(err) || ctx.Err() != nil {
		return err
	}
	return nil
}
