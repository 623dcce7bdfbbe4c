package drive

import (
	"runtime/debug"
	"time"
	"unsafe"
)

// No public API tells when a bubble's next timer is due, and a tie in a wait with
// jitter has to be aimed at that very nanosecond. So this file reads the runtime's
// timer heap. It writes nothing, and proves the layout on a timer of its own each
// time. If a Go release moves a field, timersShow is false, and the rules that
// depend on it are undecided. A wrong answer could not fail a correct loop either:
// it would only cancel at another instant.

// publicTimer mirrors timeTimer in runtime/time.go, which a *time.Timer points to.
type publicTimer struct {
	_     unsafe.Pointer // C
	_     bool           // init
	timer runtimeTimer
}

// runtimeTimer mirrors the start of timer in runtime/time.go.
type runtimeTimer struct {
	_      uintptr // mu
	_      uint8   // astate
	state  uint8
	_      bool // isChan
	isFake bool
	_      [2]uint32 // blocked, rand
	when   int64
	_      int64      // period
	_      [4]uintptr // f, arg, seq
	heap   *timerHeap
}

// timerHeap mirrors the start of timers in runtime/time.go.
type timerHeap struct {
	_       uintptr // mu
	entries []struct {
		timer *runtimeTimer
		_     int64 // when, which may be out of date
	}
}

// timerZombie marks a timer that is stopped, or that no goroutine waits for.
const timerZombie = 1 << 2

// timersShow tries untilNextTimer in a new bubble, on a live timer and a stopped one.
func timersShow() bool {
	live := time.AfterFunc(time.Hour, func() {})
	defer live.Stop()
	time.AfterFunc(time.Minute, func() {}).Stop()
	wait, ok := untilNextTimer()
	return ok && wait == time.Hour
}

// untilNextTimer returns how long it is until a timer of the caller's bubble fires,
// or false if none will or it cannot be told. All the bubble's other goroutines
// must be blocked.
//
//go:norace
//go:nocheckptr
func untilNextTimer() (wait time.Duration, ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { ok = recover() == nil && ok }()

	marker := time.AfterFunc(time.Nanosecond, func() {})
	defer marker.Stop()
	now := time.Now().UnixNano()
	ours := &(*publicTimer)(unsafe.Pointer(marker)).timer
	if !ours.isFake || ours.when != now+1 {
		return 0, false
	}

	var next int64
	var foundOurs bool
	for _, entry := range ours.heap.entries {
		switch timer := entry.timer; {
		case timer == ours:
			foundOurs = true
		case timer.state&timerZombie != 0 || timer.when <= now:
		case next == 0 || timer.when < next:
			next = timer.when
		}
	}
	return time.Duration(next - now), foundOurs && next != 0
}
