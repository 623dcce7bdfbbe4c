// Package leakcheck checks that a function started no goroutine and left none.
//
// goleak finds goroutines that are still there, but passes one that has
// finished. The runtime's counter sees every start, but has no stacks. This
// package uses both.
//
// Both watch the whole process, so nothing else may start goroutines during a
// check: no parallel test, and no server in the background.
package leakcheck

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// An Option relaxes a check. None excuses a goroutine that is left.
type Option func(*limits)

type limits struct{ started int64 }

// OnlyLeft lets the function start any number of goroutines.
func OnlyLeft() Option {
	return func(l *limits) { l.started = math.MaxInt64 }
}

// AllowStarted lets the function start up to n goroutines. A context whose
// deadline expires starts one, and so does each [time.AfterFunc] that fires.
func AllowStarted(n int) Option {
	return func(l *limits) { l.started = int64(max(n, 0)) }
}

// Find calls f once and returns an error if it started a goroutine or left one.
// A goroutine is left if it outlives f by more than goleak's grace of about
// 0.4 s. The runtime's own goroutines, and those that existed before, are never
// blamed.
func Find(f func(), opts ...Option) error {
	var allowed limits
	for _, opt := range opts {
		opt(&allowed)
	}
	ignoreExisting := goleak.IgnoreCurrent()
	existing := goroutines.All()

	before := goroutines.Started()
	f()
	started := goroutines.Started() - before

	var lingering string
	if started > allowed.started {
		// Taken now, because goleak waits for them to finish.
		lingering = stacksSince(existing)
	}
	if err := goleak.Find(ignoreExisting); err != nil {
		return fmt.Errorf("leakcheck: goroutine left running (%d started): %w", started, err)
	}
	if started <= allowed.started {
		return nil
	}
	summary := fmt.Sprintf("leakcheck: started %d goroutine(s), want at most %d", started, allowed.started)
	if lingering == "" {
		return fmt.Errorf("%s; all had finished on return, so there is no stack", summary)
	}
	return fmt.Errorf("%s; these were still running on return and finished soon after:%s", summary, lingering)
}

// Verify is [Find] for tests: it fails t with Find's error. In a parallel test a
// finding may be another test's goroutine, so t is skipped as inconclusive.
func Verify(t testing.TB, f func(), opts ...Option) {
	t.Helper()
	err := Find(f, opts...)
	if err == nil {
		return
	}
	if test, ok := t.(*testing.T); ok && goroutines.InParallelTest(test) {
		t.Skipf("inconclusive: this may be another test's goroutine; remove t.Parallel to settle it\n%v", err)
	}
	t.Errorf("%v", err)
}

func stacksSince(existing []goroutines.Stack) string {
	known := make(map[string]bool, len(existing))
	for _, s := range existing {
		known[s.ID] = true
	}
	var text strings.Builder
	for _, s := range goroutines.All() {
		if !known[s.ID] {
			text.WriteString("\n\n" + s.Text)
		}
	}
	return text.String()
}
