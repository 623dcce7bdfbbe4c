package faults

import (
	"math"
	"math/rand/v2"
	"time"
)

// No loop here calls these, so each is checked by itself.

func ShiftsThenCaps(attempt int) time.Duration { // want `^sane-waits: the delay overflows when attempt is large`
	return min(100*time.Millisecond<<attempt, time.Minute)
}

type Exponential struct{ Base, Most time.Duration }

func (e Exponential) Delay(attempt uint) time.Duration { // want `^sane-waits: the delay overflows when attempt is large`
	delay := e.Base * time.Duration(math.Pow(2, float64(attempt)))
	if delay > e.Most {
		delay = e.Most
	}
	return delay/2 + rand.N(delay/2)
}

func DoublesInALoop(attempt int) time.Duration { // want `^sane-waits: the delay overflows when attempt is large`
	delay := time.Second
	for range attempt {
		delay *= 2
	}
	return min(delay, time.Minute)
}

func FallsToItsFloor(attempt int, least, most time.Duration) time.Duration { // want `^sane-waits: the delay overflows`
	return max(least, min(least<<attempt, most))
}

// These are correct, or rely on a limit elsewhere.

func CapsTheShift(attempt int) time.Duration { return min(time.Second<<min(attempt, 10), time.Minute) }

func TakesAnOverflowForTheCap(attempt int) time.Duration {
	if delay := time.Second << attempt; delay > 0 && delay < time.Minute {
		return delay
	}
	return time.Minute
}

func StopsDoublingAtTheCap(attempt int, most time.Duration) time.Duration {
	delay := time.Second
	for i := 0; i < attempt && delay < most; i++ {
		delay *= 2
	}
	return min(delay, most)
}

func HasNoCap(attempt int) time.Duration { return time.Second << attempt }

func limitedByItsCaller(attempt int) time.Duration { return min(time.Second<<attempt, time.Minute) }

func requeue(attempt int, after func(time.Duration)) {
	if attempt < 5 {
		after(limitedByItsCaller(attempt))
	}
}
