package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

func TestStopsOnSuccess(t *testing.T) {
	succeeded := play(record.Success).retries(time.Second).succeed()
	checkRule(t, "stops-on-success", []example{
		{"returns nil at once", loop(long, succeeded.returns(noError)), passes.counting(0, 1)},

		{"tries again", loop(long, succeeded.succeed().returns(noError)), fails("attempt 3 followed a success")},
		{"waits", loop(long, succeeded.wait(time.Second).returns(noError)),
			fails("the loop waited 1s after a success")},
		{"returns an earlier error", loop(long, succeeded.returns(lastError)),
			fails(`the loop returned "op failed" after a success`)},
		{"hangs", loop(long, succeeded.stuck(record.Outlasted)),
			fails("after a success, the loop is still blocked").withFix("do not drain it")},
		{"never calls op", loop(play(record.Long).returns(noError)),
			fails("the loop never calls op").withFix("call op at least once")},

		{"a panic is for sane-waits", loop(long, succeeded.stuck(record.Panicked)), notReached},
		{"no attempt succeeded", loop(long), notReached},
	})
}

func TestClientStopsOnSuccess(t *testing.T) {
	retrying := client(play(record.Long).under(unavailable).givesUpAfter(usualWaits...))
	succeeded := play(record.Success).under(unavailable).succeed()
	bodyOnItsWay := succeeded.withLast(func(a *record.Attempt) { a.End = time.Millisecond })
	unreadable := func(e *httprecord.Exchange) { e.Unreadable = true }
	badBody := record.Result{Failed: true, Text: "no id"}

	checkRule(t, "stops-on-success", []example{
		{"returns nil at once", retrying.and(succeeded.returns(noError)), passes},

		{"cancels before it reads the body", retrying.and(bodyOnItsWay.withReply(unreadable).returns(contextError)),
			fails("after a success").withFix("read the winning body to its end")},
		{"returns an error after a retry only", retrying.and(succeeded.returns(noError),
			play(record.Success).under(unavailable).retries(time.Second).succeed().returns(lastError)),
			fails(`the client returned "op failed" after a success`)},
		{"tries again", retrying.and(succeeded.succeed().returns(badBody)), fails("attempt 2 followed a success")},
		{"waits", retrying.and(succeeded.wait(time.Second).returns(badBody)), fails("waited 1s after a success")},
		{"panics", retrying.and(bodyOnItsWay.stuck(record.Panicked)),
			fails("after a success, the client panics").withFix("see the stack")},

		{"no success was seen after a lost connection", retrying.and(succeeded.returns(noError), sends(lost, get, get)),
			notReached},
		{"takes no 200 as a success", retrying.and(succeeded.returns(badBody)),
			undecided(`returned "no id" after every 200, even a first; if it needs a reply of its own shape`)},
		{"wants other headers", retrying.and(bodyOnItsWay.returns(badBody)), undecided("write that with race.Respond")},
		{"no attempt succeeded", retrying, notReached},
	})
}
