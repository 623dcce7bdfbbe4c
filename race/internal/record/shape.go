package record

import (
	"slices"
	"time"
)

// Year bounds the waits that experiments sit through, so that the virtual clock lasts.
const Year = 365 * 24 * time.Hour

// Shape is what control runs show of a subject.
type Shape struct {
	// Reach is the last attempt that experiments go to.
	Reach int
	// Waits are those that are probed, in order.
	Waits []Wait
	// FirstAttempt is when the first attempt starts, at the latest.
	FirstAttempt time.Duration
	// Fewest and Most attempts in a control run, counted up to Reach+1.
	Fewest, Most int
}

// Wait is what control runs show of wait N.
type Wait struct {
	N                 int
	Shortest, Longest time.Duration
	// Begins is when it begins, at the latest.
	Begins time.Duration
	// Punctual says that it began and ended at the same times in every run.
	Punctual bool
}

// Steady reports whether the wait was never seen to vary.
func (w Wait) Steady() bool { return w.Shortest == w.Longest }

// ShapeOf sums up the control runs, for the waits that are probed.
func ShapeOf(probed []int, controls List) Shape {
	shape := Shape{Reach: 1}
	for _, n := range probed {
		shape.Reach = max(shape.Reach, n+1)
		shape.Waits = append(shape.Waits, WaitOf(n, controls))
	}
	shape.Fewest = shape.Reach + 1
	for _, s := range controls {
		if s.Trouble == "" {
			attempts := min(len(s.Attempts), shape.Reach+1)
			shape.Fewest, shape.Most = min(shape.Fewest, attempts), max(shape.Most, attempts)
		}
		if len(s.Attempts) > 0 {
			shape.FirstAttempt = max(shape.FirstAttempt, s.Attempts[0].Start)
		}
	}
	return shape
}

// WaitOf sums up wait n over the series that got past it.
func WaitOf(n int, series List) Wait {
	var lengths, begins []time.Duration
	for _, s := range series {
		if len(s.Attempts) > n {
			lengths, begins = append(lengths, min(s.Wait(n), Year)), append(begins, s.Attempts[n-1].End)
		}
	}
	if len(lengths) == 0 {
		return Wait{N: n}
	}
	w := Wait{N: n, Shortest: slices.Min(lengths), Longest: slices.Max(lengths), Begins: slices.Max(begins)}
	w.Punctual = w.Steady() && slices.Min(begins) == w.Begins
	return w
}

// LongestWait returns the longest of the probed waits.
func (s Shape) LongestWait() (longest time.Duration) {
	for _, w := range s.Waits {
		longest = max(longest, w.Longest)
	}
	return longest
}

// LimitVaries reports whether control runs gave up after different numbers of attempts.
func (s Shape) LimitVaries() bool { return s.Fewest < s.Most }

// WouldRetry reports whether the subject surely has another attempt after n failures.
func (s Shape) WouldRetry(n int) bool {
	if s.LimitVaries() {
		return n < (s.Fewest+1)/2 // The limit may be lower than any that was seen.
	}
	return n < min(s.Fewest, s.Most)
}
