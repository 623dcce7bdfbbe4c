package drive

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// A timer, channel or goroutine that is made in a bubble is fatal to use outside it.
// A subject that makes one on first use and keeps it would so end the process, in a
// later test. The rehearsal lets it make them on the real clock, before any bubble:
// one call succeeds at once, and one fails and is cancelled in its first wait.

// rehearsal is what those calls left behind.
type rehearsal struct {
	// cameBack says that both returned, by themselves or once cancelled.
	cameBack bool
	// sleepers are their goroutines that are in a time.Sleep, which no cancel ends.
	sleepers []goroutines.Stack
	ended    time.Time
	// payload is the most bytes that an attempt of theirs carried.
	payload int
}

func (l *lab) rehearse() (r rehearsal) {
	family := goroutines.BeginFamily()
	defer family.End()
	allBlocked := func() bool { return !slices.ContainsFunc(family.Related(), mayMoveOn) }

	r.cameBack = true
	for _, succeedAt := range []int{1, 2} {
		s := l.newSeries(record.Plan{Experiment: record.Control, SucceedAt: succeedAt})
		s.launch(l.subject)
		// It may wait for long before any attempt, so a first one gets only a moment.
		l.watchdog.poll(ticksOfAMoment, func() bool { return !s.running() || s.attempts() >= 1 })
		l.watchdog.poll(ticksOfAMoment, func() bool { return !s.running() || succeedAt > 1 })
		l.watchdog.poll(ticksOfPatience, func() bool { return !s.running() || allBlocked() })
		s.release()
		sleepsLong := func(g goroutines.Stack) bool { return sleepOf(g) > l.watchdog.patience }
		l.watchdog.poll(ticksOfPatience+ticksOfAMoment, func() bool {
			return !s.running() || slices.ContainsFunc(family.Related(), sleepsLong)
		})
		r.cameBack = r.cameBack && !s.running()
		s.locked(func(*record.Series) { r.payload = max(r.payload, s.payload) })
	}
	l.watchdog.poll(ticksOfAMoment, allBlocked)
	r.sleepers = slices.DeleteFunc(family.Related(), func(g goroutines.Stack) bool { return sleepOf(g) == 0 })
	r.ended = time.Now()
	return r
}

func mayMoveOn(g goroutines.Stack) bool { return g.Busy() || g.State == "syscall" || waitsForLock(g) }

var sleepFrame = regexp.MustCompile(`\ntime\.Sleep\((0x[0-9a-f]+)`)

// sleepOf returns the length of the time.Sleep that the goroutine is in, or 0.
func sleepOf(g goroutines.Stack) time.Duration {
	frame := sleepFrame.FindStringSubmatch(g.Text)
	if frame == nil {
		return 0
	}
	length, _ := strconv.ParseInt(frame[1], 0, 64) // The pattern takes only a number.
	return time.Duration(length)
}

// awaitSleepers waits for those that wake within a minute, so that a later look for
// leaks does not find them.
func (r rehearsal) awaitSleepers() {
	for _, g := range r.sleepers {
		isThere := func(other goroutines.Stack) bool { return other.ID == g.ID }
		due := r.ended.Add(sleepOf(g) + time.Second)
		for sleepOf(g) <= time.Minute && time.Now().Before(due) && slices.ContainsFunc(goroutines.All(), isThere) {
			time.Sleep(10 * time.Millisecond)
		}
	}
}
