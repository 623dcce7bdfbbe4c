package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

func holdsBack(e record.Experiment, n int) story { return tied(e, n).returns(contextError) }

func losesTie(e record.Experiment) story { return tied(e, 2).succeed().returns(noError) }

var (
	// stopsUnlessTied shows all but a tie at wait 2.
	stopsUnlessTied = loop(long,
		stopsInAttempt(1), stopsInWait(1), holdsBack(record.TieByClock, 1), stopsInAttempt(2), stopsInWait(2))
	stopsAlways = stopsUnlessTied.and(holdsBack(record.TieByClock, 2))
)

func TestNoAttemptAfterCancel(t *testing.T) {
	const checkFix = "check ctx.Err() before each retry"
	endedEarly := play(record.CancelBeforeStart).end()
	atDeadline := failedAt(record.DeadlineInWait, 1).wait(time.Second).end()

	checkRule(t, "no-attempt-after-cancel", []example{
		{"always stops", stopsAlways, passes.counting(0, 4)},
		{"retries, and gives up before the context ends",
			stopsAlways.and(play(record.CancelInWait).at(2).givesUpAfter(time.Second)), passes},
		{"makes one attempt on an ended context", stopsAlways.and(endedEarly.fail().returns(contextError)), passes},
		{"starts an attempt at the very instant of the deadline",
			stopsAlways.and(atDeadline.succeed().returns(noError)), passes},

		{"makes two attempts on an ended context", stopsAlways.and(endedEarly.fail().wait(1).fail().returns(lastError)),
			fails("attempt 2 started after the context had ended").withFix(checkFix)},
		{"goes on after a cancel in a wait",
			stopsAlways.and(failedAt(record.CancelInWait, 2).end().succeed().returns(noError)),
			fails("attempt 3 started after").withFix(checkFix).counting(1, 5)},
		{"goes on after a deadline only", stopsAlways.and(atDeadline.wait(1).succeed().returns(noError)),
			fails("attempt 2 started after").withFix(deadlineFix)},
		{"goes on at once from an attempt that met the deadline",
			stopsAlways.and(failedAt(record.DeadlineInAttempt, 1).endInAttempt().succeed().returns(noError).times(64)),
			fails("attempt 2 started after").withFix(deadlineFix)},

		{"the context never ended", loop(long, holdsBack(record.TieByClock, 1), holdsBack(record.TieByClock, 2)),
			notReached},
	})
}

func TestLostTies(t *testing.T) {
	const enough, tosses = record.TiesLostBeyondChance, record.CoinTosses
	lostTie := fails("the context had ended when the timer of wait 2 woke the loop, and attempt 3 started all the same")
	noTie := undecided("no tie could be forced at wait 2")
	// Here the timer ran first, so the attempt started before the context ended.
	missed := failedAt(record.TieByClock, 2).wait(2 * time.Second).succeed().returns(noError)
	byClock := losesTie(record.TieByClock)
	deaf := failedAt(record.TieByDeafSelect, 2).end()

	checkRule(t, "no-attempt-after-cancel", []example{
		{"loses by the clock beyond chance", stopsUnlessTied.and(byClock.times(enough), missed.times(tosses-enough)),
			lostTie.counting(enough, tosses)},
		{"loses too few", stopsUnlessTied.and(byClock.times(enough-1), missed.times(tosses)), noTie},
		{"loses in too few tosses", stopsUnlessTied.and(byClock.times(tosses - 1)), noTie},
		{"holds back once, so the others fell between its check and its call",
			stopsAlways.and(byClock.times(tosses)), passes},
		{"loses to a deadline only", stopsAlways.and(losesTie(record.TieByDeadline).times(tosses)),
			lostTie.withFix(deadlineFix)},
		{"loses to a deadline only, with jitter", stopsAlways.and(losesTie(record.TieByExpiry).times(tosses)),
			lostTie.withFix(deadlineFix)},

		{"loses once with a deaf select", stopsAlways.and(losesTie(record.TieByDeafSelect)), lostTie},
		{"loses once with a slow Done", stopsAlways.and(losesTie(record.TieBySlowDone)), lostTie},
		{"holds back after the timer of a deaf select",
			stopsUnlessTied.and(deaf.wait(2 * time.Second).returns(contextError)), passes},
		{"hears the cancel beside a deaf select", stopsUnlessTied.and(deaf.returns(contextError)), noTie},
		{"returning late from a plain cancel is no tie",
			stopsUnlessTied.and(failedAt(record.CancelInWait, 2).end().wait(time.Second).returns(contextError)), noTie},
		{"gives up before a deaf select",
			stopsUnlessTied.and(play(record.TieByDeafSelect).at(2).wait(1).givesUpAfter()),
			noTie},

		{"the tie at the next check can clear a loop",
			stopsUnlessTied.and(holdsBack(record.TieAtNextCheck, 2)), passes},
		{"but cannot convict one", stopsUnlessTied.and(losesTie(record.TieAtNextCheck).times(tosses)), noTie},
	})
}

func TestTieWithNoWait(t *testing.T) {
	noWaits := loop(play(record.Long).givesUpAfter(0))
	goesOn := failedAt(record.CancelInAttempt, 1).endInAttempt().succeed().returns(noError)
	sometimes := noWaits.and(goesOn, stopsInAttempt(1))

	checkRule(t, "no-attempt-after-cancel/tie", []example{{"goes on sometimes", sometimes, fails("timer of wait 1")}})
	checkRule(t, "no-attempt-after-cancel/ended", []example{
		{"goes on sometimes", sometimes, passes},
		{"goes on so far", noWaits.and(goesOn), undecided("only in a tie").wanting(goesOn.series.Times(12))},
		{"still goes on", noWaits.and(goesOn.times(13)), undecided("only in a tie").wanting(goesOn.series.Times(64))},
		{"always goes on", noWaits.and(goesOn.times(64)), fails("attempt 2 started after")},
	})
}

func TestTieInADependency(t *testing.T) {
	inLibrary := long.with(func(s *record.Series) { s.Attempts[1].WaitModule = "example.com/backoff" })
	checkRule(t, "no-attempt-after-cancel/tie", []example{
		{"names it", loop(inLibrary, losesTie(record.TieByDeafSelect)), fails("timer of wait 2").withFix(
			`module example.com/backoff; have your operation return ctx.Err() before it acts, ` +
				`or accept the tie alone with race.Except("no-attempt-after-cancel/tie")`)},
	})
}

func TestEveryProbedWaitMustShow(t *testing.T) {
	firstWait := []story{stopsInAttempt(1), stopsInWait(1), holdsBack(record.TieByClock, 1)}
	givesUpAtOnce := play(record.Control).givesUpAfter()

	checkRule(t, "no-attempt-after-cancel", []example{
		{"no cancel in the attempt", loop(long, stopsInWait(2), holdsBack(record.TieByClock, 2)).and(firstWait...),
			undecided("no series was seen to stop at wait 2")},
		{"no cancel in the wait", loop(long, stopsInAttempt(2), holdsBack(record.TieByClock, 2)).and(firstWait...),
			undecided("no series was seen to stop at wait 2")},
		{"with a wait of zero, the cancel in the attempt is the tie",
			loop(play(record.Long).givesUpAfter(0), stopsInAttempt(1)), passes},
		{"a wait that the loop is not sure to reach may be missing",
			loop(long, givesUpAtOnce).and(firstWait...), passes},
		{"but not the first", loop(long, givesUpAtOnce, stopsInAttempt(1)), undecided("stop at wait 1")},
		{"a pass says what was not probed", loop(long).probing(1).and(firstWait...),
			passesBut("probed 1 of the 2 waits seen")},
		{"the timers cannot be read", stopsAlways.with(func(e *record.Evidence) { e.TimersHidden = true }),
			undecided("hides when a timer is due")},
		{"the loop never retries", loop(play(record.Long).givesUpAfter(), stopsInAttempt(1)), madeOneAttempt},
	})
}
