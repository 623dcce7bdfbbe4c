package drive

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// A bubble's clock starts in 2000 and overflows in 2262, which crashes the runtime.
const (
	bubbleLife = 40 * record.Year  // after this, no series starts in it
	horizon    = 200 * record.Year // after this, a series is given up
	lastMoment = 255 * record.Year
)

// bubble is a synctest bubble that takes jobs from outside, where a real clock
// can watch them. One serves as many series as it can, because a loop that keeps
// a timer or channel cannot take it into another.
type bubble struct {
	id     string
	jobs   chan func()
	exited chan struct{}
	// timersShow says that untilNextTimer works.
	timersShow bool
	// realTick is a real ticker, for a job that must wait without moving virtual time.
	realTick *time.Ticker

	// Only jobs touch these.
	opened  time.Time
	blamed  map[string]bool // goroutines already reported as left
	piled   int             // series whose goroutines outlived even their context
	staying int             // those goroutines, at the last count
}

func openBubble(t *testing.T) (*bubble, error) {
	emptySyncPools()
	b := &bubble{
		jobs: make(chan func()), exited: make(chan struct{}),
		realTick: time.NewTicker(time.Millisecond), blamed: map[string]bool{},
	}
	ready := make(chan error, 2)
	go func() {
		defer close(b.exited)
		defer b.realTick.Stop()
		// synctest panics if it cannot start, and later if goroutines are left
		// blocked. The records already show those.
		defer func() { ready <- fmt.Errorf("synctest cannot run: %v", recover()) }()
		synctest.Test(t, func(*testing.T) {
			b.id, b.opened = goroutines.Current().Bubble, time.Now()
			b.timersShow = timersShow()
			ready <- stacksShow(b.id)
			for job := range b.jobs {
				job()
			}
			b.drain()
		})
	}()
	if err := <-ready; err != nil {
		close(b.jobs)
		return nil, err
	}
	return b, nil
}

// drain lets the remaining timers fire, so that goroutines that only sleep can
// end. Time stops for good when the bubble's main goroutine returns.
func (b *bubble) drain() {
	const mostTimers = 10_000 // A ticker would never run out.
	for range mostTimers {
		synctest.Wait()
		wait, ok := untilNextTimer()
		if !ok || wait > lastMoment-time.Since(b.opened) {
			return
		}
		time.Sleep(wait)
	}
}

// fitForMore reports whether another series can start in the bubble.
func (b *bubble) fitForMore() bool {
	const mostPiled = 8 // Each may have a ticker, which slows every later series.
	return b.piled < mostPiled && time.Since(b.opened) < bubbleLife
}

// emptySyncPools keeps pooled timers from crossing a bubble's edge.
func emptySyncPools() {
	runtime.GC()
	runtime.GC()
}
