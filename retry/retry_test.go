package retry_test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/retry"
)

const ms = time.Millisecond

var (
	stop   = retry.RetryDecision{Action: retry.ActionStop}
	lookup = retry.RetryDecision{Action: retry.ActionLookup}
	again  = retry.RetryDecision{Action: retry.ActionRetry}
)

func init() { _ = flag.Set("rapid.seed", "1") }

type (
	decisions = [3]retry.RetryDecision
	durations = []time.Duration
	factory   = func(time.Duration) retry.RetryTimer
)

// withEachFactory runs test in virtual time, once for each timer factory.
func withEachFactory(t *testing.T, test func(*testing.T, factory)) {
	factories := map[string]factory{"NewTimer": retry.NewTimer, "TimerPool": new(retry.TimerPool).NewTimer}
	for name, newTimer := range factories {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newTimer) })
		})
	}
}

func TestOutcomes(t *testing.T) {
	hinted := retry.RetryDecision{Action: retry.ActionRetry, WaitSeconds: 7}
	for _, c := range []struct {
		name             string
		decisions        decisions
		end              contract.End
		attempts, timers int
		want             retry.RetryDecision
		wantErr          error
	}{
		{name: "context already ended", end: contract.End{At: contract.BeforeStart}, wantErr: context.Canceled},
		{name: "stop first", decisions: decisions{stop}, attempts: 1, want: stop},
		{name: "lookup first", decisions: decisions{lookup}, attempts: 1, want: lookup},
		{name: "retry, stop", decisions: decisions{again, stop}, attempts: 2, timers: 1, want: stop},
		{name: "retry, retry, stop", decisions: decisions{again, again, stop}, attempts: 3, timers: 2, want: stop},
		{name: "retry, retry, lookup", decisions: decisions{again, again, lookup},
			attempts: 3, timers: 2, want: lookup},
		{name: "retry three times", decisions: decisions{again, again, hinted},
			attempts: 3, timers: 2, want: hinted, wantErr: retry.ErrAttemptsExhausted},
		{name: "cancelled in a wait", decisions: decisions{again}, end: contract.End{At: contract.InWait, N: 1},
			attempts: 1, timers: 1, wantErr: context.Canceled},
		{name: "cancelled in an attempt", decisions: decisions{again, stop},
			end: contract.End{At: contract.InAttempt, N: 2}, attempts: 2, timers: 1, wantErr: context.Canceled},
	} {
		t.Run(c.name, func(t *testing.T) {
			withEachFactory(t, func(t *testing.T, newTimer factory) {
				script := contract.Script{Decisions: c.decisions, End: c.end}
				got := contract.Play(retry.RunLabelRetries, newTimer, script)
				eachStoppedOnce := slices.Equal(got.Stops, slices.Repeat([]int{1}, c.timers))
				rightResult := got.Decision == c.want && errors.Is(got.Err, c.wantErr)
				if len(got.Attempts) != c.attempts || !eachStoppedOnce || !rightResult {
					t.Errorf("got %+v\nwant %+v", got, c)
				}
			})
		})
	}
}

func TestWorkedTraces(t *testing.T) {
	for _, c := range []struct {
		name             string
		decisions        decisions
		deadline, end    time.Duration
		timers, attempts durations
		want             retry.RetryDecision
		wantErr          error
	}{
		{"retry, retry, lookup", decisions{again, again, lookup}, time.Hour, 365 * ms,
			durations{125 * ms, 240 * ms}, durations{0, 125 * ms, 365 * ms}, lookup, nil},
		{"deadline in the second wait", decisions{again, again, lookup}, 300 * ms, 300 * ms,
			durations{125 * ms, 240 * ms}, durations{0, 125 * ms}, retry.RetryDecision{}, context.DeadlineExceeded},
		{"hint past the deadline", decisions{{Action: retry.ActionRetry, WaitSeconds: 2}}, 300 * ms, 300 * ms,
			durations{2 * time.Second}, durations{0}, retry.RetryDecision{}, context.DeadlineExceeded},
	} {
		t.Run(c.name, func(t *testing.T) {
			withEachFactory(t, func(t *testing.T, newTimer factory) {
				ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
				defer cancel()
				start := time.Now()
				var timers, attempts durations
				got, err := retry.RunLabelRetries(ctx, func(context.Context) retry.RetryDecision {
					attempts = append(attempts, time.Since(start))
					return c.decisions[len(attempts)-1]
				}, func(d time.Duration) retry.RetryTimer {
					timers = append(timers, d)
					return newTimer(d)
				}, func(wait int) time.Duration { return durations{25 * ms, 40 * ms}[wait-1] })

				if !slices.Equal(timers, c.timers) || !slices.Equal(attempts, c.attempts) {
					t.Errorf("timers %v and attempts %v, want %v and %v", timers, attempts, c.timers, c.attempts)
				}
				if end := time.Since(start); got != c.want || !errors.Is(err, c.wantErr) || end != c.end {
					t.Errorf("%+v and %v at %v, want %+v and %v at %v", got, err, end, c.want, c.wantErr, c.end)
				}
			})
		})
	}
}

func TestEveryScriptAtEveryCancellationPoint(t *testing.T) {
	withEachFactory(t, func(t *testing.T, newTimer factory) {
		if err := contract.CheckScripts(retry.RunLabelRetries, newTimer); err != nil {
			t.Error(err)
		}
	})
}

func TestAnyHintAndJitterAgreeWithTheModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := contract.Script{End: rapid.SampledFrom(contract.Ends()).Draw(rt, "end")}
		for i := range s.Decisions {
			s.Decisions[i] = retry.RetryDecision{Action: retry.ActionRetry, WaitSeconds: rapid.Int().Draw(rt, "hint")}
			s.Jitter[i%2] = time.Duration(rapid.Int64Range(0, int64(50*ms)).Draw(rt, "jitter"))
		}
		var got contract.Trace
		synctest.Test(t, func(*testing.T) { got = contract.Play(retry.RunLabelRetries, retry.NewTimer, s) })
		if err := contract.Judge(s, got); err != nil {
			rt.Fatal(err)
		}
	})
}

// Only lower bounds hold on a real clock.
func TestDefaultWiringReallyWaits(t *testing.T) {
	var pool retry.TimerPool
	var at []time.Time
	jitter := retry.JitterForKey("label-1")
	_, err := retry.RunLabelRetries(t.Context(), func(context.Context) retry.RetryDecision {
		at = append(at, time.Now())
		return again
	}, pool.NewTimer, jitter.Delay)
	if !errors.Is(err, retry.ErrAttemptsExhausted) || err.Error() != "label attempts exhausted" {
		t.Fatalf("got %v, want exhaustion", err)
	}
	for i, base := range (durations{100 * ms, 200 * ms}) {
		if got, want := at[i+1].Sub(at[i]), base+jitter.Delay(i+1); got < want {
			t.Errorf("wait %d lasted %v, want at least %v", i+1, got, want)
		}
	}
}

func TestNoOutcomeStartsAGoroutine(t *testing.T) {
	withEachFactory(t, func(t *testing.T, newTimer factory) {
		if err := contract.CheckGoroutines(retry.RunLabelRetries, newTimer); err != nil {
			t.Error(err)
		}
	})
}

func TestSourceHasNothingForbidden(t *testing.T) {
	found, err := contract.ForbiddenSyntax(".")
	if err != nil {
		t.Fatal(err)
	}
	for owner, uses := range found {
		t.Errorf("%s uses %s", owner, strings.Join(uses, ", "))
	}
}
