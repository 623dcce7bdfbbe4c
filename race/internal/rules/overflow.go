package rules

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// An overflow makes waits short again after they have grown. So do some schedules
// on purpose, and this file tells the two apart. It works on indexes: wait n is n-1.

const (
	// window is how many waits are looked at from the first short one. An overflowing
	// shift moves the base's bits through the sign, so some in it are still long.
	window = 16
	// climb is how many waits must each be the longest yet, for a backoff to have grown.
	climb = 4
)

// judgeZeros judges waits that are zero in every series, after one that never is.
func judgeZeros(first *record.Series, s schedule) Finding {
	longest := s.longest()
	zero := make([]bool, len(s))
	for i := range s {
		zero[i] = longest[i] == 0
	}
	waited := slices.IndexFunc(s, func(lengths []time.Duration) bool { return lengths[0] > 0 })
	zeroFollowsAWait := waited >= 0 && slices.Contains(zero[waited:], true)
	if !zeroFollowsAWait || repeatsFromStart(zero) {
		return Finding{Outcome: Pass}
	}
	at := waited + slices.Index(zero[waited:], true)
	if !zerosLookLikeOverflow(zero, at, longest) {
		return undecided(fmt.Sprintf("wait %d was zero in every series, by design or by overflow; "+
			"a least wait above zero would settle it", at+1))
	}
	return failed(upTo(first, at+1), len(s[at]), breach{what: fmt.Sprintf(
		"after a wait of %v, wait %d collapsed to zero, as did %d later ones",
		longest[at-1], at+1, count(zero[at+1:]))})
}

func zerosLookLikeOverflow(zero []bool, at int, longest []time.Duration) bool {
	const recent = 8
	if len(zero) >= longTail && count(zero[len(zero)-longTail:]) == longTail {
		return true // It has stopped waiting for good.
	}
	// A schedule with zeros in it by design has had some lately.
	if slices.Contains(zero[max(at-recent, 0):at], true) {
		return false
	}
	rest := zero[at:]
	if len(rest) > 1 && count(rest) == len(rest) {
		return true // It never waits again.
	}
	grewFirst := at >= recent || len(rest) > 1 && rises(longest[:at]) >= climb
	return grewFirst && keepsHappening(rest)
}

// repeatsFromStart reports whether the zeros follow one short pattern throughout,
// as when each round tries a primary and then its replicas at once.
func repeatsFromStart(zero []bool) bool {
	for period := 1; period <= min((len(zero)+1)/2, longTail); period++ {
		if slices.Equal(zero[period:], zero[:len(zero)-period]) {
			return true
		}
	}
	return false
}

// keepsHappening reports whether what first happened at the start goes on to happen
// to a quarter of the next waits. One alone counts only if it is the very last.
func keepsHappening(happened []bool) bool {
	next := happened[:min(window, len(happened))]
	often, againOrLast := 4*count(next) >= len(next), count(next) > 1 || len(next) == 1
	return often && againOrLast
}

func count(facts []bool) (n int) {
	for _, holds := range facts {
		if holds {
			n++
		}
	}
	return n
}

// fall is the first wait that is clearly shorter than an earlier one, and what follows.
type fall struct {
	at      int
	longest []time.Duration
	// low says of each wait from there on whether it is that short too.
	low []bool
}

// findFall takes a wait to be clearly shorter if, at its longest, it is well under what
// an earlier wait was three times in four. Jitter does that less than once in 10^11 pairs.
func findFall(s schedule) (f fall, found bool) {
	f.longest = s.longest()
	var peak time.Duration
	for i, lengths := range s {
		low := f.longest[i] < peak-peak/10
		if low && !found {
			f.at, found = i, true
		}
		if found {
			f.low = append(f.low, low)
		}
		peak = max(peak, lengths[len(lengths)/4])
	}
	return f, found
}

// judgeFall finds an overflow that a floor or jitter keeps from showing as zero.
func judgeFall(first *record.Series, s schedule) Finding {
	f, found := findFall(s)
	switch {
	case !found || !f.followsGrowth():
	case f.isOverflow():
		return failed(upTo(first, f.at+1), len(s[f.at]), breach{what: fmt.Sprintf(
			"the waits grew to %v, then wait %d fell to %v or less, as did %d later ones: the backoff overflows",
			slices.Max(f.longest[:f.at]), f.at+1, f.longest[f.at], count(f.low[1:]))})
	case f.followsClimb() && f.isWhere32BitsEnd():
		return undecided(fmt.Sprintf("the backoff starts over at wait %d, just where 32 bits would overflow; "+
			"if that is by design, leave this rule out with race.Except", f.at+1))
	}
	return Finding{Outcome: Pass}
}

// isOverflow takes one sign of an accident after a long climb. A low cap leaves a short
// climb, and then it takes the very place where 64 bits end, or two signs together.
func (f fall) isOverflow() bool {
	switch {
	case f.isWhereGrowthPasses(math.MaxInt64):
		return true
	case f.startsOver():
		return false
	case f.followsClimb():
		return f.staysLowLate() || f.flickers() || f.isWhere32BitsEnd()
	}
	return f.staysLowLate() && f.flickers()
}

// followsGrowth reports whether the waits had grown by half at least.
func (f fall) followsGrowth() bool {
	return slices.Max(f.longest[:f.at]) >= f.longest[0]+f.longest[0]/2
}

// followsClimb reports whether they had done so in several steps.
func (f fall) followsClimb() bool { return rises(f.longest[:f.at]) >= climb }

// startsOver reports whether the waits climb again from the fall, as a reset backoff does.
func (f fall) startsOver() bool {
	const steps = 3
	if len(f.low) < steps || count(f.low[:steps]) < steps {
		return false
	}
	next := f.longest[f.at:]
	risesTwice, byOverATenth := next[1] > next[0] && next[2] > next[1], next[2] > next[0]+next[0]/10
	return risesTwice && byOverATenth
}

// staysLowLate reports whether the waits fell too late for a table of them to have
// run out, and ended on a level floor.
func (f fall) staysLowLate() bool {
	const late, floorLength = 20, 8
	if f.at < late || len(f.low) < floorLength {
		return false
	}
	floor := f.longest[len(f.longest)-floorLength:]
	endsLow, level := count(f.low[len(f.low)-floorLength:]) == floorLength, slices.Max(floor) <= 2*slices.Min(floor)
	return endsLow && level
}

// flickers reports whether the waits go on to jump between short and long.
func (f fall) flickers() bool {
	jumps := 0
	for i := 1; i < min(window, len(f.low)); i++ {
		if f.low[i-1] && !f.low[i] {
			jumps++
		}
	}
	return jumps >= 2 && keepsHappening(f.low)
}

// isWhere32BitsEnd looks for an int32 that counts milliseconds, or multiplies the first wait.
func (f fall) isWhere32BitsEnd() bool {
	return f.isWhereGrowthPasses(math.MaxInt32*float64(time.Millisecond)) ||
		f.isWhereGrowthPasses(math.MaxInt32*float64(f.longest[0]))
}

// isWhereGrowthPasses reports whether the fall comes within one wait of where the
// backoff would pass so many nanoseconds, had it kept growing under its cap.
func (f fall) isWhereGrowthPasses(limit float64) bool {
	capped := slices.Max(f.longest[:f.at]) / 4 * 3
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
