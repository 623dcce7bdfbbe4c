// Package leakcheck checks that a function started no goroutine and left none.
//
// A list of goroutines shows those that are still there, but not one that has
// finished. The runtime's counter sees every start, but has no stacks. This
// package uses both.
//
// Both watch the whole process, so nothing else may start goroutines during a
// check: no parallel test, and no server in the background.
package leakcheck

import (
	"math"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// An Option relaxes a check. None excuses a goroutine that is left.
type Option func(*limits)

type limits struct {
	started int64
	grace   time.Duration
}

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
// If f may end in t.Fatal, use [Verify], since Find would not return.
func Find(f func(), opts ...Option) error {
	w := startWatch(opts)
	f()
	return w.finish()
}

// Verify is [Find] for tests: it fails t with Find's error, even if f ends in
// t.Fatal or a panic. If f skips the test, the error is only logged. In a parallel
// test a finding may be another test's goroutine, so t is skipped as inconclusive.
func Verify(t testing.TB, f func(), opts ...Option) {
	t.Helper()
	w := startWatch(opts)
	returned := false
	defer func() {
		t.Helper()
		if err := w.finish(); err != nil {
			report(t, err, returned)
		}
	}()
	f()
	returned = true
}

func report(t testing.TB, finding error, returned bool) {
	t.Helper()
	const inconclusive = "inconclusive: this may be another test's goroutine; remove t.Parallel to settle it\n%v"
	test, isTest := t.(*testing.T)
	parallel := isTest && goroutines.InParallelTest(test)
	switch {
	case parallel && returned:
		t.Skipf(inconclusive, finding)
	case parallel:
		t.Logf(inconclusive, finding) // A skip would swallow a panic.
	case !returned && t.Skipped():
		t.Logf("%v", finding)
	default:
		t.Errorf("%v", finding)
	}
}
