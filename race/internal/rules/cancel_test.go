package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

func TestCancelEndsWait(t *testing.T) {
	correct := loop(long, stopsInWait(1), stopsInWait(2))
	cancelled := failedAt(record.CancelInWait, 1).end()
	expired := failedAt(record.DeadlineInWait, 1).end()
	slowAttempt := failedAt(record.CancelInAttempt, 1).endInAttempt().wait(time.Second).
		withLast(func(a *record.Attempt) { a.End = time.Second })

	checkRule(t, "cancel-ends-wait", []example{
		{"returns at once", correct, passes.counting(0, 2)},
		{"returns as soon as a slow attempt does", correct.and(slowAttempt.returns(contextError)), passes},
		{"returns before any attempt", correct.and(play(record.CancelBeforeStart).end().returns(contextError)), passes},
		{"has no waits to end", loop(play(record.Long).givesUpAfter(0, 0), stopsInAttempt(1)), passes},

		{"sleeps, then returns", correct.and(cancelled.wait(time.Second).returns(contextError)),
			fails("the loop went on waiting for 1s after the context had ended").counting(1, 3)},
		{"sleeps, then tries again", correct.and(cancelled.wait(time.Second).fail().wait(time.Hour).returns(lastError)),
			fails("went on waiting for 1s")},
		{"sleeps after a slow attempt", correct.and(slowAttempt.wait(3 * time.Second).returns(contextError)),
			fails("went on waiting for 3s")},
		{"sleeps through a deadline only", correct.and(expired.wait(time.Second).returns(contextError)),
			fails("went on waiting for 1s").withFix(deadlineFix)},
		{"sleeps through both", loop(long,
			expired.wait(time.Second).returns(contextError), cancelled.wait(time.Second).returns(contextError)),
			fails("went on waiting for 1s").counting(2, 2)},
		{"blocks for good", correct.and(cancelled.stuck(record.Outlasted)),
			fails("after the context ended, the loop is still blocked").withFix("do not drain it")},
		{"blocks for good in a tie", correct.and(tied(record.TieBySlowDone, 1).stuck(record.Outlasted)),
			fails("is still blocked").withFix("do not drain it")},
		{"deadlocks in a tie", correct.and(tied(record.TieByClock, 1).stuck(record.Deadlocked)),
			fails("waits for a lock").withFix("release the lock")},

		{"a tie holds the loop up by itself",
			correct.and(tied(record.TieByDeafSelect, 1).wait(time.Second).returns(contextError)), passes},
		{"a slow Done can cause a deadlock by itself",
			correct.and(tied(record.TieBySlowDone, 1).stuck(record.Deadlocked)), passes},
		{"a prompt attempt is another rule's business",
			correct.and(cancelled.fail().wait(time.Second).returns(lastError)), passes},
		{"so are attempts without end", correct.and(cancelled.succeed().succeed().stuck(record.Runaway)), passes},
		{"so is a panic", correct.and(cancelled.stuck(record.Panicked)), passes},
		{"so is a wait after a success", correct.and(
			play(record.CancelInAttempt).at(1).succeedingAt(1).succeed().endInAttempt().
				wait(time.Second).returns(noError)),
			passes},

		{"the context never ended", loop(long), notReached},
		{"wait 2 was never cancelled", loop(long, stopsInWait(1), stopsInAttempt(2)),
			undecided("no series was seen to stop at wait 2")},
		{"the series aimed at wait 2 gave up before it",
			loop(long, stopsInWait(1), play(record.CancelInWait).at(2).givesUpAfter()),
			undecided("no series was seen to stop at wait 2")},
	})
}

func TestCancelIsReported(t *testing.T) {
	correct := loop(long, stopsInWait(1))
	cancelled := failedAt(record.CancelInWait, 1).end()
	inLastAttempt := failedAt(record.CancelInAttempt, 3).endInAttempt()
	endedEarly := play(record.CancelBeforeStart).end()
	asText := func(text string) record.Result { return record.Result{Failed: true, Text: "gave up: " + text} }
	hidden := fails(`the loop returned "op failed", which does not lead to "context canceled"`)
	returnedNil := fails("the loop returned nil").withFix("nil tells the caller that the operation succeeded")
	jittered := play(record.Control).givesUpAfter(seconds(1.5, 2)...)

	checkRule(t, "cancel-is-reported", []example{
		{"returns the context's error", correct, passes.counting(0, 1)},
		{"wraps it", loop(long, cancelled.returns(wrappedError)), passes},
		{"returns the cause", loop(long, cancelled.returns(causeError)), passes},

		{"returns the last error", loop(long, cancelled.returns(lastError)), hidden},
		{"returns it after a cancelled attempt",
			loop(long, failedAt(record.CancelInAttempt, 2).endInAttempt().returns(lastError)), hidden},
		{"returns it from a wait after the last attempt",
			loop(long, failedAt(record.CancelInWait, 3).end().returns(lastError)), hidden},
		{"returns it after one attempt on an ended context", loop(long, endedEarly.fail().returns(lastError)), hidden},
		{"returns it with no attempt, and no control run to go by",
			loop(play(record.Long).fail().stuck(record.Panicked), endedEarly.returns(lastError)), hidden},
		{"returns it in a tie", correct.and(tied(record.TieByClock, 1).returns(lastError)), hidden},
		{"a wait that a cancel cut short is no jitter",
			correct.and(cancelled.fail().returns(lastError), tied(record.TieByClock, 1).returns(lastError)), hidden},
		{"returns it at a deadline only",
			correct.and(failedAt(record.DeadlineInWait, 1).wait(1).end().returns(lastError)),
			fails(`does not lead to "context deadline exceeded"`).withFix(deadlineFix)},
		{"returns nil", loop(long, cancelled.returns(noError)), returnedNil},
		{"returns nil at a deadline only",
			correct.and(failedAt(record.DeadlineInWait, 1).wait(1).end().returns(noError)), returnedNil},
		{"returns nil after a cancelled last attempt", loop(long, inLastAttempt.returns(noError)), returnedNil},
		{"returns nil when the last attempt meets a deadline",
			loop(long, failedAt(record.DeadlineInAttempt, 3).endInAttempt().returns(noError)), returnedNil},
		{"returns another error when a deadline comes before any attempt",
			loop(long, play(record.DeadlineInWait).wait(1).end().returns(lastError)),
			fails("does not lead to").withFix(deadlineFix)},
		{"formats the error with %v", loop(long, cancelled.returns(asText("context canceled"))),
			fails("does not lead to").withFix("wrap it with %w")},
		{"formats the cause with %v", loop(long, cancelled.returns(asText(record.CauseText))),
			fails("does not lead to").withFix("wrap it with %w")},

		{"the last attempt's error will do after the last attempt",
			correct.and(inLastAttempt.returns(lastError)), passes},
		{"a success may stand",
			correct.and(play(record.CancelInAttempt).at(1).succeed().endInAttempt().returns(noError)), passes},
		{"going on is another rule's business", correct.and(cancelled.fail().returns(lastError)), passes},
		{"so is a hang",
			correct.and(failedAt(record.CancelInAttempt, 1).endInAttempt().stuck(record.Outlasted)), passes},
		{"so is giving up on a live context", correct.and(play(record.CancelInWait).at(2).givesUpAfter()), passes},
		{"a cancel that came late fell after the last attempt",
			correct.and(play(record.CancelInWait).at(2).retries(usualWaits...).fail().end().returns(lastError)),
			passes},
		{"it may see a deadline on the clock first",
			correct.and(tied(record.TieByDeadline, 1).returns(lastError),
				tied(record.TieByExpiry, 1).returns(lastError)),
			passes},
		{"with jitter, the tie may have met its own time budget",
			correct.and(jittered, tied(record.TieByClock, 1).returns(lastError)), passes},
		{"an attempt at the instant of the deadline may not have heard it",
			correct.and(failedAt(record.DeadlineInWait, 2).end().returns(lastError)), passes},

		{"no series was cut short", loop(long, inLastAttempt.returns(lastError)), notReached},
	})
}

func TestAttemptSeesCancel(t *testing.T) {
	deafIn := func(e record.Experiment, n int) story {
		return failedAt(e, n).endInAttempt().returns(contextError).
			withLast(func(a *record.Attempt) { a.SawCancel = false })
	}
	checkRule(t, "attempt-sees-cancel", []example{
		{"op's context ends too", loop(long, stopsInAttempt(1), stopsInAttempt(2)), passes.counting(0, 2)},
		{"a retry's context is detached", loop(long, stopsInAttempt(1), deafIn(record.CancelInAttempt, 2)),
			fails("the caller's context ended in attempt 2, and op's did not").counting(1, 2)},
		{"only a deadline is lost", loop(long, stopsInAttempt(1), deafIn(record.DeadlineInAttempt, 1)),
			fails("op's did not").withFix(deadlineFix)},
		{"it gave up before that attempt", loop(long, play(record.CancelInAttempt).at(2).givesUpAfter()), notReached},
		{"its own timeout ended the attempt first",
			loop(long, failedAt(record.DeadlineInAttempt, 1).returns(lastError)), notReached},
	})
}
