package drive

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Reaching wait n takes n attempts, so probing every wait of a long series would
// take seconds. These bound the choice.
const (
	firstWaitsInFull  = 16
	longerWaitsInFull = 4
	oddWaits          = 8
	everyWaitUpTo     = 100 // of a loop that has a limit
	everyWaitIfNoEnd  = 64
)

// choice is the waits of a loop that get probed, by how thoroughly.
type choice struct {
	// full get every experiment: the first waits, the last, and a few that are
	// longer than any before, since a slow phase may be other code.
	full []int
	// odd get each experiment once: waits that ran code that no earlier wait did.
	odd []int
	// rest get the same, for as long as the check is not short of real time.
	rest []int
}

func (c choice) all() []int {
	return slices.Sorted(slices.Values(slices.Concat(c.full, c.odd, c.rest)))
}

// chooseWaits picks the waits to probe from the first long series.
func chooseWaits(first *record.Series) (c choice) {
	restUpTo := everyWaitIfNoEnd
	if first.GaveUp() {
		restUpTo = everyWaitUpTo
	}
	var longest time.Duration
	for n := 1; n < len(first.Attempts) && first.Attempts[n].Start <= record.Year; n++ {
		isLast := n == len(first.Attempts)-1 && first.GaveUp()
		newPhase := first.Wait(n) > longest && len(c.full) < firstWaitsInFull+longerWaitsInFull
		newCode := len(c.odd) < oddWaits && runsNewCode(first, n)
		switch {
		case n <= firstWaitsInFull, n <= everyWaitUpTo && (newPhase || isLast):
			c.full = append(c.full, n)
		case newCode, isLast:
			c.odd = append(c.odd, n)
		case n <= restUpTo:
			c.rest = append(c.rest, n)
		}
		longest = max(longest, first.Wait(n))
	}
	return c
}

// runsNewCode reports whether wait n ran code that no earlier wait did.
func runsNewCode(s *record.Series, n int) bool {
	sameCode := func(a record.Attempt) bool { return a.WaitCode == s.Attempts[n-1].WaitCode }
	return !slices.ContainsFunc(s.Attempts[:n-1], sameCode)
}
