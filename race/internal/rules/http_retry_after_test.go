package rules_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// hinted is a first attempt that is told to come back in 5 s, by a header in the given form.
func hinted(header, dateLayout string) story {
	const delay = 5 * time.Second
	request := changed(get, func(e *httprecord.Exchange) { e.RetryAfter, e.NotBefore = header, delay })
	return play(httprecord.ValidHint).under(httprecord.Reply{Status: 429, Delay: delay, DateLayout: dateLayout}).
		sending(request).fail()
}

func (s story) comesBackAfter(wait time.Duration) story {
	return s.wait(wait).succeed().returns(noError)
}

var (
	inSeconds = hinted("5", "")
	noHint    = play(httprecord.NoHint).under(unavailable).fail()
	hugeHint  = play(httprecord.UnusableHint).under(httprecord.Reply{Status: 503, RetryAfter: "9223372037"}).fail()
	badHint   = play(httprecord.UnusableHint).under(httprecord.Reply{Status: 503, RetryAfter: "soon"}).fail()
)

// RFC 9110, section 10.2.3: the value is whole seconds, or a date.
func TestRetryAfter(t *testing.T) {
	retrying := client(sends(unavailable, get, get), hugeHint.returns(lastError))
	asDate := hinted("Sat, 01 Jan 2000 00:00:05 GMT", http.TimeFormat)

	checkRule(t, "retry-after/date", []example{
		{"comes back late", retrying.and(asDate.comesBackAfter(time.Minute)), passes},
		{"cannot read a date",
			retrying.and(inSeconds.comesBackAfter(5*time.Second), asDate.comesBackAfter(time.Second)),
			fails("came 4s early, after 429 with Retry-After: Sat, 01 Jan").withFix("http.ParseTime").counting(1, 1)},
	})
	checkRule(t, "retry-after/seconds", []example{
		{"comes back on time", retrying.and(inSeconds.comesBackAfter(5 * time.Second)), passes.counting(0, 1)},
		{"a hang in a long series is another rule's business",
			retrying.and(inSeconds.returns(lastError), play(record.Long).under(lost).fail().stuck(record.Outlasted)),
			passes},
		{"gives up", retrying.and(inSeconds.returns(lastError)), passes},

		{"comes back a moment early", retrying.and(inSeconds.comesBackAfter(5*time.Second - 1)),
			fails("attempt 2 came 1ns early, after 429 with Retry-After: 5")},
		{"obeys only the first hint", retrying.and(inSeconds.wait(5 * time.Second).fail().withReply(
			func(e *httprecord.Exchange) { e.NotBefore = 10 * time.Second }).comesBackAfter(time.Second)),
			fails("attempt 3 came 4s early")},
		{"panics", retrying.and(inSeconds.stuck(record.Panicked)),
			fails("after 429, the client panics").withFix("see the stack")},

		{"hangs", retrying.and(inSeconds.stuck(record.Outlasted)), undecided("after 429, the client is still blocked")},
		{"got no valid hint", retrying.and(play(httprecord.ValidHint).returns(lastError)), notReached},
		{"never retries", client(sends(unavailable, get), inSeconds.returns(lastError), hugeHint.returns(lastError)),
			neverRetried},
	})
}

func TestUnusableRetryAfter(t *testing.T) {
	const runs, fix = httprecord.HintRuns, "cap the seconds before multiplying"
	obeying := client(sends(unavailable, get, get), inSeconds.comesBackAfter(5*time.Second))
	backsOff := obeying.and(noHint.comesBackAfter(time.Second).times(runs))
	onlyWhenTold := obeying.and(noHint.returns(lastError).times(runs))
	limitedToAnHour := hugeHint.with(func(s *record.Series) { s.Horizon = time.Hour })
	atOnce := hugeHint.comesBackAfter(0)

	checkRule(t, "retry-after/unusable", []example{
		{"got no such hint", obeying, notReached},
		{"backs off as usual", backsOff.and(hugeHint.comesBackAfter(time.Second).times(runs)), passes},
		{"gives up", backsOff.and(hugeHint.returns(lastError).times(runs)), passes},
		{"waits for years", backsOff.and(limitedToAnHour.stuck(record.Outlasted)), passes},
		{"is sooner in all but one, by jitter", backsOff.and(atOnce.times(runs), hugeHint.comesBackAfter(time.Second)),
			passes},
		{"is sooner in too few series", backsOff.and(atOnce.times(runs - 1)), passes},
		{"is sooner than too few series",
			obeying.and(noHint.comesBackAfter(time.Second).times(runs-1), atOnce.times(runs)),
			passes},
		{"retries only when told, and caps the hint",
			onlyWhenTold.and(hugeHint.comesBackAfter(time.Minute).times(runs)),
			passes},

		{"overflows", backsOff.and(badHint.comesBackAfter(time.Second).times(runs), atOnce.times(runs)),
			fails("Retry-After: 9223372037, the client came back after 0s").withFix(fix).counting(runs, 2*runs)},
		{"takes a malformed hint for its least wait",
			backsOff.and(badHint.comesBackAfter(time.Millisecond).times(runs)),
			fails("Retry-After: soon, the client came back after 1ms").withFix(fix)},
		{"is compared only with its waits after the same status",
			backsOff.and(play(httprecord.NoHint).under(httprecord.Reply{Status: 429}).fail().comesBackAfter(0),
				atOnce.times(runs)),
			fails("came back after 0s").withFix(fix)},
		{"retries only when told, and overflows", onlyWhenTold.and(atOnce.times(runs)),
			fails("came back after 0s").withFix(fix)},
		{"panics", backsOff.and(hugeHint.stuck(record.Panicked)),
			fails("after 503 with Retry-After: 9223372037, the client panics").withFix(fix)},

		{"hangs with no hint", obeying.and(atOnce, noHint.stuck(record.Outlasted)),
			undecided("after 503, the client is still blocked")},
		{"spins", backsOff.and(limitedToAnHour.stuck(record.Spinning)), undecided("later hints were not tried")},
	})
}
