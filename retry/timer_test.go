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

// Only the real clock reuses timers. The loops below repeat because sync.Pool drops
// items at random under -race.

func TestReusedTimerDeliversNoEarlierTick(t *testing.T) {
	var pool retry.TimerPool
	reused := false
	for range 50 {
		unread := pool.NewTimer(0)
		<-time.After(1)
		unread.Stop()

		next := pool.NewTimer(time.Hour)
		reused = reused || next.C == unread.C
		select {
		case <-next.C:
			t.Fatal("a timer of an hour ticked at once")
		default:
		}
		next.Stop()
	}
	if !reused {
		t.Error("no timer was reused")
	}
}

func TestImmediateSecondStopIsHarmless(t *testing.T) {
	var pool retry.TimerPool
	for range 50 {
		timer := pool.NewTimer(time.Hour)
		timer.Stop()
		timer.Stop()

		first, second := pool.NewTimer(time.Hour), pool.NewTimer(time.Hour)
		if first.C == second.C {
			t.Fatal("one timer serves two waits")
		}
		first.Stop()
		second.Stop()
	}
}

func TestOnePoolServesBubblesAndTheRealClock(t *testing.T) {
	var pool retry.TimerPool
	for range 10 {
		onRealClock := pool.NewTimer(1)
		<-onRealClock.C
		onRealClock.Stop()

		// Tests of certificates and tokens move their bubble to the present.
		present := time.Now()
		for _, moment := range []time.Time{{}, present, present.AddDate(200, 0, 0)} {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(moment))
				timer := pool.NewTimer(time.Second)
				defer timer.Stop()
				if timer.C == onRealClock.C {
					t.Fatal("a real timer was lent to a bubble")
				}
				wantTickAfter(t, timer, time.Second)
			})
		}
	}
}
