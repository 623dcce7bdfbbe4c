// Package leakcheck checks that a function started no goroutine and left none.
//
// A list of goroutines shows those that are still there, but not one that has
// finished. The runtime's counter sees every start, but has no stacks. This
// package uses both.
//
// In a serial test the function answers for the whole process. In a parallel test
// [Verify] blames it only for the goroutines that it started, directly or through
// others, so a neighbour's leak is no failure. Counting starts takes Go 1.26, and a
// test that is not parallel; [OnlyLeft] needs neither.
package leakcheck

import (
	"math"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// An Option relaxes a check.
type Option func(*limits)

type limits struct {
	started int64
	grace   time.Duration
	kept    []string
}

func limitsOf(opts []Option) limits {
	l := limits{grace: leastGrace}
	for _, opt := range opts {
		opt(&l)
	}
	return l
}

func (l limits) countsStarts() bool { return l.started != math.MaxInt64 }

const leastGrace = 450 * time.Millisecond

// OnlyLeft lets the function start any number of goroutines.
func OnlyLeft() Option {
	return func(l *limits) { l.started = math.MaxInt64 }
}

// AllowStarted lets the function start up to n goroutines. A context whose
// deadline expires starts one, and so does each [time.AfterFunc] that fires.
func AllowStarted(n int) Option {
	return func(l *limits) { l.started = int64(max(n, 0)) }
}

// AllowKept excuses a goroutine that a library keeps on purpose: it counts as neither
// started nor left. Name any function on its stack as the failure prints it, such as
// "go.opencensus.io/stats/view.(*worker).start".
func AllowKept(function string) Option {
	return func(l *limits) { l.kept = append(l.kept, function) }
}

// Grace gives goroutines up to d to finish after the function has, if that is
// longer than the usual 450 ms. The check ends as soon as they are gone. They
// still count as started, so use it with [OnlyLeft] or [AllowStarted].
func Grace(d time.Duration) Option {
	return func(l *limits) { l.grace = max(d, leastGrace) }
}

// Find calls f once and returns an error if it started a goroutine or left one.
// A goroutine is left if it outlives f by more than the [Grace]. The runtime's
// own goroutines, and those that existed before, are never blamed. One that the
// standard library keeps for good, as os/signal does, is started but not left.
//
// Find watches the whole process. In a parallel test, or if f may end in t.Fatal,
// use [Verify].
func Find(f func(), opts ...Option) error {
	w := startWatch(limitsOf(opts), false)
	f()
	return w.finish()
}

// Verify is [Find] for tests: it fails t with Find's error, even if f ends in
// t.Fatal or a panic. If f skips the test, the error is only logged.
//
// In a parallel test it needs [OnlyLeft]. There it does not see a goroutine that
// f had a timer start, with [time.AfterFunc], or a worker that is older than f.
func Verify(t testing.TB, f func(), opts ...Option) {
	t.Helper()
	allowed, parallel := limitsOf(opts), goroutines.InParallelTest(t)
	if parallel && allowed.countsStarts() {
		t.Fatalf("leakcheck: starts are counted for the whole process, and so not in a parallel test; " +
			"pass leakcheck.OnlyLeft(), or remove t.Parallel")
	}
	w := startWatch(allowed, parallel)
	returned := false
	defer func() {
		t.Helper()
		switch err := w.finish(); {
		case err == nil:
		case !returned && t.Skipped():
			t.Logf("%v", err)
		default:
			t.Errorf("%v", err)
		}
	}()
	f()
	returned = true
}
