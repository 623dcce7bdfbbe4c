package faults

import (
	"context"
	"errors"
	"log"
	"sync/atomic"
	"time"
)

func breaksOnlyTheSelect(ctx context.Context) {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: this break leaves only the select`
			break
		case <-time.After(time.Second):
		}
	}
}

func breaksToLabelOnTheSelect(ctx context.Context) {
	for try() != nil {
	wait:
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			break wait
		case <-time.After(time.Second):
		}
	}
}

func onlyLogsTheCancellation(ctx context.Context) {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: this case stays in the loop`
			log.Print("cancelled: ", ctx.Err())
		case <-time.After(time.Second):
		}
	}
}

func dropsTheHelpersAnswer(ctx context.Context) {
	for try() != nil {
		_ = pause(ctx, time.Second) // want `^no-attempt-after-cancel: pause returns early`
	}
}

func retriesEvenTheContextsError(ctx context.Context) {
	for tryWith(ctx) != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
		case <-time.After(time.Second):
		}
	}
}

func setsAnErrorThatIsOverwritten(ctx context.Context) (err error) {
	for {
		if err = try(); err == nil {
			return nil
		}
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			err = ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func onlyCountsTheCancellation(ctx context.Context, count func()) {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			count()
		case <-time.After(time.Second):
		}
	}
}

func logsTheHelpersAnswer(ctx context.Context) {
	for try() != nil {
		if err := pause(ctx, time.Second); err != nil { // want `^no-attempt-after-cancel: `
			log.Print(err)
		}
	}
}

func pauseAndSayNothing(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return nil
}

func trustsASilentHelper(ctx context.Context) error {
	for try() != nil {
		if err := pauseAndSayNothing(ctx); err != nil { // want `^no-attempt-after-cancel: `
			return err
		}
	}
	return nil
}

// The loops below are correct.

func breaksTheLoop(ctx context.Context) {
attempts:
	for try() != nil {
		select {
		case <-ctx.Done():
			break attempts
		case <-time.After(time.Second):
		}
	}
}

func setsFlag(ctx context.Context) {
	for stopped := false; !stopped; {
		if try() == nil {
			return
		}
		select {
		case <-ctx.Done():
			stopped = true
		case <-time.After(time.Second):
		}
	}
}

func setsAtomicFlag(ctx context.Context, stopped *atomic.Bool) {
	for !stopped.Load() {
		if try() == nil {
			return
		}
		select {
		case <-ctx.Done():
			stopped.Store(true)
		case <-time.After(time.Second):
		}
	}
}

func setsTheLoopsError(ctx context.Context) error {
	err := try()
	for errors.Is(err, errBusy) {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(time.Second):
			err = try()
		}
	}
	return err
}

func checksInCondition(ctx context.Context) {
	done := ctx.Done()
	for ctx.Err() == nil && try() != nil {
		select {
		case <-done:
		case <-time.After(time.Second):
		}
	}
}

func leavesTheCheckToTheCallee(ctx context.Context) error {
	for {
		if err := tryWith(ctx); !errors.Is(err, errBusy) {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func waitsOnAContextOfItsOwn(ctx context.Context) {
	for ctx.Err() == nil && try() != nil {
		round, cancel := context.WithTimeout(ctx, time.Second)
		select {
		case <-round.Done():
		case <-time.After(time.Minute):
		}
		cancel()
	}
}

// The tie is reported only on request.
func canLoseTheTie(ctx context.Context) {
	for try() != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func readsFlagInClosure(ctx context.Context) {
	stopped := false
	goesOn := func() bool { return !stopped }
	for goesOn() && try() != nil {
		select {
		case <-ctx.Done():
			stopped = true
		case <-time.After(time.Second):
		}
	}
}

func tryUnlessEnded(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return try()
}

func breaksButTheCalleeChecks(ctx context.Context) error {
	for {
		if err := tryUnlessEnded(ctx); !errors.Is(err, errBusy) {
			return err
		}
		select {
		case <-ctx.Done():
			break
		case <-time.After(time.Second):
		}
	}
}

func passesTheContextInAClosure(ctx context.Context) error {
	attempt := func() error { return tryWith(ctx) }
	for {
		if err := attempt(); !errors.Is(err, errBusy) {
			return err
		}
		_ = pause(ctx, time.Second)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func panicsInHelper(ctx context.Context) {
	for try() != nil {
		select {
		case <-ctx.Done():
			must(ctx.Err())
		case <-time.After(time.Second):
		}
	}
}

func alwaysBusy(context.Context) error { return errBusy }

func attemptMakesNoCallOfItsOwn(ctx context.Context) {
	for alwaysBusy(ctx) != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: this case stays in the loop`
		case <-time.After(time.Second):
		}
	}
}

func leavesItToAnIteratorOutOfSight(ctx context.Context, rounds func(func() bool)) {
	for range rounds {
		if try() == nil {
			return
		}
		_ = pause(ctx, time.Second)
	}
}

func onlyReadsBeforeItLooksAgain(ctx context.Context, slots *atomic.Value, produce func(chan int) bool) {
	for again := true; again; {
		_ = pause(ctx, time.Second)
		slot := slots.Load().(chan int)
		select {
		case slot <- 1:
		case <-ctx.Done():
			return
		}
		again = produce(slot)
	}
}
