package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// The specimens show each part failing and passing on a real loop. These are the edges.

func TestAttemptsAsIntended(t *testing.T) {
	three := record.Intent{Attempts: 3}
	usual := sends(unavailable, get, get, get)
	stillGoing := play(record.Long).retries(usualWaits...).succeed().returns(noError)

	checkRule(t, "as-intended/attempts", []example{
		{"a later call makes fewer", loop(long, play(record.Control).givesUpAfter(time.Second)).meant(three),
			fails("3 attempt(s) are meant, and the loop made 2")},
		{"fewer after another failure", client(usual, sends(lost, get)).meant(three), passes},
		{"more after another failure", client(usual, sends(lost, get, get, get, get)).meant(three),
			fails("made 4, when they failed with a lost connection")},
		{"more after a failure that nobody asked about",
			client(usual, sends(httprecord.Reply{Status: 500}, get, get, get, get).in(record.Intended)).meant(three), passes},
		{"has no limit", loop(stillGoing).meant(record.Intent{Attempts: 2}), fails("made at least 3")},
		{"has a limit past the long series", loop(stillGoing).meant(three),
			undecided("series of its own").wanting(record.Plan{Experiment: record.Intended, SucceedAt: 4}.Times(1))},
		{"hangs before its limit", loop(play(record.Long).fail().stuck(record.Deadlocked)).meant(three),
			undecided("never seen to give up")},
		{"hangs, and is meant to go on", loop(play(record.Long).fail().stuck(record.Deadlocked)).
			meant(record.Intent{Attempts: record.Unlimited}), undecided("stopped making attempts")},
	})
}

func TestWaitsAsIntended(t *testing.T) {
	between := record.Intent{ShortestWait: time.Second, LongestWait: 2 * time.Second}
	sample := long.in(record.Sample).times(2)
	usual := sends(unavailable, get, get)
	told := changed(get, func(e *httprecord.Exchange) { e.RetryAfter = "30" })
	obeys := play(record.Long).under(tooMany).sending(told).givesUpAfter(30*time.Second, 0)

	for _, part := range []string{"as-intended/shortest-wait", "as-intended/longest-wait"} {
		checkRule(t, part, []example{
			{"both bounds are allowed", loop(long, sample).meant(between), passes},
			{"jitter has not had its chances", loop(long).meant(between),
				undecided("series of its own").wanting(sample.series.Times(2))},
			{"a server's hint is not its own choice", client(usual, usual.in(record.Sample).times(2), obeys).meant(between), passes},
			{"never waits", loop(play(record.Long).givesUpAfter()).meant(between), madeOneAttempt},
		})
	}
	checkRule(t, "as-intended/longest-wait", []example{
		{"a wait that never ends", loop(play(record.Long).retries(time.Second, time.Hour).stuck(record.Outlasted)).meant(between),
			fails("wait 2 was not over after 1h0m0s")},
	})
}

func TestStopsOnAsIntended(t *testing.T) {
	final := httprecord.Reply{Status: 404}
	once := func(ending func(story) story) evidence {
		s := play(record.Intended).under(unavailable).succeedingAt(2).
			with(func(s *record.Series) { s.Odd = record.FailingAt(1, final) }).attempt(false, final)
		return client(sends(unavailable, get), ending(s)).meant(record.Intent{StopsOn: []record.Failure{final}})
	}
	checkRule(t, "as-intended/stops-on", []example{
		{"returns the error", once(func(s story) story { return s.returns(lastError) }), passes},
		{"returns nil", once(func(s story) story { return s.returns(noError) }), fails("the client returned nil")},
		{"waits first", once(func(s story) story { return s.wait(time.Second).returns(lastError) }), fails("waited 1s")},
		{"panics", once(func(s story) story { return s.stuck(record.Panicked) }), fails("panics").withFix("see the stack")},
	})
}
