package race

import (
	"slices"
	"time"
)

const (
	// longSeries is past the 1,024 doublings that overflow even a float64.
	longSeries       = 1100
	firstWaitsProbed = 16
	laterWaitsProbed = 4
	lastWaitProbed   = 100
)

// shape is what control runs show of a loop.
type shape struct {
	reach        int // the last attempt that experiments go to
	waits        []wait
	firstAttempt time.Duration
	fewest, most int // attempts in a control run
}

// wait is what control runs show of one wait.
type wait struct {
	n                 int
	begins            time.Duration // at the latest
	shortest, longest time.Duration
}

func (w wait) steady() bool { return w.shortest == w.longest }

// waitsToProbe picks from the long series its first waits, its last, and a few
// that are longer than any before, since a slow phase may be other code.
func waitsToProbe(r *record) (probed []int) {
	waits := r.waits()
	var longest time.Duration
	for i, length := range waits[:min(len(waits), lastWaitProbed)] {
		if r.attempts[i+1].start > year {
			break
		}
		newPhase := length > longest && len(probed) < firstWaitsProbed+laterWaitsProbed
		if i < firstWaitsProbed || newPhase || i == len(waits)-1 && r.exhausted() {
			probed = append(probed, i+1)
		}
		longest = max(longest, length)
	}
	return probed
}

func shapeOf(probed []int, controls []*record) shape {
	reach := slices.Max(append(probed[:len(probed):len(probed)], 0)) + 1
	s := shape{reach: reach, fewest: reach + 1}
	for _, r := range controls {
		if r.trouble == "" {
			attempts := min(len(r.attempts), reach+1)
			s.fewest, s.most = min(s.fewest, attempts), max(s.most, attempts)
		}
		if len(r.attempts) > 0 {
			s.firstAttempt = max(s.firstAttempt, r.attempts[0].start)
		}
	}
	for _, n := range probed {
		w := wait{n: n, shortest: year}
		for _, r := range controls {
			if len(r.attempts) > n {
				begins := r.attempts[n-1].end
				length := min(r.attempts[n].start-begins, year)
				w = wait{n, max(w.begins, begins), min(w.shortest, length), max(w.longest, length)}
			}
		}
		s.waits = append(s.waits, w)
	}
	return s
}

// attempts lists the attempts that are probed.
func (s shape) attempts() []int {
	attempts := []int{1}
	for _, w := range s.waits {
		attempts = append(attempts, w.n, w.n+1)
	}
	return slices.Compact(attempts)
}

func (s shape) longestWait() (longest time.Duration) {
	for _, w := range s.waits {
		longest = max(longest, w.longest)
	}
	return longest
}

// wouldRetry reports whether the loop surely has another attempt after n failures.
func (s shape) wouldRetry(n int) bool {
	if s.fewest < s.most {
		return n < (s.fewest+1)/2 // A limit that varies may be lower than any seen.
	}
	return n < min(s.fewest, s.most)
}
