package leakcheck_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/pprof"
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

func TestAllowKept(t *testing.T) {
	const name = "github.com/retrylab/retrylab/leakcheck_test.blockUntil"
	synctest.Test(t, func(t *testing.T) {
		keeps := func() { go blockUntil(t.Context().Done()) }
		if err := leakcheck.Find(keeps, leakcheck.AllowKept(name)); err != nil {
			t.Error(err)
		}
		for what, err := range map[string]error{
			"a part of the name": leakcheck.Find(keeps, leakcheck.AllowKept("leakcheck_test.block")),
			"another start":      leakcheck.Find(func() { keeps(); joined() }, leakcheck.AllowKept(name)),
			"another leak": leakcheck.Find(func() { keeps(); go recurse(0, t.Context().Done()) },
				leakcheck.AllowKept(name), leakcheck.OnlyLeft()),
		} {
			if err == nil {
				t.Errorf("%s was excused", what)
			}
		}
	})
}

func TestParallelTestAnswersForItsOwnGoroutines(t *testing.T) {
	throughAParentThatExits := func(release <-chan struct{}) {
		var parent sync.WaitGroup
		parent.Go(func() { go blockUntil(release) })
		parent.Wait()
	}
	relabelled := func(f func()) { pprof.Do(context.Background(), pprof.Labels("a", "b"), func(context.Context) { f() }) }
	for _, c := range []struct {
		name, want string
		f          func(release <-chan struct{})
	}{
		{"clean", "", func(<-chan struct{}) { joined() }},
		{"slow to finish", "", func(<-chan struct{}) { go func() { go napBriefly() }() }},
		{"child", "blockUntil", func(release <-chan struct{}) { go blockUntil(release) }},
		{"grandchild", "blockUntil", throughAParentThatExits},
		{"child with other labels", "blockUntil",
			func(release <-chan struct{}) { go relabelled(func() { blockUntil(release) }) }},
		{"grandchild with other labels", "undecided",
			func(release <-chan struct{}) { relabelled(func() { throughAParentThatExits(release) }) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				neighbourLeaks := make(chan struct{})
				go func() { <-neighbourLeaks; go recurse(0, t.Context().Done()); close(neighbourLeaks) }()

				r := &recorder{TB: t}
				leakcheck.Verify(r, func() {
					neighbourLeaks <- struct{}{}
					<-neighbourLeaks
					c.f(t.Context().Done())
				}, leakcheck.OnlyLeft())
				blamesNeighbour := c.want != "undecided" && strings.Contains(r.failure, "recurse")
				if !strings.Contains(r.failure, c.want) || (r.failure == "") != (c.want == "") || blamesNeighbour {
					t.Errorf("got the failure %q, want %q", r.failure, c.want)
				}
			})
		})
	}
}

func TestCheckLeavesLabelsAndParallelAlone(t *testing.T) {
	pprof.Do(t.Context(), pprof.Labels("owner", "the test"), func(context.Context) {
		leakcheck.Verify(t, func() {})
		var profile strings.Builder
		if err := pprof.Lookup("goroutine").WriteTo(&profile, 1); !strings.Contains(profile.String(), `"the test"`) {
			t.Errorf("the label is gone (%v):\n%s", err, &profile)
		}
	})
	t.Parallel()
}

// Programs may keep these functions in variables of their exact types.
var (
	_ func(func(), ...leakcheck.Option) error       = leakcheck.Find
	_ func(testing.TB, func(), ...leakcheck.Option) = leakcheck.Verify
	_ func() leakcheck.Option                       = leakcheck.OnlyLeft
	_ func(int) leakcheck.Option                    = leakcheck.AllowStarted
)
