package specimen

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/retrylab/retrylab/internal/story"
)

func correctLoops() []Loop {
	return []Loop{
		{Name: "executor", New: story.Executor},
		control("plain", parts{}.run),
		control("jittered", parts{delay: fullJitter}.run),
		control("coin-flip-jitter", parts{limit: 40, delay: longOnceIn(2, 0)}.run),
		control("rare-jitter", parts{limit: 5, delay: longOnceIn(60, baseDelay)}.run),
		control("jittered-on-derived-context", withinADay(parts{delay: fullJitter}.run)),
		control("two-stages-on-derived-context",
			withinADay(parts{delay: fullJitter, wait: inTwoStages(checkedWait)}.run)),
		control("zero-waits-to-a-high-limit", parts{limit: 5000, delay: fixed(0)}.run),
		control("zero-waits-for-five-seconds", triesForFiveSeconds, noLast),
		control("backs-off-then-polls", parts{limit: 50, delay: thenAlways(26, baseDelay)}.run),
		control("parks", parts{limit: -1, delay: thenAlways(2, math.MaxInt64)}.run, noLast, sane),
		control("endless-in-rounds-of-three", parts{limit: -1, delay: roundsOfThree}.run, noLast),
		control("endless-backoff-starts-over", parts{limit: -1, delay: startsOver}.run, noLast),
		control("outgrows-the-clock", parts{limit: 36, delay: saturating}.run, noLast, sane),
		control("endless", parts{limit: -1}.run, noLast),
		control("endless-jittered", parts{limit: -1, delay: fullJitter}.run, noLast),
		control("endless-saturating", parts{limit: -1, delay: saturating}.run, noLast, sane),
		control("zero-waits", parts{delay: fixed(0)}.run),
		control("hour-long-waits", parts{limit: 30, delay: fixed(time.Hour)}.run),
		control("keeps-done", keepsDone(cappedDoubling, true)),
		control("keeps-done-jittered", keepsDone(fullJitter, true)),
		control("keeps-done-per-wait", parts{delay: fullJitter, wait: pollsOwnDone}.run),
		control("per-attempt-timeout", around(parts{delay: fullJitter}.run, withTimeout)),
		control("timeout-shorter-than-the-wait", around(parts{limit: 2, delay: fixed(time.Minute)}.run, withTimeout)),
		control("goroutine-per-attempt", around(parts{}.run, onGoroutine(1))),
		control("yields-before-attempt", around(parts{}.run, func(ctx context.Context, op opFunc) error {
			runtime.Gosched()
			return op(ctx)
		})),
		control("waits-on-derived-context", parts{delay: fullJitter, wait: derivedWait}.run),
		control("gives-up-before-deadline", parts{wait: deadlineAwareWait}.run),
		control("time-budget", timeBudget),
	}
}

func fullJitter(n int) time.Duration { return 1 + rand.N(cappedDoubling(n)) }

func longOnceIn(times int, usual time.Duration) func(int) time.Duration {
	return func(int) time.Duration {
		if rand.IntN(times) == 0 {
			return time.Second
		}
		return usual
	}
}

// roundsOfThree tries three replicas at once, and then waits.
func roundsOfThree(n int) time.Duration {
	if n%3 != 0 {
		return 0
	}
	return cappedDoubling(n / 3)
}

func thenAlways(backoffs int, wait time.Duration) func(int) time.Duration {
	return func(n int) time.Duration {
		if n > backoffs {
			return wait
		}
		return cappedDoubling(n)
	}
}

func triesForFiveSeconds(ctx context.Context, op opFunc) error {
	began := time.Now()
	return parts{limit: -1, wait: func(ctx context.Context, _ time.Duration) error {
		if time.Since(began) > 5*time.Second {
			return errors.New("out of time")
		}
		return ctx.Err()
	}}.run(ctx, op)
}

func startsOver(n int) time.Duration { return cappedDoubling(1 + (n-1)%12) }

func saturating(n int) time.Duration {
	if baseDelay > math.MaxInt64>>n {
		return math.MaxInt64
	}
	return baseDelay << n
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// keepsDone calls Done once, so no later call shows whether it polls.
func keepsDone(delay func(int) time.Duration, polls bool) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		done := ctx.Done()
		return parts{delay: delay, wait: func(_ context.Context, d time.Duration) error {
			if !timerWins(time.After(d), done) || polls && isClosed(done) {
				return ctx.Err()
			}
			return nil
		}}.run(ctx, op)
	}
}

func timerWins(tick <-chan time.Time, done <-chan struct{}) bool {
	select {
	case <-done:
		return false
	case <-tick:
		return true
	}
}

func pollsOwnDone(ctx context.Context, d time.Duration) error {
	done := ctx.Done()
	select {
	case <-done:
	case <-time.After(d):
	}
	if isClosed(done) {
		return ctx.Err()
	}
	return nil
}

func derivedWait(ctx context.Context, d time.Duration) error {
	wait, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-wait.Done()
	return ctx.Err()
}

func deadlineAwareWait(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d {
		return errors.New("no time for another attempt")
	}
	return checkedWait(ctx, d)
}

func timeBudget(ctx context.Context, op opFunc) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return parts{limit: -1}.run(ctx, op)
}

// inTwoStages follows a correct wait with a second, as for a rate limit.
func inTwoStages(second func(context.Context, time.Duration) error) func(context.Context, time.Duration) error {
	return func(ctx context.Context, d time.Duration) error {
		if err := checkedWait(ctx, d); err != nil {
			return err
		}
		return second(ctx, oddDelay)
	}
}
