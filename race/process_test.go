package race_test

import (
	"context"
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/race"
)

// beBusy does what other tests may do: it computes, starts and ends goroutines, and runs bubbles.
func beBusy(t *testing.T, until <-chan struct{}) {
	for {
		select {
		case <-until:
			return
		default:
		}
		go time.Sleep(time.Millisecond)
		synctest.Test(t, func(*testing.T) { time.Sleep(time.Hour) })
		for began := time.Now(); time.Since(began) < time.Millisecond; {
		}
	}
}

func TestAloneEvaluatesBesideOthers(t *testing.T) {
	loop := loopNamed(t, chosenSpecimen(t))
	t.Parallel()
	var neighbour sync.WaitGroup
	defer neighbour.Wait()
	done := make(chan struct{})
	defer close(done)
	neighbour.Go(func() { beBusy(t, done) })
	printVerdicts(t, race.Evaluate(t, loop))
}

func TestParallelTestsGetTheSameVerdicts(t *testing.T) {
	for _, name := range []string{
		"jittered", "no-check-jittered-on-derived-context", "attempt-timeout-strands-goroutine", "goroutine-per-attempt",
	} {
		t.Run(name, func(t *testing.T) {
			want := verdictsAlone(t, "TestAloneEvaluates", name, false)
			for i, got := range verdictsAlone(t, "TestAloneEvaluatesBesideOthers", name, false) {
				if got.Outcome != want[i].Outcome {
					t.Errorf("%s is %s, and %s in a serial test\n%s", got.Rule, got.Outcome, want[i].Outcome, got.Detail)
				}
			}
		})
	}
}

func TestCheckRunsInThisProcessAndLeavesParallelOpen(t *testing.T) {
	processors := runtime.GOMAXPROCS(0)
	calls := 0
	counted := func(ctx context.Context, op op) error {
		calls++
		return retrying(2, aSecond)(ctx, op)
	}
	race.Check(t, counted, race.Except("safe-to-share"))
	if calls == 0 || runtime.GOMAXPROCS(0) != processors {
		t.Errorf("%d calls were seen here, and GOMAXPROCS went from %d to %d", calls, processors, runtime.GOMAXPROCS(0))
	}
	t.Parallel()
	calls = 0
	if race.Check(t, counted, race.Except("safe-to-share")); calls == 0 {
		t.Error("no call was seen in a parallel test")
	}
}

func TestKeptStateStillWorksOnTheRealClock(t *testing.T) {
	for _, name := range []string{"keeps-a-timer", "starts-a-worker-on-first-use"} {
		t.Run(name, func(t *testing.T) {
			if out, failed := runAlone(t.Context(), "TestAloneChecksThenCalls", name); failed {
				t.Error(out)
			}
		})
	}
}

func TestAloneChecksThenCalls(t *testing.T) {
	loop := loopNamed(t, chosenSpecimen(t))
	race.Evaluate(t, loop)
	race.Evaluate(t, loop)
	// The deadline takes the loop into its wait, and straight out again.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := loop(ctx, func(context.Context) error { return os.ErrClosed }); err == nil {
		t.Error("a failing series returned nil")
	}
}
