package drive

import (
	"runtime"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// mostLeaksNamed bounds the series whose leftover goroutines are looked up, since
// each look costs more as they pile up.
const mostLeaksNamed = 8

// game is a batch of series that run together, and how to run them.
type game struct {
	subject   Subject
	batch     []*series
	linger    time.Duration
	findLeaks bool
	// parallel says that other tests may start and end goroutines meanwhile.
	parallel bool
	// stepwise follows the batch from timer to timer; see [bubble.follow].
	stepwise bool
	// abort is closed by the watchdog, from outside the bubble.
	abort chan struct{}
}

// play runs the game, and says whether the bubble is fit for more.
func (b *bubble) play(g *game) (reusable bool) {
	liveBefore, startedBefore := runtime.NumGoroutine(), goroutines.Started()
	for _, s := range g.batch {
		s.launch(g.subject)
		defer s.release()
	}
	if aborted := g.stepwise && !b.follow(g); aborted {
		return false
	}
	for _, s := range g.batch {
		s.await()
	}
	for _, s := range g.batch {
		if !s.cameBack() {
			return false
		}
	}

	first := g.batch[0]
	first.letAttemptsFinish()
	for _, s := range g.batch {
		s.describeResult(g.batch)
		s.tidy()
	}
	synctest.Wait()
	started := goroutines.Started() - startedBefore - int64(len(g.batch))
	// Listing goroutines is slow, so the counts come first. Beside other tests, one of
	// theirs that ends can hide one that is left.
	anyStarted := started > 0 || !goroutines.CanCount()
	mayHaveLeft := runtime.NumGoroutine() != liveBefore || g.parallel && anyStarted
	var left []goroutines.Stack
	if mayHaveLeft && g.findLeaks {
		left = b.leftovers()
	}
	first.locked(func(r *record.Series) { r.Left, r.Started = firstStacks(left), started })

	if mayHaveLeft && !g.findLeaks || len(left) > 0 {
		for _, s := range g.batch {
			s.release()
		}
		synctest.Wait()
		if stay := len(subjectGoroutines(b.id)); stay > b.staying {
			b.staying, b.piled = stay, b.piled+1
		}
		return b.fitForMore()
	}
	time.Sleep(g.linger) // for an attempt scheduled to follow the return
	return b.fitForMore()
}

// leftovers returns the goroutines that no earlier series left.
func (b *bubble) leftovers() (fresh []goroutines.Stack) {
	for _, g := range subjectGoroutines(b.id) {
		if !b.blamed[g.ID] {
			b.blamed[g.ID] = true
			fresh = append(fresh, g)
		}
	}
	return fresh
}
