package race

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// bubble is a synctest bubble that takes jobs from outside, where a real clock
// can watch them. One serves as many series as it can, because a loop that keeps
// a timer or channel cannot take it into another.
type bubble struct {
	id     string
	jobs   chan func()
	exited chan struct{}

	// Only jobs touch these.
	opened time.Time
	blamed map[string]bool // goroutines already reported as left
	leaks  int
}

func openBubble(t *testing.T) (*bubble, error) {
	emptySyncPools()
	b := &bubble{jobs: make(chan func()), exited: make(chan struct{}), blamed: map[string]bool{}}
	ready := make(chan error, 2)
	go func() {
		defer close(b.exited)
		// synctest panics if it cannot start, and later if goroutines are left
		// blocked. The records already show those.
		defer func() { ready <- fmt.Errorf("synctest cannot run: %v", recover()) }()
		synctest.Test(t, func(*testing.T) {
			b.id, b.opened = goroutines.Current().Bubble, time.Now()
			ready <- nil
			for job := range b.jobs {
				job()
			}
		})
	}()
	return b, <-ready
}

// close waits at most grace for the bubble to end, since a stalled one may not.
func (b *bubble) close(grace time.Duration) {
	close(b.jobs)
	select {
	case <-b.exited:
	case <-time.After(grace):
	}
	emptySyncPools()
}

// emptySyncPools keeps pooled timers from crossing a bubble's edge.
func emptySyncPools() {
	runtime.GC()
	runtime.GC()
}

// play runs the series together, and says whether the bubble is fit for more.
func (b *bubble) play(loop Loop, batch []*series, linger time.Duration, countStarts bool) (reusable bool) {
	started := func() int64 {
		if countStarts {
			return goroutines.Started()
		}
		return 0
	}
	liveBefore, startedBefore := runtime.NumGoroutine(), started()
	for _, s := range batch {
		s.launch(loop)
		defer s.release()
	}
	for _, s := range batch {
		s.await()
	}
	for _, s := range batch {
		if r := s.snapshot(); !r.returned && r.trouble != panicked {
			return false
		}
	}

	// An attempt on a goroutine of its own may still be finishing.
	first := batch[0]
	time.Sleep(first.snapshot().opTime + 2*time.Nanosecond)
	synctest.Wait()
	left := ""
	if runtime.NumGoroutine() != liveBefore {
		left = stacksIn(b.id, b.blamed)
	}
	first.locked(func(r *record) { r.left, r.started = left, started()-startedBefore-int64(len(batch)) })
	if left == "" {
		time.Sleep(linger) // for an attempt scheduled to follow the return
	} else {
		b.leaks++
	}
	// One leak may be a worker that the loop needs. More would pile up.
	return b.leaks < 2 && time.Since(b.opened) < bubbleLife
}
