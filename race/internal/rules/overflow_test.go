package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// always is a loop with a limit, whose waits are the same in 32 series.
func always(parts ...[]time.Duration) evidence {
	waits := slices.Concat(parts...)
	return usually(waits, waits)
}

// usually is a loop whose first series has other waits than the 31 that follow.
func usually(first, others []time.Duration) evidence {
	return loop(play(record.Long).givesUpAfter(first...), play(record.Sample).givesUpAfter(others...).times(31))
}

// backoff is n waits that grow from 1 s by the factor, under a cap of a minute.
func backoff(factor float64, n int) (waits []time.Duration) {
	for wait := 1.0; len(waits) < n; wait *= factor {
		waits = append(waits, seconds(min(wait, 60))...)
	}
	return waits
}

// shifted is the classic fault: the cap comes after the shift has overflowed.
func shifted(floor time.Duration) (waits []time.Duration) {
	for n := range 60 {
		waits = append(waits, max(min(time.Second<<n, time.Minute), floor))
	}
	return waits
}

func TestWaitsOfZero(t *testing.T) {
	collapsed := fails("collapsed to zero")
	unclear := undecided("was zero in every series, by design or by overflow")

	checkRule(t, "sane-waits", []example{
		{"a shift overflows", always(shifted(0)),
			fails("after a wait of 1m0s, wait 35 collapsed to zero").counting(32, 32)},
		{"never waits again", always(seconds(1, 2, 0, 0)), fails("wait 3 collapsed to zero, as did 1 later ones")},
		{"stops waiting for good, after a first retry at once", always(seconds(0, 1), repeated(32, 0)), collapsed},
		{"zeros keep coming after a climb", always(seconds(1, 2, 3, 4, 0, 5, 0, 0, 5)), collapsed},
		{"control runs that go as far count as samples", loop(play(record.Long).givesUpAfter(seconds(1, 2, 0, 0)...),
			play(record.Control).givesUpAfter(seconds(1, 2, 0, 0)...).times(31)), collapsed},
		{"three series in four got as far as the zeros", loop(
			play(record.Long).givesUpAfter(seconds(1, 2, 0, 0)...).times(24),
			play(record.Sample).givesUpAfter(seconds(1, 2)...).times(8)), collapsed.counting(24, 24)},
		{"the last of many waits is zero", always(repeated(8, 1), seconds(0)), collapsed},

		{"jitter made one wait zero", usually(seconds(1, 0, 0), seconds(1, 1, 1)), passes},
		{"jitter makes every wait zero at times", usually(seconds(1, 0), seconds(0, 0)), passes},
		{"the first retry is at once", always(seconds(0, 2, 1)), passes},
		{"tries three replicas in each round", always(seconds(0, 0, 1, 0, 0, 2, 0, 0, 4)), passes},
		{"too few series got as far as the zeros", usually(seconds(1, 2, 0, 0), seconds(1, 2)), passes},

		{"had a zero lately", always(seconds(0, 1, 0, 0, 0, 0)), unclear},
		{"the last of a few waits is zero", always(seconds(1, 2, 3, 4, 0)), unclear},
		{"zeros come early, with no climb", always(seconds(1, 1, 1, 1, 0, 1, 0, 0, 1)), unclear},
		{"one zero", always(repeated(8, 1), seconds(0, 1, 1)), unclear},
		{"two zeros in many waits", always(repeated(8, 1), seconds(0, 1, 0), repeated(30, 1)), unclear},
	})
}

func TestWaitsThatFall(t *testing.T) {
	overflows := fails("the backoff overflows")
	climb := seconds(1, 2, 4, 8)
	floor := repeated(8, 1)
	twice := func(lengths ...float64) []time.Duration { return slices.Repeat(seconds(lengths...), 2) }

	checkRule(t, "sane-waits", []example{
		{"a floor hides the overflow of a shift", always(shifted(time.Second)),
			fails("the waits grew to 1m0s, then wait 35 fell to 1s or less").counting(32, 32)},

		// Doubling from 1 s passes 2^63 ns at wait 35, 2^31 ms at wait 23, and 2^31 s at wait 32.
		{"falls where 64 bits end", always(backoff(2, 34), seconds(1)), overflows},
		{"there, though it climbs again", always(backoff(2, 34), climb), overflows},
		{"there, though jitter blurs the doubling", always(backoff(1.8, 34), seconds(1)), overflows},
		{"there, growing by half", always(backoff(1.5, 57), seconds(1)), overflows},
		{"falls where 32 bits of milliseconds end", always(backoff(2, 22), seconds(1)), overflows},
		{"falls where a multiplier of 32 bits ends", always(backoff(2, 31), seconds(1)), overflows},
		{"starts over where 32 bits end", always(backoff(2, 22), climb), undecided("starts over at wait 23")},
		{"starts over there, for three waits", always(backoff(2, 22), climb[:3]), undecided("starts over at wait 23")},
		{"falls once anywhere else", always(backoff(2, 26), seconds(1)), passes},
		{"dips by less than a tenth", always(backoff(2, 34), seconds(55)), passes},
		{"dips by a tenth", always(backoff(2, 34), seconds(54)), passes},
		{"jitter made one series fall", usually(append(backoff(2, 34), time.Second), backoff(2, 35)), passes},
		{"jitter made one series peak",
			usually(slices.Concat(backoff(2, 33), seconds(600, 60)), backoff(2, 35)), passes},

		{"falls late, to a level floor", always(backoff(2, 26), floor), overflows},
		{"falls just late enough", always(backoff(2, 20), floor), overflows},
		{"falls late, to a floor with jitter", always(backoff(2, 26), twice(2, 1, 2, 1)), overflows},
		{"falls early, as a table of waits may", always(climb, floor), passes},
		{"falls late, for a few waits", always(backoff(2, 26), floor[1:]), passes},
		{"falls late, and recovers", always(backoff(2, 26), seconds(1), repeated(8, 60)), passes},
		{"falls late, to uneven waits", always(backoff(2, 26), twice(5, 1, 5, 1)), passes},
		{"falls late, after one step up", always(seconds(1), repeated(25, 60), floor), passes},
		{"falls late, after tiny steps up", always(seconds(50, 51, 52), repeated(23, 60), floor), passes},

		{"a low cap, and a fall where 64 bits end", always(seconds(1, 2), repeated(32, 4), seconds(1)), overflows},
		{"a cap at the second wait", always(seconds(1), repeated(33, 2), seconds(1)), overflows},
		{"a low cap, a flicker and a floor", always(seconds(1), repeated(25, 4), twice(1, 4), floor), overflows},
		{"a low cap, and only a flicker", always(seconds(1), repeated(25, 4), twice(1, 4)), passes},
		{"a low cap, and a fall where 32 bits end", always(seconds(1, 2), repeated(20, 4), seconds(1)), passes},

		{"flickers", always(climb, twice(1, 8)), overflows},
		{"flickers, having grown by half", always(seconds(4, 4.5, 5, 6), twice(1, 6)), overflows},
		{"flickers in a quarter of its waits", always(climb, twice(1, 1, 8), repeated(10, 8)), overflows},
		{"dips once", always(climb, seconds(1, 1, 8, 8)), passes},
		{"dips twice in many waits", always(climb, twice(1, 8), repeated(12, 8)), passes},
		{"resets its backoff, again and again", always(climb, climb, climb), passes},
		{"is back at the top too soon for a reset", always(climb, twice(1, 2, 8)), overflows},
		{"falls further, unlike a reset", always(climb, twice(2, 1, 4, 8)), overflows},
		{"rises and falls, unlike a reset", always(climb, twice(1, 4, 2, 8)), overflows},
		{"stays level at first, unlike a reset", always(climb, twice(1, 1, 2, 8)), overflows},
		{"levels off, unlike a reset", always(climb, twice(1, 2, 2, 8)), overflows},
		{"rises by a tenth, unlike a reset", always(climb, twice(1, 1.05, 1.1, 8)), overflows},
		{"barely rises, unlike a reset", always(climb, twice(1, 1.01, 1.02, 8)), overflows},
	})
}

func TestExampleOfAnOverflowEndsAtTheFault(t *testing.T) {
	given := always(shifted(0))
	got := ruleFor(t, record.Loop, rules.SaneWaits).Judge(&given.Evidence).Example
	if len(got.Attempts) != 36 || got.Returned {
		t.Errorf("got %d attempts, returned: %t; want it cut off after wait 35", len(got.Attempts), got.Returned)
	}
	if first := given.Series[0]; len(first.Attempts) != 61 || !first.Returned {
		t.Error("the judge changed the record")
	}
}
