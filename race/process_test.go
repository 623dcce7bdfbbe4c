package race_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race"
	"github.com/retrylab/retrylab/race/internal/child"
)

func sleepsThrough(ctx context.Context, op op) error {
	if op(ctx) == nil {
		return nil
	}
	time.Sleep(time.Second)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return op(ctx)
}

func TestParallelTestsGetTheSameVerdicts(t *testing.T) {
	for _, name := range []string{"plain", "no-check-jittered", "unbuffered-result", "starts-goroutine"} {
		t.Run(name, func(t *testing.T) {
			loop := loopNamed(t, name)
			// A faulty loop would leave its goroutines in this process.
			var want []race.Verdict
			if !child.IsChild() {
				want = verdictsAlone(t, "TestAloneEvaluates", name, false)
			}
			t.Parallel()
			for i, got := range race.Evaluate(t, loop, race.Strict()) {
				if !child.IsChild() && got.Outcome != want[i].Outcome {
					t.Errorf("%s is %s, and %s in a sequential test", got.Rule, got.Outcome, want[i].Outcome)
				}
			}
		})
	}
}

// The child walks the map in another order.
func TestEachCheckInAParallelTestGetsItsOwnVerdicts(t *testing.T) {
	t.Parallel()
	for range 3 {
		for want, loop := range map[race.Outcome]race.Loop{race.Pass: retrying(2, aSecond), race.Fail: sleepsThrough} {
			if got := outcomeOf("cancel-ends-wait", race.Evaluate(t, loop)); got != want && !child.IsChild() {
				t.Errorf("cancel-ends-wait is %s, want %s", got, want)
			}
		}
	}
}

func TestChildSeesTheVerdictsOfEarlierChecks(t *testing.T) {
	requireFailure := func(t *testing.T) {
		if got := outcomeOf("cancel-ends-wait", race.Evaluate(t, sleepsThrough)); got != race.Fail {
			t.Fatalf("cancel-ends-wait is %s, want fail", got)
		}
	}
	requireFailure(t)
	t.Run("name with spaces (and [brackets])", func(t *testing.T) {
		t.Parallel()
		requireFailure(t)
		requireFailure(t)
	})
}

func TestChildThatNeverComesToTheCheck(t *testing.T) {
	if child.IsChild() {
		t.Fatal("the port is taken")
	}
	t.Run("sequential", func(t *testing.T) {
		if got := outcomeOf("cancel-ends-wait", race.Evaluate(t, sleepsThrough)); got != race.Fail {
			t.Errorf("cancel-ends-wait is %s, want fail", got)
		}
	})
	t.Run("parallel", func(t *testing.T) {
		t.Parallel()
		for _, v := range race.Evaluate(t, sleepsThrough) {
			if v.Outcome != race.Inconclusive || !strings.Contains(v.Detail, "the port is taken") {
				t.Errorf("got %+v, want inconclusive with the child's output", v)
			}
		}
	})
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
	race.Check(t, loop)
	race.Check(t, loop)
	// The deadline takes the loop into its wait, and straight out again.
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := loop(ctx, func(context.Context) error { return os.ErrClosed }); err == nil {
		t.Error("a failing series returned nil")
	}
}

func TestChildLeavesTheParentsFlagsAlone(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.prof")
	out, failed := runAlone(t.Context(), "TestAloneChecksInParallel", "plain",
		"-test.count=2", "-test.cpu=1,2", "-test.shuffle=on", "-test.cpuprofile="+profile, "extra-argument")
	if passes := strings.Count(out, "--- PASS: TestAloneChecksInParallel/sane-waits"); failed || passes != 4 {
		t.Errorf("failed is %v, with %d passes, want 4:\n%s", failed, passes, out)
	}
}
