package faults

import (
	"iter"
	"time"
)

// These loops are correct: the wait after the last attempt is zero.

func leavesLastDelayUnset(tries int) error {
	for i := range tries {
		if try() == nil {
			return nil
		}
		var delay time.Duration
		if i < tries-1 {
			delay = time.Second
		}
		time.Sleep(delay)
	}
	return errBusy
}

func delayUnlessLast(i, tries int) (delay time.Duration) {
	if i+1 < tries {
		delay = time.Second
	}
	return delay
}

func delayKnowsTheLimit(tries int) error {
	for i := range tries {
		if try() == nil {
			return nil
		}
		time.Sleep(delayUnlessLast(i, tries))
	}
	return errBusy
}

func threeDelays() iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for i := range 3 {
			delay := time.Second
			if i == 2 {
				delay = 0
			}
			if !yield(delay) {
				return
			}
		}
	}
}

func iteratorEndsInZero() error {
	for delay := range threeDelays() {
		if try() == nil {
			return nil
		}
		time.Sleep(delay)
	}
	return errBusy
}

func arrayIsNotFull() error {
	for _, delay := range [3]time.Duration{time.Second, time.Minute} {
		if try() == nil {
			return nil
		}
		time.Sleep(delay)
	}
	return errBusy
}

func sliceIsNotFull() error {
	delays := make([]time.Duration, 2)
	delays[0] = time.Second
	for _, delay := range delays {
		if try() == nil {
			return nil
		}
		time.Sleep(delay)
	}
	return errBusy
}

func mapHasNoLastDelay(delays map[int]time.Duration) error {
	for i := range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(delays[i])
	}
	return errBusy
}
