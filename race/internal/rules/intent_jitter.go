package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Calls of a herd start nanoseconds apart, each on a clock that begins at the same time
// of day. So a source seeded with the time in nanoseconds gives them different waits, as it
// would in production, and one seeded with whole seconds or a constant does not.

// herdSizes are tried in turn. The largest has one length of two by chance once in 10^9 times.
var herdSizes = []int{3, 32}

func jitterAsIntended(v view) Finding {
	// A first retry that is made at once is a choice. The first real wait is to spread the calls.
	controls := v.series.Under(v.usual().Failure)
	n := 1
	for n < len(v.usual().Attempts)-1 && n < record.SharingRound && record.WaitOf(n, controls).Longest == 0 {
		n++
	}
	if !v.usual().Retried() || v.usual().Attempts[0].Hinted {
		return notReached // It chose no wait by itself.
	}
	var herd record.List
	for _, size := range herdSizes {
		var plans []record.Plan
		for i := range size {
			plans = append(plans, record.Plan{
				Experiment: record.Herd, SucceedAt: n + 1, StartDelay: time.Duration(i), Failure: v.usual().Failure,
			})
		}
		if wants := v.missing(1, plans...); len(wants) > 0 {
			return wanting(wants, notYetRun)
		}
		herd = v.series.Where(func(s *record.Series) bool { return slices.Contains(plans, s.Plan) && len(s.Attempts) > n })
		// A smaller spread comes of a missing unit, as in rand.N(1000), and parts no herd.
		if w := record.WaitOf(n, herd); w.Longest > w.Shortest && w.Longest-w.Shortest >= min(time.Millisecond, w.Longest/100) {
			return Finding{Outcome: Pass, Trials: len(herd)}
		}
		if len(herd) < size {
			return notReached
		}
	}
	w := record.WaitOf(n, herd)
	return failed(herd[0], len(herd), breach{what: fmt.Sprintf(
		"jitter is meant, and %d calls that failed together all came back after %v, give or take %v",
		len(herd), w.Shortest, w.Longest-w.Shortest)})
}
