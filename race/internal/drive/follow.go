package drive

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// mostTimersInAWait ends the following of a heartbeat, since each step lists all goroutines.
const mostTimersInAWait = 16

// follow moves a game on from one timer to the next, and looks at its goroutines
// each time that they have all blocked. It returns false if the game was aborted.
//
// That serves two ends. It shows which code runs each wait, so that a wait unlike
// the others gets probed. And when the subject stops virtual time, this goroutine
// is still awake to cancel it, which nothing outside the bubble may do.
func (b *bubble) follow(g *game) bool {
	for {
		blocked, ok := b.settle(g)
		if !ok {
			return false
		}
		if !slices.ContainsFunc(g.batch, (*series).running) {
			break
		}
		if len(g.batch) == 1 && g.batch[0].noteTimer(blocked) > mostTimersInAWait {
			break
		}
		wait, ok := untilNextTimer()
		if !ok || wait > bubbleLife-time.Since(b.opened) {
			break
		}
		time.Sleep(wait)
	}
	return true
}

// settle is synctest.Wait that the watchdog can interrupt. It returns the subject's
// goroutines.
func (b *bubble) settle(g *game) (blocked []goroutines.Stack, ok bool) {
	for {
		yield()
		all := goroutines.All()
		busyHere := func(s goroutines.Stack) bool { return s.Bubble == b.id && s.Busy() }
		othersBusy := slices.ContainsFunc(all[1:], busyHere)
		blocked = subjectsAmong(all, b.id)
		switch {
		case isClosed(g.abort):
			return nil, false
		case othersBusy:
		case slices.ContainsFunc(blocked, stopsTime):
			<-b.realTick.C
		default:
			return blocked, true
		}
	}
}

// yield lets the goroutines run that are queued on this processor. runtime.Gosched
// would also give every busy goroutine of other tests its 10 ms.
func yield() {
	queued := make(chan struct{})
	go close(queued)
	go func() {}() // The newest goroutine runs next, and sends the one before to the back.
	<-queued
}

// noteTimer records that the series is blocked at these places until another timer
// fires. It returns how many timers the wait has taken.
func (s *series) noteTimer(blocked []goroutines.Stack) (timers int) {
	s.locked(func(r *record.Series) {
		if len(r.Attempts) == 0 {
			s.timersBeforeFirst++
			timers = s.timersBeforeFirst
			return
		}
		last := &r.Attempts[len(r.Attempts)-1]
		for _, g := range blocked {
			last.WaitCode += placeOf(g)
			if frame := topFrame.FindStringSubmatch(g.Text); frame != nil && g.State == "select" {
				last.WaitModule = cmp.Or(s.dependencyOf(frame[1], frame[2]), last.WaitModule)
			}
		}
		last.WaitTimers++
		timers = last.WaitTimers
	})
	return timers
}

var hashSeed = maphash.MakeSeed()

// placeOf hashes the files and lines of a stack, leaving out IDs and arguments.
func placeOf(g goroutines.Stack) (place uint64) {
	for line := range strings.Lines(g.Text) {
		if strings.HasPrefix(line, "\t") {
			file, _, _ := strings.Cut(line, " +0x")
			place += maphash.String(hashSeed, strings.TrimSpace(file))
		}
	}
	return place
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
