package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

func TestPanicsAndHangs(t *testing.T) {
	retrying := play(record.Long).retries(usualWaits...).fail()
	cancelled := failedAt(record.CancelInWait, 1).end()

	checkRule(t, "sane-waits", []example{
		{"neither", loop(long, stopsInWait(1)), passes.counting(0, 2)},

		{"panics", loop(retrying.stuck(record.Panicked)), fails("the loop panics").withFix("if it is in the jitter")},
		{"panics before a retry", loop(play(record.Long).fail().stuck(record.Panicked)),
			fails("the loop panics").withFix("see the stack")},
		{"panics when cancelled", loop(long, cancelled.stuck(record.Panicked)),
			fails("panics").withFix("see the stack")},
		{"panics in a tie", loop(long, tied(record.TieByClock, 1).stuck(record.Panicked)),
			fails("panics").withFix("see the stack")},
		{"panics after a success", loop(long, play(record.Success).succeed().stuck(record.Panicked)),
			fails("panics").withFix("see the stack")},
		{"calls t.Fatal", loop(retrying.stuck(record.Exited)), fails("runtime.Goexit").withFix("do not call t.Fatal")},
		{"deadlocks", loop(retrying.stuck(record.Deadlocked)), fails("hangs").withFix("release the lock")},
		{"spins", loop(retrying.stuck(record.Spinning)), fails("spins").withFix("instead of polling")},
		{"blocks for good after short waits", loop(retrying.wait(200 * record.Year).stuck(record.Outlasted)),
			fails("is still blocked").withFix("do not drain it")},

		{"parks until it is cancelled", loop(retrying.wait(200 * record.Year).stuck(record.Outlasted).
			with(func(s *record.Series) { s.HeardCancel = true })), undecided("may park on purpose")},
		{"ticks on with no attempt", loop(retrying.wait(time.Hour).stuck(record.Spinning)), undecided("may park")},

		{"a hang after a cancel is another rule's business", loop(long, cancelled.stuck(record.Outlasted)), passes},
		{"so is one after a success", loop(long, play(record.Success).succeed().stuck(record.Outlasted)), passes},

		{"never retries", loop(play(record.Long).givesUpAfter()), madeOneAttempt},
		{"outgrows the virtual clock",
			loop(play(record.Long).retries(20*record.Year, 60*record.Year, 120*record.Year).stuck(record.Outlasted)),
			undecided("wait 3 grew too long to sit through")},
		{"is slow on the real clock", loop(hurried(unlimited(usualWaits))), undecided("too slow on the real clock")},
	})
}

func unlimited(waits []time.Duration) story {
	return play(record.Long).retries(waits...).succeed().returns(noError)
}

func hurried(s story) story { return s.with(func(r *record.Series) { r.Hurried = true }) }

func TestHotLoop(t *testing.T) {
	noWaits := repeated(99, 0)
	hot := fails("attempts with no wait between them")
	further := play(record.Slow).succeedingAt(20_001).
		with(func(s *record.Series) { s.SlowAttempts, s.AttemptTime = 20_000, time.Minute })
	goesOn := further.retries(noWaits...).succeed().returns(noError)

	checkRule(t, "sane-waits/no-hot-loop", []example{
		{"no limit and no wait", loop(unlimited(noWaits), goesOn), hot},
		{"a wait after the success does not count", loop(unlimited(noWaits).wait(time.Second).succeed(), goesOn), hot},
		{"stops waiting", loop(unlimited(slices.Concat(usualWaits, noWaits)), goesOn),
			fails("after waits of up to 2s it stopped waiting").withFix("if the backoff overflows")},
		{"no limit so far", loop(unlimited(noWaits)), undecided("a high limit").wanting(further.series.Times(1))},
		{"a high limit, or one by the clock", loop(unlimited(noWaits), further.givesUpAfter(noWaits...)), passes},
		{"too slow to tell", loop(unlimited(noWaits), hurried(goesOn)), undecided("too slow")},
		{"no limit, and a token wait", loop(unlimited([]time.Duration{999})), undecided("no wait is over 999ns")},
		{"no limit, but a wait", loop(unlimited([]time.Duration{time.Microsecond})), passes},
		{"no wait, but a limit", loop(play(record.Long).givesUpAfter(noWaits...)), passes},
	})
}

func TestWhatOneSeriesShowsOfTheWaits(t *testing.T) {
	once := func(waits ...[]time.Duration) evidence { return loop(unlimited(slices.Concat(waits...))) }
	moreRuns := func(n, length int) verdict {
		return undecided("by jitter or by overflow").
			wanting(record.Plan{Experiment: record.Sample, SucceedAt: length}.Times(n))
	}
	moreShort, moreLong := moreRuns(31, 300), moreRuns(31, record.LongLoop)

	checkRule(t, "sane-waits/no-overflow", []example{
		{"grows to a cap", once(backoff(2, 40)), passes},
		{"one wait is shorter", once(seconds(2, 1)), moreShort},
		{"short control runs are no samples", once(seconds(2, 1)).and(
			play(record.Control).succeedingAt(4).givesUpAfter(usualWaits...).times(40)), moreShort},
		{"nor are series with slow attempts", once(seconds(2, 1)).and(long.in(record.Slow).times(40)), moreShort},
		{"late waits are half as long", once(repeated(350, 2), repeated(50, 1)), moreShort},
		{"late waits are low", once(repeated(350, 3), repeated(50, 1)), moreLong},
	})
}
