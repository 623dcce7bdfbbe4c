package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// An overflowing backoff goes negative, so its wait is zero, or whatever floor and
// jitter the loop adds: no longer than its first wait was. But waits also fall on
// purpose, as in "back off to a minute, then poll a standby every second". So a fall
// alone proves nothing. It takes a mark that only broken arithmetic leaves:
//
//	1 2 4 … 60 60 1 1 1 1      it falls just where doubling passes 2^63 ns
//	1 2 4 … 60 1 1 60 1 60 1   it flickers with no pattern, as bits pass through the sign
//	1 2 4 8 15 0 15 0 15 0     having grown, it keeps jumping between zero and its cap
//	1 2 4 8 0 0 13 0 7 0       each series does the like, at other places
//
// This file works on indexes: wait n is at n-1.

func noOverflow(v view) Finding {
	first := v.first()
	if !first.Retried() {
		return notReached
	}
	f := judgeSchedule(first, v.series.Of(record.Long, record.Control, record.Sample))
	switch {
	case f.Outcome == Fail:
	case first.MerelyLong():
		return undecided(fmt.Sprintf("wait %d grew too long to sit through in virtual time, "+
			"before any overflow could show; cap the waits to settle it", len(first.Attempts)))
	case first.Hurried:
		return undecided(tooSlow)
	}
	return f
}

func judgeSchedule(first *record.Series, series record.List) Finding {
	waits := waitsBeforeSuccess(first)
	if slices.IsSorted(waits) {
		return Finding{Outcome: Pass, Trials: 1} // Waits that never shrink have not overflowed.
	}
	if wants := missingSamples(waits, series); len(wants) > 0 {
		return wanting(wants, "a wait was shorter than the one before, by jitter or by overflow")
	}
	s := scheduleOf(series)
	findings := []Finding{{Outcome: Pass, Trials: scheduleRuns}}
	for _, floor := range []time.Duration{0, s.firstWait() + s.firstWait()/10} {
		if f, found := findFall(s, floor); found {
			findings = append(findings, f.judge(first))
		}
	}
	return gravest(findings)
}

// fall is where waits that had risen clear of a floor come back to it.
type fall struct {
	at    int
	floor time.Duration
	// longest is each wait at its longest, and share is how often it was at the floor.
	longest []time.Duration
	share   []float64
}

// findFall wants three waits in a row that no series had at the floor, and later one
// that half of them had. Steady jitter does both less than once in 10^9 checks.
func findFall(s schedule, floor time.Duration) (f fall, found bool) {
	const clearWaits = 3
	f.floor = floor
	inARow, risen := 0, false
	for i, lengths := range s {
		atFloor, _ := slices.BinarySearch(lengths, floor+1)
		share := float64(atFloor) / float64(len(lengths))
		f.longest, f.share = append(f.longest, slices.Max(lengths)), append(f.share, share)
		if inARow++; share > 0 {
			inARow = 0
		}
		risen = risen || inARow >= clearWaits
		if risen && !found && isLow(share) {
			f.at, found = i, true
		}
	}
	return f, found
}

func isLow(share float64) bool { return share >= 0.5 }

func (f fall) judge(first *record.Series) Finding {
	what := fmt.Sprintf("the waits grew to %v, then wait %d fell to %v or less", f.peak(), f.at+1, f.floor)
	overflows := func(mark string) Finding {
		return failed(upTo(first, f.at+1), scheduleRuns, breach{what: what + ", " + mark + ": the backoff overflows"})
	}
	const orByDesign = "; if that is by design, leave this part out"
	firstWait := float64(cmp.Or(f.longest...))
	where64BitsEnd := f.isWhereGrowthPasses(math.MaxInt64) || f.isWhereGrowthPasses(math.MaxInt64*firstWait)
	switch {
	case f.peak() < 2*time.Duration(firstWait)*9/10:
		return Finding{Outcome: Pass} // What never grew cannot have overflowed.
	case where64BitsEnd && f.climbsAgain():
		return undecided(what + ", and started over, just where 64 bits end" + orByDesign)
	case where64BitsEnd:
		return overflows("just where 64 bits end")
	case f.isChaotic():
		return overflows("as did many later ones, at other places in each series")
	case f.repeats(0):
		return Finding{Outcome: Pass} // Rounds of replicas, or a backoff that starts over.
	case f.floor == 0 && f.keepsJumping():
		return overflows("and they keep jumping between zero and their longest")
	case f.flickers():
		return overflows("and they flicker between that and their longest")
	case f.staysLow() && f.isWhereGrowthPasses(math.MaxInt32*firstWait):
		return undecided(what + " for good, just where a multiplier of 32 bits ends" + orByDesign)
	case f.staysLow() && f.floor == 0 && len(f.share)-f.at >= window:
		return undecided(what + " for good" + orByDesign)
	}
	return Finding{Outcome: Pass}
}

// window is how many waits are looked at from the fall. An overflowing shift moves the
// base's bits through the sign in about so many.
const window = 16

func (f fall) peak() time.Duration { return slices.Max(f.longest[:f.at]) }

func (f fall) staysLow() bool { return countOf(f.share[f.at:], isLow) == len(f.share)-f.at }

// climbsAgain reports whether the waits rise step by step from the fall, as a reset backoff does.
func (f fall) climbsAgain() bool {
	next := f.longest[f.at:]
	return len(next) >= 3 && !isLow(f.share[f.at+2]) && next[1] > next[0] && next[2] > next[1] && next[1] < f.peak()*3/4
}

// jumps counts, among so many waits from the fall, those that go from the floor straight back to the top.
func (f fall) jumps(waits int) (jumps int) {
	for i := f.at + 1; i < min(f.at+waits, len(f.share)); i++ {
		if isLow(f.share[i-1]) && !isLow(f.share[i]) && f.longest[i] >= f.peak()/4*3 {
			jumps++
		}
	}
	return jumps
}

// keepsJumping is false of a failover now and then, and of a short burst at the end.
func (f fall) keepsJumping() bool { return f.jumps(2*window) >= window/2 }

// flickers reports whether the waits jump to and fro in no pattern, later than a
// table of waits would reach.
func (f fall) flickers() bool {
	next := f.share[f.at:min(f.at+window, len(f.share))]
	often := 4*countOf(next, isLow) >= len(next)
	endsLow := isLow(f.share[len(f.share)-1]) && len(next) == window
	return f.at >= window && often && !f.repeats(f.at) && (f.jumps(window) >= 2 || f.jumps(window) == 1 && endsLow)
}

// isChaotic reports whether most later waits are at the floor in some series and near
// the top in others. Even jitter cannot do that over so wide a range.
func (f fall) isChaotic() bool {
	const wideRange, fewestWaits = 16, 6
	later := f.share[f.at:]
	mixed := countOf(later, func(share float64) bool { return share >= 0.25 && share <= 0.85 })
	reachesTop := slices.Max(f.longest[f.at:]) >= f.peak()/2
	return len(later) >= fewestWaits && 3*mixed >= 2*len(later) && reachesTop && f.peak()/wideRange >= f.floor
}

// repeats reports whether the low waits follow one pattern, from that index on.
func (f fall) repeats(from int) bool {
	share := f.share[from:]
	alike := func(a, b float64) bool { return isLow(a) == isLow(b) }
	for period := 1; period <= (len(share)+1)/2; period++ {
		if slices.EqualFunc(share[period:], share[:len(share)-period], alike) {
			return true
		}
	}
	return false
}

// isWhereGrowthPasses reports whether the fall comes within one wait of where the
// backoff would pass so many nanoseconds, had it kept growing under its cap.
func (f fall) isWhereGrowthPasses(limit float64) bool {
	capped := f.peak() / 4 * 3
	last := slices.IndexFunc(f.longest, func(w time.Duration) bool { return w >= capped }) - 1
	from := max(last-3, 0)
	if last < 0 || f.longest[from] == 0 {
		return false
	}
	growth := 2.0 // If the second wait is capped already, doubling is the best guess.
	if last > from {
		growth = math.Pow(float64(f.longest[last])/float64(f.longest[from]), 1/float64(last-from))
	}
	if doubles := math.Abs(growth-2) < 0.25; doubles {
		growth = 2 // Jitter blurs the figure, and an error grows with each step.
	}
	passesAt := float64(last) + math.Ceil(math.Log(limit/float64(f.longest[last]))/math.Log(growth))
	return math.Abs(passesAt-float64(f.at)) <= 1
}

func countOf(shares []float64, test func(float64) bool) (n int) {
	for _, share := range shares {
		if test(share) {
			n++
		}
	}
	return n
}
