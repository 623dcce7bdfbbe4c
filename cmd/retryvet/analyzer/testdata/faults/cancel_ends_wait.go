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

// More faults: a select, a field, a helper and recursion.

type worker struct {
	ctx    context.Context
	closed chan struct{}
}

func (w *worker) selectsOnItsOwnSignalAlone(ctx context.Context) error {
	for tryWith(ctx) != nil {
		select { // want `^cancel-ends-wait: this select goes on after ctx has ended; add a case`
		case <-w.closed:
			return errBusy
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (w *worker) usesItsField() {
	for tryWith(w.ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: time.Sleep goes on after w.ctx has ended`
	}
}

func givesItsHelperAnotherContext(ctx context.Context) error {
	for tryWith(ctx) != nil {
		if err := pause(context.Background(), time.Second); err != nil { // want `^cancel-ends-wait: the wait in pause .*; give it ctx`
			return err
		}
	}
	return nil
}

func persist(tries int, op func() error) error {
	for n := 1; ; n++ {
		if err := op(); err == nil || n >= tries {
			return err
		}
		time.Sleep(time.Second)
	}
}

func usesAHelperWithNoContext(ctx context.Context) error {
	return persist(3, func() error { return tryWith(ctx) }) // want `^cancel-ends-wait: the wait in persist .*; pass ctx to it`
}

func persistWith(ctx context.Context, op func() error) {
	for op() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func ping(ctx context.Context, left int) error {
	if err := tryWith(ctx); err == nil || left == 0 {
		return err
	}
	return pingLater(ctx, left)
}

func pingLater(ctx context.Context, left int) error {
	time.Sleep(time.Second) // want `^cancel-ends-wait: `
	return ping(ctx, left-1)
}

func callsItsOwnLiteral(ctx context.Context) error {
	var again func() error
	again = func() error {
		if tryWith(ctx) == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
		return again()
	}
	return again()
}

type clock interface{ Sleep(time.Duration) }

func sleepsOnAClock(ctx context.Context, c clock) {
	for tryWith(ctx) != nil {
		c.Sleep(time.Second) // want `^cancel-ends-wait: c.Sleep goes on`
	}
}

// And their correct neighbours.

func leavesTheFaultToTheHelper(ctx context.Context) { persistWith(ctx, try) }

func (w *worker) neverUsesItsField() {
	for try() != nil {
		time.Sleep(time.Second)
	}
}

func (w *worker) isClosedWithItsField() {
	for tryWith(w.ctx) != nil {
		select {
		case <-w.closed:
			return
		case <-time.After(time.Second):
		}
	}
}

func selectsOnAChannelThatTheContextCloses(ctx context.Context, watch func(context.Context) <-chan struct{}) {
	changes := watch(ctx)
	for try() != nil {
		select {
		case <-changes:
			return
		case <-time.After(time.Second):
		}
	}
}

func selectsOnAChannelOfItsOwn(ctx context.Context) {
	stop := make(chan struct{})
	context.AfterFunc(ctx, func() { close(stop) })
	for try() != nil {
		select {
		case <-stop:
			return
		case <-time.After(time.Second):
		}
	}
}

func defaultsItsContext(ctx context.Context) {
	if ctx == nil {
		ctx = context.Background()
	}
	for tryWith(ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func tidiesUpInTheDoneCase(ctx context.Context, work <-chan int) {
	select {
	case <-work:
	case <-ctx.Done():
		for try() != nil {
			time.Sleep(time.Second)
		}
	}
}

func retriesInALiteralThatRunsInPlace(ctx context.Context) {
	run := func() {
		for try() != nil {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
	}
	run()
}

var retrySleepFn = time.Sleep

func sleepsThroughAVariable(ctx context.Context) {
	for tryWith(ctx) != nil {
		retrySleepFn(time.Second) // want `^cancel-ends-wait: `
	}
}

func pollsWithATimeoutAlone(ctx context.Context) error {
	ticker, timeout := time.NewTicker(time.Second), time.After(time.Minute)
	for {
		select { // want `^cancel-ends-wait: `
		case <-timeout:
			return errBusy
		case <-ticker.C:
			if isReady() {
				return nil
			}
		}
	}
}

func (w *worker) SelectsOnItsOwnContextAlone(ctx context.Context) {
	for tryWith(ctx) != nil {
		select { // want `^cancel-ends-wait: this select goes on after ctx has ended`
		case <-w.ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func (w *worker) start() { w.isGivenItsOwnContext(w.ctx) }

func (w *worker) isGivenItsOwnContext(ctx context.Context) {
	for tryWith(ctx) != nil {
		select {
		case <-w.ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func hasAContextForEachAttempt(ctx context.Context) {
	for {
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		err := tryWith(attempt)
		if cancel(); err == nil {
			return
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: time.Sleep goes on after ctx has`
	}
}

func hasOnlyAContextForEachAttempt(next func() context.Context) {
	for {
		holder := worker{ctx: next()}
		if tryWith(holder.ctx) == nil {
			return
		}
		time.Sleep(time.Second)
	}
}

func pollsWithADeferAndItsOwnErrors(ctx context.Context, isReady func() bool) error {
	timeout := time.NewTimer(time.Minute)
	defer timeout.Stop()
	for {
		select {
		case <-timeout.C:
			return newFailure("too late")
		default:
		}
		if err := try(); err != nil {
			return err
		}
		if isReady() {
			return nil
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}
