package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

var (
	onInjectedClock = play(record.Long).fail().stuck(record.Outlasted).
			with(func(s *record.Series) { s.HeardCancel = true })
	onRealSocket = failedAt(record.CancelInWait, 2).end().stuck(record.TimeStopped).
			with(func(s *record.Series) { s.Stack = "goroutine 7 [IO wait]" })
	sendsElsewhere = play(record.Long).under(unavailable).returns(lastError)
)

func TestHindrance(t *testing.T) {
	for _, c := range []struct {
		name  string
		given evidence
		want  string
	}{
		{"an ordinary loop", loop(long), ""},
		{"an ordinary client", client(sendsElsewhere, sends(lost, get)), ""},
		{"no series yet", client(), ""},
		{"a loop that never calls op is at fault", loop(play(record.Long).returns(noError)), ""},
		{"so is one that is deaf and blocked", loop(play(record.Long).fail().stuck(record.Outlasted)), ""},
		{"an injected clock", loop(onInjectedClock), "the loop hears its context, but time does not end its wait"},
		{"a real socket", loop(long, onRealSocket), "for a socket\ngoroutine 7 [IO wait]"},
	} {
		if got := rules.Hindrance(c.given.Subject, c.given.Series); !says(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestHinderedRuleCanFailButNotPass(t *testing.T) {
	tooSlow := func(e *record.Evidence) { e.Obstacle = "too slow" }
	correct := loop(long, stopsInWait(1), stopsInWait(2))
	sleeping := correct.and(failedAt(record.CancelInWait, 1).end().wait(time.Second).returns(contextError))

	checkRule(t, "cancel-ends-wait", []example{
		{"experiments were left out", correct.with(tooSlow), undecided("too slow")},
		{"time stopped in one series", correct.and(onRealSocket), undecided("virtual time stopped")},
		{"a breach stands though experiments were left out", sleeping.with(tooSlow), fails("went on waiting")},
		{"a breach stands though time stopped elsewhere", sleeping.and(onRealSocket), fails("went on waiting")},
		{"time stopped in an experiment that the rule does not need",
			correct.and(onRealSocket.in(record.Together)), passes},
	})
}

func TestNoRuleIsDecidedWithoutEvidence(t *testing.T) {
	for _, e := range []example{
		{"no series of a loop", loop(), notReached},
		{"no series of a client", client(), notReached},
		{"an injected clock", loop(onInjectedClock), undecided("injected clock")},
		{"time stopped at once", loop(onRealSocket.in(record.Long)), undecided("virtual time stopped")},
		{"time stopped in the long series only", loop(onRealSocket.in(record.Long), long.in(record.Control)),
			undecided("virtual time stopped")},
	} {
		for _, rule := range rulesFor(e.given.Subject) {
			t.Run(e.name+"/"+rule.Name, func(t *testing.T) { e.want.compare(t, rule, rule.Judge(&e.given.Evidence)) })
		}
	}
}

func TestLoopRuleUnderEachFailure(t *testing.T) {
	retries := func(failure httprecord.Reply) story { return sends(failure, get, get) }
	cancelled := func(failure httprecord.Reply) story {
		return play(record.CancelInWait).at(1).under(failure).fail().end()
	}
	stops := func(failure httprecord.Reply) story { return cancelled(failure).returns(contextError) }
	hinted503 := httprecord.Reply{Status: 503, Delay: time.Minute}
	after503 := client(retries(unavailable), stops(unavailable))
	afterBoth := client(retries(unavailable), stops(unavailable), retries(tooMany))

	checkRule(t, "cancel-ends-wait", []example{
		{"holds under each", afterBoth.and(stops(tooMany)), passes.counting(0, 2)},
		{"sleeps out a Retry-After", afterBoth.and(cancelled(tooMany).wait(2 * time.Second).returns(contextError)),
			fails("the client went on waiting for 2s").counting(1, 1)},
		{"sleeps out a hint of another kind",
			after503.and(cancelled(hinted503).wait(time.Minute).returns(contextError)),
			fails("went on waiting for 1m0s")},
		{"holding under another kind shows nothing", client(retries(unavailable), stops(hinted503)), notReached},
		{"is not shown under one", afterBoth, notReached},
		{"does not retry a lost connection", after503.and(sends(lost, post)), passes},
		{"a panic is no choice not to retry", after503.and(play(record.Long).under(lost).fail().stuck(record.Panicked)),
			notReached},
		{"never retries", client(sends(unavailable, get), sends(lost, get)), neverRetried},
	})
	checkRule(t, "no-wait-after-last", []example{
		{"a breach counts under a failure that is not retried", after503.and(sends(lost, post).returns(noError)),
			fails("the client gave up and returned nil").withFix("return the last attempt's error")},
	})
	checkRule(t, "cancel-is-reported", []example{
		{"hides a cancel in an attempt that it would have retried",
			after503.and(play(record.CancelInAttempt).at(1).under(unavailable).fail().endInAttempt().
				returns(lastError)),
			fails(`the client returned "op failed"`)},
		{"hides the cancel after a lost connection", after503.and(retries(lost), cancelled(lost).returns(lastError)),
			fails(`the client returned "op failed"`)},
	})
}
