package rules_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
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

func again(times int, lengths ...float64) []time.Duration {
	return slices.Repeat(seconds(lengths...), times)
}

// atRandom is 32 series that begin alike, and go on with 40 waits drawn from the lengths.
func atRandom(start []time.Duration, lengths ...float64) evidence {
	rng := rand.New(rand.NewPCG(1, 2))
	var stories []story
	for range 32 {
		waits := slices.Clone(start)
		for range 40 {
			waits = append(waits, seconds(lengths[rng.IntN(len(lengths))])...)
		}
		stories = append(stories, play(record.Long).givesUpAfter(waits...))
	}
	return loop(stories...)
}

// Doubling from 1 s passes 2^63 ns at wait 35, 2^31 s at wait 32, and 2^63 s at wait 64.
func TestOverflows(t *testing.T) {
	where64BitsEnd, byDesign := fails("just where 64 bits end"), "if that is by design"
	checkRule(t, "sane-waits/no-overflow", []example{
		{"a shift", always(shifted(0)), fails("the waits grew to 1m0s, then wait 35 fell to 0s").counting(32, 32)},
		{"a shift behind a floor", always(shifted(time.Second)), where64BitsEnd},
		{"in the last wait only", always(backoff(2, 34), seconds(1)), where64BitsEnd},
		{"jitter blurs the doubling", always(backoff(1.8, 34), seconds(1)), where64BitsEnd},
		{"growing by half", always(backoff(1.5, 57), seconds(1)), where64BitsEnd},
		{"in the multiplier", always(backoff(2, 63), seconds(1)), where64BitsEnd},
		{"under a low cap", always(seconds(1, 2), repeated(32, 4), seconds(1)), where64BitsEnd},
		{"after a first retry at once", always(seconds(0), backoff(2, 34), seconds(1)), where64BitsEnd},
		{"three series in four got that far", loop(play(record.Long).givesUpAfter(shifted(0)...).times(24),
			play(record.Sample).givesUpAfter(usualWaits...).times(8)), where64BitsEnd},
		{"a product at the cap", always(backoff(2, 5), again(20, 0, 16)), fails("keep jumping")},
		{"32 bits behind a floor", always(backoff(2, 23), seconds(1, 1, 60), repeated(20, 1)), fails("flicker")},
		{"the same, with a limit", always(backoff(2, 23), seconds(1, 60, 1, 1, 1, 60)), fails("flicker")},
		{"jittered growth", atRandom(backoff(2, 6), 0, 0, 9, 30), fails("at other places in each series")},
		{"jittered growth behind a floor", atRandom(backoff(2, 6), 1, 1, 9, 30), fails("at other places")},

		{"starts over where 64 bits end", always(backoff(2, 34), backoff(2, 9)), undecided(byDesign)},
		{"falls for good where 32 bits end", always(backoff(2, 31), repeated(9, 1)), undecided(byDesign)},
		{"stops waiting anywhere else", always(backoff(2, 7), repeated(16, 0)), undecided(byDesign)},
	})
}

func TestSchedulesThatCanBeMeant(t *testing.T) {
	checkRule(t, "sane-waits/no-overflow", []example{
		{"polls after backing off", always(backoff(2, 24), repeated(60, 5)), passes},
		{"polls at its first wait", always(backoff(2, 24), repeated(60, 1)), passes},
		{"polls above its first wait, where 64 bits end", always(backoff(2, 34), repeated(9, 5)), passes},
		{"polls with jitter", atRandom(backoff(2, 24), 0.2, 1, 2, 3), passes},
		{"turns to full jitter under a low cap", atRandom(seconds(1, 2, 3, 3, 3), 0.5, 1, 2, 3), passes},
		{"never grew", always(repeated(33, 60), seconds(0)), passes},
		{"ends with a burst", always(backoff(2, 6), repeated(4, 0)), passes},
		{"fails over once", always(backoff(2, 20), seconds(0), repeated(20, 60)), passes},
		{"fails over twice", always(backoff(2, 20), seconds(0, 60, 60, 0), repeated(20, 60)), passes},
		{"is a table", always(seconds(1, 2, 4, 8, 1, 8, 1, 1, 8)), passes},
		{"starts over", always(again(9, 1, 2, 4, 8, 16)), passes},
		{"has replicas in each round", always(again(9, 1, 2, 4, 0, 4, 0)), passes},
		{"alternates at its cap", always(backoff(2, 20), again(20, 1, 60)), passes},
		{"jitter made one series fall", usually(append(backoff(2, 34), time.Second), backoff(2, 35)), passes},
		{"jitter makes any wait zero", atRandom(nil, 0, 60), passes},
		{"too few series got that far", usually(shifted(0), usualWaits), passes},
	})
}

func TestExampleOfAnOverflowEndsAtTheFault(t *testing.T) {
	given := always(shifted(0))
	got := ruleFor(t, record.Loop, "sane-waits/no-overflow").Judge(&given.Evidence).Example
	if len(got.Attempts) != 36 || got.Returned {
		t.Errorf("got %d attempts, returned: %t; want it cut off after wait 35", len(got.Attempts), got.Returned)
	}
	if first := given.Series[0]; len(first.Attempts) != 61 || !first.Returned {
		t.Error("the judge changed the record")
	}
}
