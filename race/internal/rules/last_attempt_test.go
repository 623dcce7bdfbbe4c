package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

func TestNoWaitAfterLast(t *testing.T) {
	thirdFailed := play(record.Long).retries(usualWaits...)
	checkRule(t, "no-wait-after-last", []example{
		{"returns at once", loop(long, play(record.Control).givesUpAfter(usualWaits...)), passes.counting(0, 2)},
		{"returns nil", loop(thirdFailed.fail().returns(noError)),
			fails("the loop gave up and returned nil").withFix("return the last attempt's error")},
		{"has no limit", loop(thirdFailed.succeed().returns(noError)), doesNotApply("still retrying at attempt 3")},
		{"only the long series shows that it has none",
			loop(play(record.Control).succeed().returns(noError), thirdFailed.succeed().returns(noError)),
			doesNotApply("still retrying at attempt 3")},
		{"has a high one", loop(thirdFailed.succeed().returns(noError), thirdFailed.in(record.Endless).fail().returns(noError)),
			fails("gave up and returned nil")},
		{"never got to its limit", loop(thirdFailed.stuck(record.Outlasted)), undecided("never seen to give up")},
	})
}

func TestClientThatNeverReturnsFromAFailure(t *testing.T) {
	retrying := client(sends(unavailable, get, get))
	after := func(e record.Experiment, reply httprecord.Reply) story { return play(e).under(reply).fail() }
	panics := fails("the client panics").withFix("see the stack")

	checkRule(t, "no-wait-after-last", []example{
		{"returns an error", retrying.and(after(record.Long, lost).returns(lastError)), passes},
		{"reads a nil response", retrying.and(after(record.Long, lost).stuck(record.Panicked)), panics},
		{"panics on 400",
			retrying.and(after(httprecord.FinalStatus, httprecord.Reply{Status: 400}).stuck(record.Panicked)), panics},
		{"hangs on 500", retrying.and(after(httprecord.Replies, httprecord.Reply{Status: 500}).stuck(record.Outlasted)),
			fails("the client is still blocked").withFix("see the stack")},
		{"a panic after a success is another rule's business",
			retrying.and(after(httprecord.Replies, lost).succeed().stuck(record.Panicked)), passes},
	})
}

// A series that ends in a wait is run again with attempts that are barely slow, and
// much too slow for a time budget.
func TestWaitAfterLastOrTimeBudget(t *testing.T) {
	sleeper := play(record.Long).retries(seconds(1, 2, 4)...).returns(lastError)
	slowed := func(by time.Duration) story {
		return play(record.Slow).with(func(s *record.Series) { s.SlowAttempts, s.AttemptTime = s.SucceedAt, by })
	}
	barely, much := slowed(time.Nanosecond), slowed(7*time.Second)
	barelyLater := barely.wait(3).retries(seconds(1, 2, 4)...).returns(lastError)
	barelyOnTime := barely.retries(seconds(1, 2, 4)...).returns(lastError)
	muchTheSame := much.retries(seconds(1, 2, 4)...).returns(lastError)
	muchFewer := much.retries(time.Second).returns(lastError)

	waited := fails("the loop waited 4s after its last attempt")
	askAgain := undecided("may be a time budget").wanting(barely.series.Times(1), much.series.Times(1))
	mayBeBudget := undecided("has a time budget of its own")
	control := play(record.Control)

	checkRule(t, "no-wait-after-last/wait", []example{
		{"not yet slowed", loop(sleeper), askAgain},
		{"only barely slowed", loop(sleeper, barelyLater), askAgain},
		{"only much slowed", loop(sleeper, muchTheSame), askAgain},

		{"as many attempts when slow", loop(sleeper, barelyLater, muchTheSame), waited},
		{"as many, and it keeps to a timetable", loop(sleeper, barelyOnTime, muchTheSame), waited},
		{"as many as its shortest series",
			loop(sleeper, control.retries(time.Second).returns(lastError), barelyLater, muchFewer),
			waited.counting(2, 2)},
		{"jitter made one last wait zero",
			loop(sleeper, control.givesUpAfter(usualWaits...), barelyLater, muchTheSame), waited.counting(1, 2)},

		{"fewer attempts, and ends at the same instant", loop(sleeper, barelyOnTime, muchFewer),
			doesNotApply("its own time budget of 7s ends it in a wait")},
		{"fewer attempts, and ends at another", loop(sleeper, barelyLater, muchFewer), mayBeBudget},
		{"no last wait when slow", loop(sleeper, barelyLater, much.givesUpAfter(usualWaits...)), mayBeBudget},
		{"succeeds when slow", loop(sleeper,
			barely.retries(seconds(1, 2, 4)...).succeed().returns(noError),
			much.retries(usualWaits...).succeed().wait(time.Second).returns(noError)), mayBeBudget},
		{"a breaker ends some series", loop(sleeper, control.givesUpAfter(), barelyLater, muchTheSame),
			undecided("the number of attempts varies")},
	})
}
