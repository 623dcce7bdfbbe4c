package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const sharingRound, roundsToCompare = record.SharingRound, 64

var (
	alone    = play(record.Alone).givesUpAfter(usualWaits...)
	together = alone.in(record.Together)
	shared   = loop(long, alone.times(sharingRound), together.times(sharingRound))
)

func inParallel(e *record.Evidence) { e.Parallel = true }

func TestSafeToShare(t *testing.T) {
	detector := func(races record.Races) func(*record.Evidence) { return func(e *record.Evidence) { e.Races = races } }
	beside := play(record.Together).fail()

	checkRule(t, "safe-to-share", []example{
		{"behaves as it does alone", shared, passes.counting(0, sharingRound)},

		{"has a data race", loop(long).with(detector(record.Races{Detector: true, Reported: 2})),
			fails("the race detector reported 2 data race(s)")},
		{"has one beside other tests",
			shared.with(detector(record.Races{Detector: true, Reported: 1, Together: 1})).with(inParallel),
			fails("reported 1 data race(s)")},
		{"another test may have one", shared.with(detector(record.Races{Detector: true, Reported: 1})).with(inParallel),
			undecided("run this test by itself")},
		{"keeps the context in a field",
			shared.and(together.withLast(func(a *record.Attempt) { a.OtherSeries = true })),
			fails("op got the context of another series").withFix("do not keep it in a field")},
		{"keeps the error in a field", shared.and(beside.returns(record.Result{Failed: true, FromOtherSeries: true})),
			fails("the loop returned the error of another series")},
		{"shares a timer", shared.and(beside.stuck(record.Outlasted)),
			fails("beside other series, the loop is still blocked").withFix("see the stack")},

		{"has a spin lock", shared.and(beside.stuck(record.Spinning)), undecided("as on a spin lock")},
		{"was not run together", loop(long, alone), undecided("series were not run together")},
		{"without -race", shared.with(detector(record.Races{})), undecided("without -race")},
		{"after another test's race", shared.with(detector(record.Races{Detector: true, Earlier: true})),
			undecided("run this test by itself")},
	})
}

// inRounds gives 64 rounds alone and 64 together. In some, one series is the odd one.
func inRounds(odd story, oddAlone, oddTogether int) evidence {
	e := loop(long, alone.times((roundsToCompare-oddAlone)*sharingRound),
		together.times((roundsToCompare-oddTogether)*sharingRound))
	for range oddAlone {
		e = e.and(odd.in(record.Alone), alone.times(sharingRound-1))
	}
	for range oddTogether {
		e = e.and(odd.in(record.Together), together.times(sharingRound-1))
	}
	return e
}

func TestSeriesThatDisturbEachOther(t *testing.T) {
	beside := play(record.Together)
	waiting := func(lengths ...float64) story { return beside.givesUpAfter(seconds(lengths...)...) }
	jittered := play(record.Control).givesUpAfter(seconds(2, 2)...)
	eachAlone := alone.series.Times(sharingRound)
	allTogether := []record.Batch{slices.Repeat(record.Batch{together.series.Plan}, sharingRound)}

	checkRule(t, "safe-to-share", []example{
		{"shares a counter", inRounds(waiting(1), 0, 30), fails("made 2 attempt(s) beside others, and 3 alone")},
		{"shares a result", inRounds(together.returns(noError), 0, 30),
			fails(`returned nil beside others, and "op failed" alone`)},
		{"advances a shared backoff", inRounds(waiting(1, 4), 0, 30),
			fails("waited [1s 4s] beside others, and [1s 2s] alone")},
		{"resets a shared backoff", inRounds(waiting(1, 1), 0, 30), fails("waited [1s 1s] beside others")},
		{"strays far more often together", inRounds(waiting(1, 4), 5, 64), fails("waited [1s 4s] beside others")},

		{"strays now and then, and never alone", inRounds(waiting(1, 4), 0, 16),
			undecided("too seldom to rule out chance")},
		{"strays at times alone, and always together", inRounds(waiting(1, 4), 20, 64),
			undecided("too seldom to rule out chance")},
		{"samples show that its jitter reaches so far",
			inRounds(waiting(1, 4), 0, 64).and(waiting(1, 4).in(record.Sample)), passes},
		{"strays seldom", inRounds(waiting(1, 4), 0, 15), passes},
		{"strays alone too", inRounds(waiting(1, 4), 10, 20), passes},
		{"strays only alone", inRounds(waiting(1, 4), 60, 1), passes},
		{"waits a little outside its jitter",
			shared.and(long.in(record.Control), jittered, waiting(0.5, 2), waiting(2.5, 2)), passes},
		{"a cancelled series is not compared", shared.and(beside.fail().endInAttempt().returns(contextError)), passes},
		{"nor one that never ran alone", shared.and(waiting(4).succeedingAt(7)), passes},
		{"a series may be shorter than the probed waits",
			shared.and(waiting(1).succeedingAt(2), waiting(1).succeedingAt(2).in(record.Alone)), passes},

		{"strays once, so far", loop(long, alone.times(sharingRound), together.times(2*sharingRound-1), waiting(1, 4)),
			undecided("which may be chance").
				wanting(eachAlone, slices.Repeat(slices.Concat(allTogether, eachAlone), roundsToCompare-2))},
	})
}

func TestBackoffThatOutlivesACall(t *testing.T) {
	const samples = 2000
	sample := play(record.Sample).succeedingAt(2)
	later := func(wait time.Duration) story { return sample.retries(wait).succeed().returns(noError) }

	checkRule(t, "safe-to-share", []example{
		{"later calls begin like the first", shared.and(later(time.Second)), passes},
		{"later calls vary", shared.and(later(2*time.Second), later(3*time.Second)), passes},
		{"later calls do not retry", shared.and(sample.givesUpAfter()), passes},
		{"the first does not retry",
			loop(play(record.Long).givesUpAfter(), alone, together, later(time.Second)), passes},
		{"one later call differs", shared.and(later(time.Minute)),
			undecided("waited otherwise than later ones").wanting(sample.series.Times(samples - 1))},
		{"a control run is a later call too", shared.and(later(time.Minute).in(record.Control)),
			undecided("waited otherwise than later ones").wanting(sample.series.Times(samples - 1))},
		{"all later calls differ", shared.and(later(time.Minute).times(samples)),
			undecided("the backoff outlives a call")},
	})
}
