package specimen

import (
	"context"
	"errors"
	"time"
)

// faultyDeadlines handle a cancel correctly, and a deadline otherwise.
func faultyDeadlines() []Loop {
	return []Loop{
		fault("deadline-tie-unchecked", noAttempt, parts{wait: checksOnlyForCancel}.run),
		fault("deadline-tie-unchecked-jittered", noAttempt, parts{delay: fullJitter, wait: checksOnlyForCancel}.run),
		fault("deadline-does-not-end-wait", endsWait, parts{wait: func(ctx context.Context, d time.Duration) error {
			deaf, stop := withoutDeadline(ctx)
			defer stop()
			_ = checkedWait(deaf, d)
			return ctx.Err()
		}}.run),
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
