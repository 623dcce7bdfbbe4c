package specimen

import (
	"context"
	"errors"
	"time"
)

// faultyDeadlines are correct on a context that has no deadline.
func faultyDeadlines() []Loop {
	return []Loop{
		fault("deadline-tie-unchecked", tie, parts{wait: checksOnlyForCancel}.run),
		fault("deadline-tie-unchecked-jittered", tie, parts{delay: fullJitter, wait: checksOnlyForCancel}.run),
		fault("deadline-does-not-end-wait", endsWait, parts{wait: func(ctx context.Context, d time.Duration) error {
			deaf, stop := withoutDeadline(ctx)
			defer stop()
			_ = checkedWait(deaf, d)
			return ctx.Err()
		}}.run),
		fault("sleeps-if-the-deadline-allows", endsWait, parts{wait: func(ctx context.Context, d time.Duration) error {
			if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) > d {
				time.Sleep(d)
				return ctx.Err()
			}
			return checkedWait(ctx, d)
		}}.run),
		fault("attempt-gets-only-the-deadline", "attempt-sees-cancel", around(parts{}.run, withOnlyTheDeadline)),
		fault("deadline-not-reported", reported, parts{wait: onCancel(func(err error) error {
			if errors.Is(err, context.DeadlineExceeded) {
				return errors.New("timed out")
			}
			return err
		})}.run),
		fault("attempt-outlives-deadline", "attempt-sees-cancel",
			around(parts{}.run, func(ctx context.Context, op opFunc) error {
				deaf, stop := withoutDeadline(ctx)
				defer stop()
				return op(deaf)
			})),
	}
}

func checksOnlyForCancel(ctx context.Context, d time.Duration) error {
	if err := uncheckedWait(ctx, d); err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return ctx.Err()
}

// withoutDeadline passes on a cancel, but not a deadline.
func withoutDeadline(ctx context.Context) (deaf context.Context, stop func()) {
	deaf, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel()
		}
	})
	return deaf, func() { unhook(); cancel() }
}

func withOnlyTheDeadline(ctx context.Context, op opFunc) error {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel func()
		ctx, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
	}
	return op(ctx)
}
