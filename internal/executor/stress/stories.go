package stress

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/retry"
)

type play func(run contract.Executor, rng *rand.Rand, tally *Tally)

type story struct {
	name    string
	percent int
	forced  bool
	play    play
}

func stories() []story {
	return []story{
		{"forced tie at wait 1", 30, true, forcedTie(1)},
		{"forced tie at wait 2", 30, true, forcedTie(2)},
		{"cancel and tick released", 25, false, releasedTogether},
		{"real timer, real deadline", 5, false, realDeadline},
		{"one context, one TimerPool", 10, false, sharedPool(new(retry.TimerPool))},
	}
}

// tickChannel is buffered, so its length shows afterwards which branch won.
type tickChannel chan time.Time

func (c tickChannel) timer() retry.RetryTimer { return retry.RetryTimer{C: c, Stop: func() {}} }

func ticked() tickChannel {
	c := make(tickChannel, 1)
	c <- time.Time{}
	return c
}

func (t *Tally) countTie(tick tickChannel) {
	t.Ties++
	t.TimerWon += 1 - len(tick)
}

func forcedTie(wait int) play {
	return func(run contract.Executor, _ *rand.Rand, tally *Tally) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var s series
		var tie tickChannel
		s.run(ctx, run, func(n int) retry.RetryTimer {
			tick := ticked()
			if n == wait {
				cancel()
				s.endedAfter(n)
				tie = tick
			}
			return tick.timer()
		}, func(int) {})
		s.count(tally)
		if tie != nil {
			tally.countTie(tie)
		}
	}
}

func releasedTogether(run contract.Executor, rng *rand.Rand, tally *Tally) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	wait, cancelYields, tickYields, waiterYields := 1+rng.IntN(2), rng.IntN(2), rng.IntN(2), rng.IntN(3)
	var (
		s                           series
		racers                      sync.WaitGroup
		cancelled, sent             atomic.Bool
		cancelledFirst, bothAtEntry bool
	)
	tick := make(tickChannel, 1)
	s.run(ctx, run, func(n int) retry.RetryTimer {
		if n != wait {
			return ticked().timer()
		}
		release := make(chan struct{})
		racers.Go(func() {
			<-release
			yield(cancelYields)
			cancel()
			cancelled.Store(true)
		})
		racers.Go(func() {
			<-release
			yield(tickYields)
			if cancelledFirst = cancelled.Load(); cancelledFirst {
				s.endedAfter(n)
			}
			tick <- time.Time{}
			sent.Store(true)
		})
		close(release)
		yield(waiterYields)
		if bothAtEntry = cancelled.Load() && sent.Load(); bothAtEntry {
			s.endedAfter(n)
		}
		return tick.timer()
	}, func(int) {})
	racers.Wait()
	s.count(tally)
	if bothAtEntry || cancelledFirst && len(tick) == 0 {
		tally.countTie(tick)
	}
}

func yield(times int) {
	for range times {
		runtime.Gosched()
	}
}

const realWaitRange = 100 * time.Microsecond

func realDeadline(run contract.Executor, rng *rand.Rand, tally *Tally) {
	wait := time.Duration(rng.Int64N(int64(realWaitRange)))
	ctx, cancel := context.WithTimeout(context.Background(), wait*time.Duration(1+rng.IntN(2)))
	defer cancel()
	var s series
	s.runOnRealTimers(ctx, run, retry.NewTimer, wait, func(int) {})
	s.count(tally)
}

func sharedPool(pool *retry.TimerPool) play {
	return func(run contract.Executor, rng *rand.Rand, tally *Tally) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var batch [32]series
		canceller, cancelAt := rng.IntN(len(batch)), 1+rng.IntN(3)
		var wg sync.WaitGroup
		for i := range batch {
			wait := time.Duration(rng.Int64N(int64(realWaitRange)))
			wg.Go(func() {
				batch[i].runOnRealTimers(ctx, run, pool.NewTimer, wait, func(n int) {
					if i == canceller && n == cancelAt {
						cancel()
					}
				})
			})
		}
		wg.Wait()
		for i := range batch {
			batch[i].count(tally)
		}
	}
}

// runOnRealTimers also catches a stale tick. A timer may be late by any amount,
// but is never early on the monotonic clock.
func (s *series) runOnRealTimers(
	ctx context.Context, run contract.Executor,
	newTimer func(time.Duration) retry.RetryTimer, wait time.Duration, inAttempt func(int),
) {
	var due time.Time
	s.run(ctx, run, func(n int) retry.RetryTimer {
		if ctx.Err() != nil {
			s.endedAfter(n)
		}
		due = time.Now().Add(wait)
		return newTimer(wait)
	}, func(n int) {
		s.early = s.early || time.Now().Before(due)
		inAttempt(n)
	})
}
