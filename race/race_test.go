package race_test

import (
	"context"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/story"
	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/race"
)

type op = func(context.Context) error

// The pool outlives each check's bubble, and is then used on the real clock.
func TestExecutorPassesStrict(t *testing.T) {
	loop := story.Executor()
	race.Check(t, loop, race.Strict())
	race.Check(t, loop, race.Strict())

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := loop(ctx, func(context.Context) error { return story.ErrBusy }); err == nil {
		t.Error("a failing series returned nil")
	}
}

func TestCheckLeavesTheProcessAsItWas(t *testing.T) {
	before := runtime.GOMAXPROCS(0)
	leakcheck.Verify(t, func() { race.Evaluate(t, story.Executor()) }, leakcheck.OnlyLeft())
	if after := runtime.GOMAXPROCS(0); after != before {
		t.Errorf("GOMAXPROCS went from %d to %d", before, after)
	}
}

func TestWhatCannotWorkIsInconclusive(t *testing.T) {
	wantAll := func(t *testing.T, reason string) {
		verdicts := race.Evaluate(t, story.Executor(), race.InProcess())
		if len(verdicts) != 9 {
			t.Errorf("%d verdicts, want 9", len(verdicts))
		}
		for _, v := range verdicts {
			if v.Outcome != race.Inconclusive || !strings.Contains(v.Detail, reason) {
				t.Errorf("got %+v, want inconclusive because of %s", v, reason)
			}
		}
	}
	synctest.Test(t, func(t *testing.T) { wantAll(t, "outside synctest.Test") })
	t.Run("parallel", func(t *testing.T) {
		t.Parallel()
		wantAll(t, "t.Parallel")
	})
}

func TestChannelFromOutsideIsInconclusive(t *testing.T) {
	closed := make(chan struct{})
	defer close(closed)
	for _, v := range race.Evaluate(t, func(ctx context.Context, op op) error {
		for op(ctx) != nil {
			select {
			case <-closed:
				return story.ErrBusy
			case <-time.After(time.Second):
			}
		}
		return nil
	}) {
		if v.Outcome != race.Inconclusive || !strings.Contains(v.Detail, "made outside the call") {
			t.Errorf("got %+v", v)
		}
	}
}

func TestExceptLeavesARuleOut(t *testing.T) {
	verdicts := race.Evaluate(t, story.Executor(), race.Except("safe-to-share"))
	if len(verdicts) != 8 || verdicts[7].Rule != "no-goroutine-left" {
		t.Errorf("got %+v", verdicts)
	}
}

func TestUnusualCorrectLoopsAreNotFailed(t *testing.T) {
	spaced := func(delay func() time.Duration, more func() bool) race.Loop {
		return func(ctx context.Context, op op) error {
			for n := 1; ; n++ {
				if err := op(ctx); err == nil || n == 200 || !more() {
					return err
				}
				wait, cancel := context.WithTimeout(ctx, delay())
				<-wait.Done()
				cancel()
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
			}
		}
	}
	for name, loop := range map[string]race.Loop{
		"one attempt": func(ctx context.Context, op op) error { return op(ctx) },
		"fixed seed, some waits zero": func(ctx context.Context, op op) error {
			rng := rand.New(rand.NewPCG(1, 2))
			return spaced(func() time.Duration { return time.Duration(rng.IntN(50)) * time.Millisecond }, func() bool { return true })(ctx, op)
		},
		"rounds of three replicas": func(ctx context.Context, op op) error {
			n := 0
			return spaced(func() time.Duration { return time.Duration((n-1)%3/2) * time.Second }, func() bool { n++; return n < 6 })(ctx, op)
		},
		"limit varies": spaced(func() time.Duration { return time.Second }, func() bool { return rand.IntN(2) == 0 }),
		"waits first": func(ctx context.Context, op op) error {
			select {
			case <-ctx.Done():
			case <-time.After(time.Minute):
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return withRetries(ctx, 3, op)
		},
	} {
		for _, v := range race.Evaluate(t, loop) {
			if v.Outcome == race.Fail {
				t.Errorf("%s: %s", name, v.Detail)
			}
		}
	}
}

func TestReadmeShowsTheExampleThatRuns(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`(?s)func TestMyRetry.*?\n}`).FindString(strings.ReplaceAll(string(text), "\r", ""))
	}
	if readme, example := read("../README.md"), read("example_test.go"); readme == "" || readme != example {
		t.Errorf("README.md has\n%s\nexample_test.go has\n%s", readme, example)
	}
}
