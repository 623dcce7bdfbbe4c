package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	attemptLength = time.Millisecond
	seriesAtOnce  = 100
)

// BenchmarkLateAttempts counts, on the real clock, how many of b.N series start an
// attempt on an ended context, in a loop that does not read ctx.Err after its
// select. Nothing is forced: each series has a deadline at a random moment.
func BenchmarkLateAttempts(b *testing.B) {
	const us, ms = time.Microsecond, time.Millisecond
	for _, wait := range []time.Duration{0, us, 10 * us, 100 * us, ms, 10 * ms, 100 * ms} {
		b.Run(fmt.Sprintf("wait=%v/impl=unchecked", wait), func(b *testing.B) {
			late := countLate(b.N, wait)
			b.ReportMetric(0, "ns/op") // That would time the deadlines.
			b.ReportMetric(float64(b.N), "series")
			b.ReportMetric(float64(late), "late")
		})
	}
}

func countLate(series int, wait time.Duration) int64 {
	// Whole rounds of attempt and wait, so that every moment of a round is as likely.
	round := attemptLength + wait
	span := round * (1 + 10*time.Millisecond/round)

	var late atomic.Int64
	var wg sync.WaitGroup
	for w := range seriesAtOnce {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(1, uint64(w)))
			for i := w; i < series; i += seriesAtOnce {
				timeout := attemptLength/2 + time.Duration(rng.Int64N(int64(span)))
				if startsLateAttempt(timeout, wait) {
					late.Add(1)
				}
			}
		})
	}
	wg.Wait()
	return late.Load()
}

// startsLateAttempt retries a failing attempt until the timeout, and reports
// whether a retry began on an ended context.
func startsLateAttempt(timeout, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for {
		select { // The attempt, which heeds its context.
		case <-ctx.Done():
		case <-time.After(attemptLength):
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(wait):
		}
		if ctx.Err() != nil { // What the next attempt finds.
			return true
		}
	}
}

// In virtual time a zero wait is always due, so an unchecked select is a coin toss.
func TestLateAttemptsAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if late := countLate(1000, 0); late < 350 || late > 650 {
			t.Errorf("with no wait, %d of 1000 series were late, want about half", late)
		}
		if late := countLate(1000, time.Second); late != 0 {
			t.Errorf("with no deadline at the end of a wait, %d series were late", late)
		}
	})
}
