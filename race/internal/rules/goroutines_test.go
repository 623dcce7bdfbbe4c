package rules_test

import (
	"testing"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

func TestNoGoroutineLeft(t *testing.T) {
	leaving := func(s story, state string) story {
		return s.with(func(r *record.Series) { r.Left = "goroutine 7 [" + state + "]:\nmain.work()" })
	}
	correct := loop(long, stopsInWait(1))
	leak := leaving(stopsInWait(2), "select")
	left := fails("a goroutine was still there after the loop returned")

	checkRule(t, "no-goroutine-left", []example{
		{"leaves none", correct, passes.counting(0, 2)},
		{"the check's own context keeps some waiting", correct.and(
			leaving(holdsBack(record.TieBySlowDone, 1), "select"), leaving(holdsBack(record.TieByExpiry, 1), "select")),
			passes},
		{"a series that hangs is another rule's business",
			correct.and(leaving(failedAt(record.CancelInWait, 2).end().stuck(record.Outlasted), "select")), passes},

		{"leaves one each time", correct.and(leak.times(2)), left.counting(2, 4)},
		{"leaves one on a live context", loop(leaving(long, "select").times(2)), left},
		{"leaves one in ties, after a success, and after slow attempts",
			correct.and(leak.inEach(record.TieByClock, record.FindDoneCall, record.Success, record.Slow)...),
			left.counting(4, 6)},
		{"a client leaves one after some replies", client(sends(unavailable, get, get)).and(
			leaving(sends(lost, get), "select").times(2).inEach(httprecord.Replies, httprecord.FinalStatus)...),
			fails("still there after the client returned").counting(4, 5)},
		{"leaves a sender", correct.and(leaving(stopsInWait(2), "chan send (durable)").times(2)),
			left.withFix("give the channel a buffer")},
		{"leaves a sleeper", correct.and(leaving(stopsInWait(2), "sleep").times(2)),
			left.withFix("do not sleep on another goroutine")},

		{"leaves one, so far", correct.and(leak),
			undecided("may be started on first use").wanting(leak.series.Times(15))},
		{"leaves one in each of three ways, so far",
			correct.and(leak.inEach(record.CancelInWait, record.Success, record.Slow)...),
			undecided("may be started on first use").wanting(leak.series.Times(15),
				leak.in(record.Success).series.Times(15), leak.in(record.Slow).series.Times(15))},
		{"starts one in its first call, and one when first cancelled",
			loop(leaving(long, "select"), long.times(15), leak, stopsInWait(2).times(15)),
			undecided("start it before the check")},
		{"starts one in its first call", loop(leaving(long, "select"), long.times(15), stopsInWait(1)),
			passesBut("the first call started a goroutine that stays")},
		{"leaves one later, and never again", correct.and(leak, stopsInWait(2).times(15)),
			undecided("start it before the check\ngoroutine 7")},
		{"was never cancelled", loop(long), notReached},
	})
}

func TestNoGoroutineStarted(t *testing.T) {
	starting := func(s story) story { return s.with(func(r *record.Series) { r.Started = 2 }) }
	const recounts = record.StartRecounts

	checkRule(t, "no-goroutine-started", []example{
		{"starts none", loop(long, stopsInWait(1).times(recounts)), passes},
		{"starts some whenever it is cancelled", loop(long, starting(stopsInWait(1)).times(recounts)),
			fails("the loop started 2 goroutine(s)").counting(recounts, recounts+1)},
		{"starts some on the other ways out", loop(long).and(starting(long).times(recounts).
			inEach(record.Success, record.CancelBeforeStart, record.CancelInAttempt)...),
			fails("the loop started 2 goroutine(s)").counting(3*recounts, 3*recounts+1)},
		{"a start that is once absent was not the loop's",
			loop(long, starting(stopsInWait(1)).times(recounts), stopsInWait(1)), passes},
		{"nor is one that was too seldom recounted", loop(long, starting(stopsInWait(1)).times(recounts-1)), passes},
		{"in a parallel test", loop(long).with(inParallel), undecided("remove t.Parallel")},
		{"on Go 1.25", loop(long).with(func(e *record.Evidence) { e.StartsCounted = false }), undecided("Go 1.26")},
		{"never calls op", loop(play(record.Long).returns(noError)), notReached},
		{"never returns", loop(play(record.Long).fail().stuck(record.Panicked)), notReached},
	})
}
