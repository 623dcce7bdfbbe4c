package faults

import (
	"cmp"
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

func warnsWhileItsQueueIsFull(ctx context.Context, queue chan<- string) {
	for {
		select {
		case queue <- "job":
			return
		case <-time.After(time.Second):
			log.Print("the queue is still full")
		}
	}
}

func walksATree(ctx context.Context, name string) error {
	children, _, err := page(name)
	if err != nil {
		return err
	}
	for _, child := range children {
		time.Sleep(time.Second)
		if err := walksATree(ctx, child); err != nil {
			return err
		}
	}
	return nil
}

func pagesByRecursion(ctx context.Context, token string) error {
	_, next, err := page(token)
	if err != nil || next == "" {
		return err
	}
	time.Sleep(time.Second)
	return pagesByRecursion(ctx, next)
}

func sendsEachAndRestsAfterAFailure(ctx context.Context, messages map[string]bool) {
	for message := range messages {
		if send(message) != nil {
			time.Sleep(time.Second)
		}
	}
}

func sendsAListAndRestsAfterAFailure(ctx context.Context, messages []string) {
	for i := 0; i < len(messages); i++ {
		if send(messages[i]) != nil {
			time.Sleep(time.Second)
		}
	}
}

func handsItsPagesOn(ctx context.Context, next func() ([]string, bool, error), out chan<- []string) error {
	for {
		items, isLast, err := next()
		if err != nil || isLast {
			return err
		}
		out <- items
		time.Sleep(time.Second)
	}
}

func storesItsPages(ctx context.Context, next func() ([]string, bool, error), store func([]string)) error {
	for {
		items, isLast, err := next()
		if err != nil || isLast {
			return err
		}
		store(items)
		time.Sleep(time.Second)
	}
}

func gathersItsPages(ctx context.Context, next func() ([]string, bool, error)) (all []string, err error) {
	for {
		items, isLast, err := next()
		if all = append(all, items...); err != nil || isLast {
			return all, err
		}
		time.Sleep(time.Second)
	}
}

type pageRequest struct{ token string }

func movesTheCursorInItsRequest(ctx context.Context, list func(*pageRequest) (string, error)) error {
	for req := new(pageRequest); ; time.Sleep(time.Second) {
		next, err := list(req)
		if err != nil || next == "" {
			return err
		}
		req.token = next
	}
}

// These look like the loops above, and are retries.

func servesAndBacksOff(ctx context.Context) {
	for {
		if try() != nil {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
	}
}

func servesAndWaitsEverLonger(ctx context.Context) {
	for delay := time.Second; ; delay = min(2*delay, time.Minute) {
		log.Print(try())
		time.Sleep(delay) // want `^cancel-ends-wait: `
	}
}

func waitsForAnError(ctx context.Context) error {
	for i := 0; ; i++ {
		if _, err := status(); err != nil {
			return nil
		}
		if i == 10 {
			return errBusy
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

type job struct{ isDone bool }

func refreshesItsJob(ctx context.Context, j *job, get func(*job) (*job, error)) (err error) {
	for !j.isDone {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
		if j, err = get(j); err != nil {
			return err
		}
	}
	return nil
}

func watchesAField(ctx context.Context, j *job) {
	for !j.isDone {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func triesOnAGoroutine(ctx context.Context, results chan error) {
	for {
		go func() { results <- try() }()
		if err := <-results; err == nil {
			return
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

// These refer to themselves, and must not send the analysis round in a circle.

func visitsAll(names []string, visit func(string) error) {
	var walk func(string) error
	walk = func(name string) error { return cmp.Or(visit(name), walk(name)) }
	for _, name := range names {
		_ = walk(name)
	}
	var again func() error
	again = again
	defer func() { _ = again() }()
	for again() == nil {
	}
}

type ticket struct{ id, state string }

func refreshesItsTicket(ctx context.Context, t ticket, get func(string) (ticket, error)) (err error) {
	for {
		if t, err = get(t.id); err != nil || t.state == "done" {
			return err
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func tellsItsCallbackTheCount(ctx context.Context, tries int, op func(int) (bool, error)) error {
	for i := 0; ; i++ {
		if again, err := op(i); !again || i >= tries {
			return err
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func servesUntilTooManyFailures(ctx context.Context) error {
	for failures := 0; failures < 3; {
		if try() != nil {
			time.Sleep(time.Second) // want `^cancel-ends-wait: ` `^no-wait-after-last: `
			failures++
		}
	}
	return errBusy
}

func attemptLooksAtTheContext(ctx context.Context) {
	for tryUnlessEnded(ctx) != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func looksForOneThatHasIt(ctx context.Context, names []string, has func(string) (bool, error)) error {
	for _, name := range names {
		if found, err := has(name); err != nil || found {
			return err
		}
		time.Sleep(time.Second)
	}
	return nil
}

func drainsAQueue(ctx context.Context, q *struct{ jobs []string }, run func(string) (bool, error)) error {
	for {
		if isLast, err := run(q.jobs[0]); err != nil || isLast {
			return err
		}
		q.jobs = q.jobs[1:]
		time.Sleep(time.Second)
	}
}

type logger interface {
	With(string) logger
	Warn(error)
}

func logsInAChain(ctx context.Context, l logger) {
	for {
		err := tryWith(ctx) // want `^sane-waits: when this fails`
		if err == nil {
			return
		}
		l.With("job").Warn(err)
	}
}

func ticks(ctx context.Context) func(func() bool) {
	return func(yield func() bool) {
		for ctx.Err() == nil && yield() {
			time.Sleep(time.Second)
		}
	}
}

type failure struct{ text string }

func (f *failure) Error() string { return f.text }

func newFailure(text string) error { return &failure{text} }

func obeysInstructions(ctx context.Context, actions []string, isBroken func() bool) (err error) {
	defer func() { log.Print(err) }()
	for _, action := range actions {
		if action == "fail" && isBroken() {
			return newFailure("as told")
		}
		time.Sleep(time.Second)
	}
	return nil
}
