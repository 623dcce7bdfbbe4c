package race_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/internal/story"
	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/race"
)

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

func TestCheckInABubbleIsUndecided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		verdicts := race.Evaluate(t, story.Executor())
		if len(verdicts) == 0 {
			t.Error("no verdicts")
		}
		for _, v := range verdicts {
			if v.Outcome != race.Inconclusive || !v.Undecided || !strings.Contains(v.Detail, "outside synctest.Test") {
				t.Errorf("got %+v", v)
			}
		}
	})
}

func TestChannelFromOutsideIsInconclusive(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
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

func TestWatcherOfAChannelFromOutsideDoesNotStay(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	quit := make(chan struct{})
	verdicts := race.Evaluate(t, func(ctx context.Context, op op) error {
		go func() {
			select {
			case <-quit:
			case <-ctx.Done():
			}
		}()
		return retrying(3, aSecond)(ctx, op)
	})
	if got := outcomeOf("sane-waits", verdicts); got != race.Inconclusive {
		t.Errorf("sane-waits is %s, want inconclusive", got)
	}
}

func TestExceptLeavesARuleOut(t *testing.T) {
	verdicts := race.Evaluate(t, story.Executor(), race.Except("safe-to-share"))
	if outcomeOf("safe-to-share", verdicts) != "" || outcomeOf("no-goroutine-left", verdicts) != race.Pass {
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
			jitter := func(int) time.Duration { return time.Duration(rng.IntN(50)) * time.Millisecond }
			return retrying(200, jitter)(ctx, op)
		},
		"rounds of three replicas": retrying(6,
			func(n int) time.Duration { return time.Duration((n-1)%3/2) * time.Second }),
		"limit varies": spaced(func() time.Duration { return time.Second },
			func() bool { return rand.IntN(2) == 0 }),
		"waits first": func(ctx context.Context, op op) error {
			select {
			case <-ctx.Done():
			case <-time.After(time.Minute):
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return retrying(3, aSecond)(ctx, op)
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, v := range race.Evaluate(t, loop) {
				if v.Outcome == race.Fail {
					t.Error(v.Detail)
				}
			}
		})
	}
}

func TestConclusiveFailsOnlyWhatIsUndecided(t *testing.T) {
	outcomes := func(loop race.Loop) map[string]race.Outcome {
		byRule := map[string]race.Outcome{}
		for _, v := range race.Evaluate(t, loop, race.Conclusive()) {
			if byRule[v.Rule] = v.Outcome; v.Broken != 0 {
				t.Errorf("a correct loop broke a rule: %+v", v)
			}
		}
		return byRule
	}
	neverRetries, endless := outcomes(retrying(1, aSecond)), outcomes(retrying(noLimit, aSecond))
	if neverRetries["cancel-ends-wait"] != race.Fail || neverRetries["stops-on-success"] != race.Pass {
		t.Errorf("a loop that never retries got %v", neverRetries)
	}
	if endless["cancel-ends-wait"] != race.Pass || endless["no-wait-after-last"] != race.Inconclusive {
		t.Errorf("an endless loop got %v", endless)
	}
}

func TestVerdictTellsUndecidedFromNotApplicable(t *testing.T) {
	for limit, want := range map[int]map[string]bool{1: {"cancel-ends-wait": true}, noLimit: {"no-wait-after-last": false}} {
		for _, v := range race.Evaluate(t, retrying(limit, aSecond)) {
			if undecided, meant := want[v.Rule]; meant && (v.Outcome != race.Inconclusive || v.Undecided != undecided) {
				t.Errorf("with a limit of %d, got %+v", limit, v)
			}
		}
	}
}

func TestGoroutinesThatCanEndDoNotStay(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	verdicts := race.Evaluate(t, func(ctx context.Context, op op) error {
		go func() { <-ctx.Done() }()
		go time.Sleep(300 * time.Millisecond)
		return retrying(3, aSecond)(ctx, op)
	})
	if got := outcomeOf("no-goroutine-left", verdicts); got != race.Fail {
		t.Errorf("no-goroutine-left is %s, want fail", got)
	}
}

func outcomeOf(rule string, verdicts []race.Verdict) race.Outcome {
	for _, v := range verdicts {
		if v.Rule == rule {
			return v.Outcome
		}
	}
	return ""
}
