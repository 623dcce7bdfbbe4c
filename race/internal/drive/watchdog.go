package drive

import (
	"runtime"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	ticksOfPatience = 20
	ticksOfAMoment  = 3
	mostStalls      = 3 // Each costs real time, and may leave a goroutine behind.

	// How many times the patience each of these may take.
	oneSeriesPatiences  = 5
	everyWaitPatiences  = 5
	moreSeriesPatiences = 18
	wholeCheckPatiences = 20

	// crowd is so many goroutines that listing them takes longer than a series does.
	crowd = 100
)

// watchdog bounds each game on the real clock. It counts ticks, not time, so a
// process that is starved or suspended does not take that for a hang. Nor are the
// ticks held against the subject in which other tests had the processor.
type watchdog struct {
	patience time.Duration
	ticker   *time.Ticker
	// ticks counts those in which the check had the process to itself.
	ticks      int
	stallTicks float64
	stallsLeft int
	// allowance multiplies the time that an attempt, a series and the whole check may take.
	allowance int
}

func newWatchdog(patience time.Duration) *watchdog {
	return &watchdog{
		patience: patience, ticker: time.NewTicker(max(patience/ticksOfPatience, 1)),
		stallTicks: ticksOfPatience, stallsLeft: mostStalls, allowance: 1,
	}
}

// spent reports whether the check has taken more than so many times the patience.
func (w *watchdog) spent(patiences int) bool { return w.ticks > w.allowance*patiences*ticksOfPatience }

// countTick returns the share of the tick that the bubble could have had.
func (w *watchdog) countTick(bubble string) (share float64) {
	others := slices.DeleteFunc(goroutines.All()[1:], func(g goroutines.Stack) bool { return g.Bubble == bubble })
	rivals := 0
	for _, g := range others {
		if g.Busy() {
			rivals++
		}
	}
	if rivals == 0 && len(others) < crowd {
		w.ticks++
	}
	return min(1, float64(runtime.GOMAXPROCS(0))/float64(1+rivals))
}

// watch plays the game in the bubble. It returns when that is over, or has made no
// progress for too long, and says whether the bubble is fit for more.
func (w *watchdog) watch(b *bubble, g *game, excuse func(*record.Series, record.Trouble) bool) (reusable bool) {
	over := make(chan bool, 1)
	b.jobs <- func() { over <- b.play(g) }

	for began, idle, attemptsBefore := w.ticks, 0.0, 0; idle < w.stallTicks*float64(w.allowance); {
		select {
		case reusable = <-over:
			return reusable
		case <-w.ticker.C:
		}
		idle += w.countTick(b.id)
		attempts := 0
		for _, s := range g.batch {
			s.locked(func(r *record.Series) {
				attempts += len(r.Attempts)
				r.Hurried = w.ticks-began > w.allowance*oneSeriesPatiences*ticksOfPatience
			})
		}
		if attempts != attemptsBefore {
			idle, attemptsBefore = 0, attempts
		}
	}

	stacks := subjectGoroutines(b.id)
	trouble := troubleOf(stacks)
	if excuse(g.batch[0].snapshot(), trouble) {
		trouble = record.TimeStopped
	}
	for _, s := range g.batch {
		s.abandonStalled(trouble, stacks)
	}
	close(g.abort)
	// The subject has had the benefit of the doubt.
	w.stallTicks, w.stallsLeft = ticksOfAMoment, w.stallsLeft-1
	stalledBubbles[b.id] = true
	return false
}

// poll waits until the condition holds, for at most so many ticks.
func (w *watchdog) poll(ticks float64, condition func() bool) {
	runtime.Gosched()
	for pause := 50 * time.Microsecond; ticks > 0 && !condition(); pause = min(2*pause, 5*time.Millisecond) {
		select {
		case <-w.ticker.C:
			ticks -= w.countTick("none")
		case <-time.After(pause):
		}
	}
}

// troubleOf tells from the subject's goroutines why a game has stalled.
func troubleOf(stacks []goroutines.Stack) record.Trouble {
	couldMoveOn := func(g goroutines.Stack) bool { return !waitsForLock(g) }
	switch {
	case slices.ContainsFunc(stacks, goroutines.Stack.Busy), !slices.ContainsFunc(stacks, stopsTime):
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
