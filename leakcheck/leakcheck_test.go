package leakcheck_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/leakcheck"
)

func joined() {
	var wg sync.WaitGroup
	wg.Go(func() {})
	wg.Wait()
}

func blockUntil(release <-chan struct{}) { <-release }

func recurse(depth int, release <-chan struct{}) {
	if depth > 0 {
		recurse(depth-1, release)
	}
	<-release
}

func napBriefly() { time.Sleep(100 * time.Millisecond) }

func TestFind(t *testing.T) {
	leaks := func(release <-chan struct{}) { go blockUntil(release) }
	deadline := func(<-chan struct{}) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		<-ctx.Done()
	}
	for _, c := range []struct {
		name   string
		f      func(release <-chan struct{})
		option leakcheck.Option
		want   []string // in the message; none for a pass
	}{
		{"nothing", func(<-chan struct{}) {}, leakcheck.AllowStarted(0), nil},
		{"joined", func(<-chan struct{}) { joined() }, leakcheck.AllowStarted(0), []string{"started 1 goroutine"}},
		{"joined, only left", func(<-chan struct{}) { joined() }, leakcheck.OnlyLeft(), nil},
		{"two joined, one allowed", func(<-chan struct{}) { joined(); joined() }, leakcheck.AllowStarted(1),
			[]string{"started 2", "at most 1"}},
		{"lingering", func(<-chan struct{}) { go napBriefly() }, leakcheck.AllowStarted(0),
			[]string{"finished soon after", "napBriefly"}},
		{"left deep in calls", func(release <-chan struct{}) { go recurse(300, release) }, leakcheck.OnlyLeft(),
			[]string{"left running", "frames elided"}},
		{"left", leaks, leakcheck.AllowStarted(0), []string{"left running", "blockUntil"}},
		{"left, only left", leaks, leakcheck.OnlyLeft(), []string{"left running", "blockUntil"}},
		{"left, one allowed", leaks, leakcheck.AllowStarted(1), []string{"left running"}},
		{"deadline", deadline, leakcheck.AllowStarted(0), []string{"started 1 goroutine"}},
		{"deadline, one allowed", deadline, leakcheck.AllowStarted(1), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := leakcheck.Find(func() { c.f(t.Context().Done()) }, c.option)
				if (err != nil) != (c.want != nil) {
					t.Fatalf("got %v, want a message with %q", err, c.want)
				}
				for _, want := range c.want {
					if !strings.Contains(err.Error(), want) {
						t.Errorf("no %q in: %v", want, err)
					}
				}
			})
		})
	}
}

func TestGrace(t *testing.T) {
	for _, c := range []struct {
		name         string
		grace, lives time.Duration
		left         bool
	}{
		{"within the usual grace", 0, 449 * time.Millisecond, false},
		{"past the usual grace", 0, 451 * time.Millisecond, true},
		{"a shorter grace changes nothing", time.Millisecond, 449 * time.Millisecond, false},
		{"within a longer grace", time.Minute, time.Minute - 1, false},
		{"past a longer grace", time.Minute, time.Minute + 1, true},
		{"the longest grace", math.MaxInt64, time.Second, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				opts := []leakcheck.Option{leakcheck.OnlyLeft()}
				if c.grace > 0 {
					opts = append(opts, leakcheck.Grace(c.grace))
				}
				var wg sync.WaitGroup
				defer wg.Wait()
				start := time.Now()
				err := leakcheck.Find(func() { wg.Go(func() { time.Sleep(c.lives) }) }, opts...)
				if (err != nil) != c.left {
					t.Errorf("got %v, want left: %t", err, c.left)
				}
				if took := time.Since(start); took > c.lives+100*time.Millisecond {
					t.Errorf("took %v, for a goroutine that lives %v", took, c.lives)
				}
			})
		})
	}
}

func TestWaitingSubtestIsNotLeft(t *testing.T) {
	leakcheck.Verify(t, func() { t.Run("parallel", (*testing.T).Parallel) }, leakcheck.OnlyLeft())
}

func TestEarlierGoroutinesAreNotBlamed(t *testing.T) {
	go blockUntil(t.Context().Done())
	leakcheck.Verify(t, func() {})
}

func TestRuntimeWorkersAreNotBlamed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	leakcheck.Verify(t, func() {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 3) // The next collection adds three workers.
		runtime.GC()
	})
}

type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestVerifyFailsTheTest(t *testing.T) {
	r := &recorder{TB: t}
	leakcheck.Verify(r, joined)
	if !strings.Contains(r.failure, "started 1 goroutine") {
		t.Errorf("got failure %q", r.failure)
	}
}

func TestFindingInParallelTestIsInconclusive(t *testing.T) {
	t.Run("parallel", func(t *testing.T) {
		t.Parallel()
		defer func() {
			if !t.Skipped() {
				t.Error("not skipped")
			}
		}()
		leakcheck.Verify(t, joined)
	})
}

// Programs may keep these functions in variables of their exact types.
var (
	_ func(func(), ...leakcheck.Option) error       = leakcheck.Find
	_ func(testing.TB, func(), ...leakcheck.Option) = leakcheck.Verify
	_ func() leakcheck.Option                       = leakcheck.OnlyLeft
	_ func(int) leakcheck.Option                    = leakcheck.AllowStarted
)
