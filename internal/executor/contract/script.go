package contract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// longestRealWait keeps a saturated wait from using up the virtual clock.
const longestRealWait = time.Hour

// errCause tells context.Cause from ctx.Err.
var errCause = errors.New("the cause")

// Play runs the script on the executor, with timers from newTimer. Call it in a
// synctest bubble.
func Play(run Executor, newTimer func(time.Duration) retry.RetryTimer, s Script) Trace {
	start := time.Now()
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	if want := model(s); errors.Is(want.Err, context.DeadlineExceeded) {
		limited, stop := context.WithTimeoutCause(ctx, want.Returned, errCause)
		defer stop()
		ctx = limited
	}
	end := func(at Point, n int) {
		if s.End == (End{at, n}) {
			cancel(errCause)
		}
	}

	var t Trace
	end(BeforeStart, 0)
	t.Decision, t.Err = run(ctx, func(got context.Context) retry.RetryDecision {
		t.Attempts = append(t.Attempts, time.Since(start))
		if got != ctx {
			t.OtherContexts++
		}
		end(InAttempt, len(t.Attempts))
		return s.Decisions[min(len(t.Attempts), 3)-1]
	}, func(d time.Duration) retry.RetryTimer {
		t.Timers, t.Stops = append(t.Timers, d), append(t.Stops, 0)
		n := len(t.Timers)
		end(AsWaitBegins, n)
		if s.End == (End{InWait, n}) {
			time.AfterFunc(intoWait, func() { cancel(errCause) })
		}
		timer := newTimer(min(d, longestRealWait))
		return retry.RetryTimer{C: timer.C, Stop: func() { t.Stops[n-1]++; timer.Stop() }}
	}, func(wait int) time.Duration {
		t.JitterCalls = append(t.JitterCalls, wait)
		return s.Jitter[min(max(wait, 1), 2)-1]
	})
	t.Returned = time.Since(start)
	return t
}

// Judge returns an error if the trace is not what the contract requires.
func Judge(s Script, got Trace) error {
	want := model(s)
	if errors.Is(want.Err, errUnknownAction) && got.Err != nil &&
		strings.Contains(got.Err.Error(), strconv.Quote(string(want.Decision.Action))) {
		want.Err = got.Err
	}
	if !got.Equal(want) {
		return fmt.Errorf("script %+v\n got %+v\nwant %+v", s, got, want)
	}
	return nil
}

// Equal reports whether two traces are the same, down to the error's identity.
func (t Trace) Equal(u Trace) bool {
	sameAttempts := slices.Equal(t.Attempts, u.Attempts) && t.OtherContexts == u.OtherContexts
	sameWaits := slices.Equal(t.JitterCalls, u.JitterCalls) &&
		slices.Equal(t.Timers, u.Timers) && slices.Equal(t.Stops, u.Stops)
	//nolint:errorlint // The contract forbids wrapping.
	sameEnd := t.Returned == u.Returned && t.Decision == u.Decision && t.Err == u.Err
	return sameAttempts && sameWaits && sameEnd
}

// Ends lists every place where a context can end, and Never.
func Ends() []End {
	ends := []End{{Never, 0}, {BeforeStart, 0}, {InAttempt, 1}, {InAttempt, 2}, {InAttempt, 3}}
	for _, at := range []Point{AsWaitBegins, InWait, DeadlineInWait} {
		ends = append(ends, End{at, 1}, End{at, 2})
	}
	return ends
}

// CheckScripts plays every script of three decisions, valid or not, at every
// cancellation point. Call it in a synctest bubble.
func CheckScripts(run Executor, newTimer func(time.Duration) retry.RetryTimer) error {
	decisions := []retry.RetryDecision{{Action: retry.ActionStop}, {Action: retry.ActionLookup}, {Action: "resend"}}
	for _, seconds := range []int{0, 1, 60, 61, math.MaxInt, math.MinInt + 1} {
		decisions = append(decisions, retry.RetryDecision{Action: retry.ActionRetry, WaitSeconds: seconds})
	}
	s := Script{Jitter: [2]time.Duration{25 * time.Millisecond, 40 * time.Millisecond}}
	for _, s.Decisions[0] = range decisions {
		for _, s.Decisions[1] = range decisions {
			for _, s.Decisions[2] = range decisions {
				for _, s.End = range Ends() {
					if err := Judge(s, Play(run, newTimer, s)); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}
