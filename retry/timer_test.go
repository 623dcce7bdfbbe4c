package retry_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/retry"
)

func wantTickAfter(t *testing.T, timer retry.RetryTimer, want time.Duration) {
	t.Helper()
	start := time.Now()
	select {
	case <-timer.C:
	case <-time.After(time.Hour):
	}
	if got := time.Since(start); got != want {
		t.Fatalf("tick after %v, want %v", got, want)
	}
}

func TestStoppedTimerNeverTicks(t *testing.T) {
	withEachFactory(t, func(t *testing.T, newTimer factory) {
		timer := newTimer(time.Second)
		timer.Stop()
		select {
		case <-timer.C:
			t.Error("a stopped timer ticked")
		case <-time.After(time.Minute):
		}
	})
}

// The loops below repeat because sync.Pool drops items at random under -race.

func TestReusedTimerDeliversNoEarlierTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool retry.TimerPool
		reused := false
		for range 50 {
			unread := pool.NewTimer(ms)
			time.Sleep(2 * ms)
			unread.Stop()

			next := pool.NewTimer(time.Second)
			reused = reused || next.C == unread.C
			wantTickAfter(t, next, time.Second)
			next.Stop()
		}
		if !reused {
			t.Error("no timer was reused")
		}
	})
}

func TestImmediateSecondStopIsHarmless(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool retry.TimerPool
		for range 50 {
			timer := pool.NewTimer(ms)
			timer.Stop()
			timer.Stop()

			// A timer put back twice would now serve both waits.
			short, long := pool.NewTimer(time.Second), pool.NewTimer(3*time.Second)
			wantTickAfter(t, short, time.Second)
			wantTickAfter(t, long, 2*time.Second)
			short.Stop()
			long.Stop()
		}
	})
}
