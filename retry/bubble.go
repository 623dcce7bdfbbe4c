package retry

import (
	"sync/atomic"
	"time"
	"unsafe"
)

const century = 100 * 365 * 24 * time.Hour

// bubbleSensor tells whether its caller is in a testing/synctest bubble. A timer
// belongs to the bubble that made it, or to the real clock, and works nowhere else.
//
// No public API tells, but a bubble has no monotonic clock. time.Now shows that, at
// the cost of reading two clocks: a sixth of a whole series. time.Since reads one.
type bubbleSensor struct {
	// skewed is a recent moment by the wall clock, and two centuries later by the
	// monotonic one. Its age is far below zero outside a bubble, and only there,
	// whatever time the bubble has been advanced to.
	skewed atomic.Pointer[time.Time]
}

func (s *bubbleSensor) inBubble() bool {
	if skewed := s.skewed.Load(); skewed != nil && time.Since(*skewed) < -century {
		return false
	}
	now := time.Now()
	if now == now.Round(0) { //nolint:staticcheck // Only == sees the monotonic reading.
		return true
	}
	skewed := now
	(*struct{ wall, monotonic int64 })(unsafe.Pointer(&skewed)).monotonic += int64(2 * century)
	s.skewed.Store(&skewed)
	return false
}
