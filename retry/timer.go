package retry

import (
	"sync"
	"sync/atomic"
	"time"
)

// NewTimer starts a real timer that fires after d. It keeps no state, and
// allocates for each wait; [TimerPool] does not.
func NewTimer(d time.Duration) RetryTimer {
	t := time.NewTimer(d)
	return RetryTimer{C: t.C, Stop: func() { t.Stop() }}
}

// TimerPool reuses real timers, so that a wait allocates nothing once the pool
// is warm. The zero value is ready, and concurrent series may share it. It must
// not be copied after first use.
//
// Stop hands the timer back. A second Stop does nothing while the timer is still
// in the pool, but once another wait has taken it, that wait is the one stopped.
// Do not touch a [RetryTimer] after Stop.
//
// In a [testing/synctest] bubble the pool reuses nothing, so a package-level pool
// works in and out of bubbles.
type TimerPool struct {
	idle   sync.Pool
	sensor bubbleSensor
}

// NewTimer starts a timer that fires after d. It never delivers the tick of an
// earlier wait.
func (p *TimerPool) NewTimer(d time.Duration) RetryTimer {
	if p.sensor.inBubble() {
		return NewTimer(d)
	}
	t, ok := p.idle.Get().(*pooledTimer)
	if ok {
		t.timer.Reset(d)
	} else {
		t = p.grow(d)
	}
	t.lent.Store(true)
	return t.handle
}

type pooledTimer struct {
	timer  *time.Timer
	handle RetryTimer  // made once, because its Stop closure is an allocation
	lent   atomic.Bool // atomic, because a second Stop can meet the next NewTimer
}

func (p *TimerPool) grow(d time.Duration) *pooledTimer {
	timer := time.NewTimer(d)
	// Under GODEBUG=asynctimerchan=1 the channel is buffered and a fired timer's
	// tick can still arrive, so such a timer is not reused.
	neverTicksLate := cap(timer.C) == 0
	t := &pooledTimer{timer: timer}
	t.handle = RetryTimer{C: timer.C, Stop: func() {
		if !t.lent.Swap(false) {
			return
		}
		if timer.Stop() || neverTicksLate {
			p.idle.Put(t)
		}
	}}
	return t
}
