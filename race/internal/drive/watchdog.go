package drive

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	ticksOfPatience = 20
	ticksAfterAHang = 3 // The subject has had the benefit of the doubt.
	mostStalls      = 3 // Each costs real time, and may leave a goroutine behind.

	// How many times the patience each of these may take.
	oneSeriesPatiences  = 2
	everyWaitPatiences  = 5
	moreSeriesPatiences = 18
	wholeCheckPatiences = 20
)

// watchdog bounds each game on the real clock. It counts ticks, not time, so a
// process that is starved or suspended does not take that for a hang.
type watchdog struct {
	ticker     *time.Ticker
	ticks      int
	stallTicks int
	stallsLeft int
}

func newWatchdog(patience time.Duration) *watchdog {
	return &watchdog{
		ticker:     time.NewTicker(max(patience/ticksOfPatience, 1)),
		stallTicks: ticksOfPatience, stallsLeft: mostStalls,
	}
}

// spent reports whether the check has taken more than so many times the patience.
func (w *watchdog) spent(patiences int) bool { return w.ticks > patiences*ticksOfPatience }

// watch plays the game in the bubble. It returns when that is over, or has made no
// progress for too long, and says whether the bubble is fit for more.
func (w *watchdog) watch(b *bubble, g *game, lockMayBeHeld func(*record.Series) bool) (reusable bool) {
	over := make(chan bool, 1)
	b.jobs <- func() { over <- b.play(g) }

	for ticks, idle, attemptsBefore := 0, 0, 0; idle < w.stallTicks; ticks++ {
		select {
		case reusable = <-over:
			return reusable
		case <-w.ticker.C:
		}
		w.ticks++
		attempts := 0
		for _, s := range g.batch {
			s.locked(func(r *record.Series) {
				attempts += len(r.Attempts)
				r.Hurried = ticks > oneSeriesPatiences*ticksOfPatience
			})
		}
		if idle++; attempts != attemptsBefore {
			idle, attemptsBefore = 0, attempts
		}
	}

	stacks := subjectGoroutines(b.id)
	trouble := troubleOf(stacks)
	if trouble == record.Deadlocked && lockMayBeHeld(g.batch[0].snapshot()) {
		trouble = record.TimeStopped
	}
	for _, s := range g.batch {
		s.abandonStalled(trouble, stacks)
	}
	close(g.abort)
	w.stallTicks, w.stallsLeft = ticksAfterAHang, w.stallsLeft-1
	useOneProcessor()
	return false
}

// awaitBriefly waits a few ticks for a bubble to end, since a stalled one may not.
func (w *watchdog) awaitBriefly(exited <-chan struct{}) {
	for range ticksAfterAHang + 1 {
		select {
		case <-exited:
			return
		case <-w.ticker.C:
		}
	}
}

// troubleOf tells from the subject's goroutines why a game has stalled.
func troubleOf(stacks []goroutines.Stack) record.Trouble {
	couldMoveOn := func(g goroutines.Stack) bool { return !waitsForLock(g) }
	switch {
	case slices.ContainsFunc(stacks, isBusy), !slices.ContainsFunc(stacks, stopsTime):
		// If all are blocked and time can pass, they are being woken without end.
		return record.Spinning
	case slices.ContainsFunc(stacks, couldMoveOn):
		// On a real clock a timer would fire, or something outside would answer.
		return record.TimeStopped
	}
	return record.Deadlocked
}

// abandonStalled is called from outside the bubble, so it cannot touch the
// series' context or read its clock.
func (s *series) abandonStalled(trouble record.Trouble, stacks []goroutines.Stack) {
	culprits := slices.DeleteFunc(slices.Clone(stacks), func(g goroutines.Stack) bool { return g.Durable })
	if len(culprits) == 0 {
		culprits = stacks
	}
	s.locked(func(r *record.Series) {
		// An idle connection is no leak: a pool is meant to keep it.
		leftBehind := r.Returned && !slices.ContainsFunc(stacks, waitsOnSocket)
		switch {
		case leftBehind:
			r.Left = firstStacks(culprits)
		case r.Trouble == "":
			if r.HasDeadline() && !r.Ended {
				// The deadline is all that sets this series apart from a control run.
				s.noteEnd(r.After)
			}
			r.Trouble, r.Stack = trouble, firstStacks(culprits)
			r.TroubleAt = max(s.clock, r.LastAttemptEnd(), r.EndedAt)
		}
		s.abandon()
	})
}
