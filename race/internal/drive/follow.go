package drive

import (
	"hash/maphash"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// Each step lists all the goroutines of the process, so following has its limits.
const (
	mostTimersInAWait = 16
	mostStacksListed  = 30_000
)

// follow moves a game on from one timer to the next, and looks at its goroutines
// each time that they have all blocked. It returns false if the game was aborted.
//
// That serves two ends. It shows which code runs each wait, so that a wait unlike
// the others gets probed. And when the subject stops virtual time, this goroutine
// is still awake to cancel it, which nothing outside the bubble may do.
func (b *bubble) follow(g *game) bool {
	for listed := 0; listed < mostStacksListed; {
		blocked, stacks, ok := b.settle(g)
		if !ok {
			return false
		}
		listed += stacks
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
// goroutines, and how many the whole process has.
func (b *bubble) settle(g *game) (blocked []goroutines.Stack, stacks int, ok bool) {
	for {
		runtime.Gosched()
		all := goroutines.All()
		stacks = len(all)
		busyHere := func(s goroutines.Stack) bool { return s.Bubble == b.id && isBusy(s) }
		othersBusy := slices.ContainsFunc(all[1:], busyHere)
		blocked = subjectsAmong(all, b.id)
		switch {
		case isClosed(g.abort):
			return nil, 0, false
		case othersBusy:
		case slices.ContainsFunc(blocked, stopsTime):
			<-b.realTick.C
		default:
			return blocked, stacks, true
		}
	}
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
