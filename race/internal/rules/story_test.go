package rules_test

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// story builds the record of one series, event by event, and runs nothing:
//
//	play(record.CancelInWait).at(1).fail().end().wait(time.Second).returns(contextError)
//
// is a series whose context was to end in wait 1. Attempt 1 failed, the context
// ended, and a second later the loop returned ctx.Err(). Each method returns a copy.
type story struct {
	series  record.Series
	now     time.Duration
	request *httprecord.Exchange // what a client sends next
	copies  int
}

// What a subject can return.
var (
	noError      = record.Result{}
	lastError    = record.Result{Failed: true, Text: "op failed", WrapsLastError: true}
	contextError = record.Result{Failed: true, Text: "context canceled", IsContextError: true, WrapsContextError: true}
	wrappedError = record.Result{Failed: true, Text: "retry: context canceled", Type: "*fmt.wrapError",
		WrapsContextError: true}
	causeError = record.Result{Failed: true, Text: record.CauseText, WrapsCause: true}
)

// The failures under which a client's waits are probed.
var (
	unavailable = httprecord.Reply{Status: 503}
	tooMany     = httprecord.Reply{Status: 429, Delay: 2 * time.Second}
	lost        = httprecord.Reply{Lost: true}
)

var get = httprecord.Exchange{Method: "GET", URL: "http://server/labels", Watched: true}

func play(e record.Experiment) story {
	return story{series: record.Series{Plan: record.Plan{Experiment: e, SucceedAt: record.LongLoop}}, copies: 1}
}

// with changes any field of the record.
func (s story) with(edit func(*record.Series)) story {
	s.series.Attempts = slices.Clone(s.series.Attempts)
	edit(&s.series)
	return s
}

// withLast changes the latest attempt.
func (s story) withLast(edit func(*record.Attempt)) story {
	return s.with(func(r *record.Series) { edit(&r.Attempts[len(r.Attempts)-1]) })
}

// withReply changes the latest exchange.
func (s story) withReply(edit func(*httprecord.Exchange)) story {
	return s.withLast(func(a *record.Attempt) { a.Detail = changed(httprecord.ExchangeOf(*a), edit) })
}

// times puts n such series into the evidence.
func (s story) times(n int) story {
	s.copies = n
	return s
}

// in moves the series to another experiment.
func (s story) in(e record.Experiment) story {
	return s.with(func(r *record.Series) { r.Experiment = e })
}

// inEach is the same series in each of the experiments.
func (s story) inEach(experiments ...record.Experiment) (stories []story) {
	for _, e := range experiments {
		stories = append(stories, s.in(e))
	}
	return stories
}

// at plans the context's end for attempt or wait n, and a success for the next attempt.
func (s story) at(n int) story {
	s.series.N = n
	return s.succeedingAt(n + 1)
}

func (s story) succeedingAt(n int) story {
	s.series.SucceedAt = n
	return s
}

// under makes it a client's series, in which the server fails with the reply.
func (s story) under(failure httprecord.Reply) story {
	s.series.Failure = failure
	return s.sending(get)
}

func (s story) sending(request httprecord.Exchange) story {
	s.request = &request
	return s
}

func (s story) wait(d time.Duration) story {
	s.now += d
	return s
}

// attempt takes no time.
func (s story) attempt(succeeds bool, reply record.Failure) story {
	a := record.Attempt{Start: s.now, End: s.now, Over: true, Succeeds: succeeds}
	if s.request != nil {
		exchange := *s.request
		exchange.Reply, _ = reply.(httprecord.Reply)
		a.Detail, a.Hinted = exchange, exchange.RetryAfter != ""
	}
	s.series.Attempts = append(slices.Clip(s.series.Attempts), a)
	return s
}

func (s story) fail() story { return s.attempt(false, s.series.Failure) }

func (s story) succeed() story { return s.attempt(true, httprecord.Reply{Status: 200}) }

// retries is a failed attempt before each of the waits.
func (s story) retries(waits ...time.Duration) story {
	for _, w := range waits {
		s = s.fail().wait(w)
	}
	return s
}

// givesUpAfter is a failed attempt on both sides of each wait, and then the last error.
func (s story) givesUpAfter(waits ...time.Duration) story {
	return s.retries(waits...).fail().returns(lastError)
}

// end ends the context.
func (s story) end() story {
	s.series.Ended, s.series.EndedAt, s.series.AttemptsAtEnd = true, s.now, len(s.series.Attempts)
	return s
}

// endInAttempt ends the context during the latest attempt, which sees that.
func (s story) endInAttempt() story {
	return s.end().withLast(func(a *record.Attempt) { a.Cancelled, a.SawCancel = true, true })
}

func (s story) returns(result record.Result) story {
	s.series.Returned, s.series.ReturnedAt, s.series.Result = true, s.now, result
	return s
}

// stuck ends the series without a return.
func (s story) stuck(trouble record.Trouble) story {
	s.series.Trouble, s.series.TroubleAt = trouble, s.now
	return s
}

func seconds(lengths ...float64) (waits []time.Duration) {
	for _, length := range lengths {
		waits = append(waits, time.Duration(length*float64(time.Second)))
	}
	return waits
}

func repeated(n int, length float64) []time.Duration { return slices.Repeat(seconds(length), n) }

// Most examples are of a loop that makes three attempts, with waits of 1 s and 2 s.
var (
	usualWaits = seconds(1, 2)
	long       = play(record.Long).givesUpAfter(usualWaits...)
)

// failedAt is that loop as attempt n fails, in an experiment aimed at attempt or wait n.
func failedAt(e record.Experiment, n int) story {
	return play(e).at(n).retries(usualWaits[:n-1]...).fail()
}

func stopsInAttempt(n int) story {
	return failedAt(record.CancelInAttempt, n).endInAttempt().returns(contextError)
}

func stopsInWait(n int) story { return failedAt(record.CancelInWait, n).end().returns(contextError) }

// tied is that loop when its context ends just as wait n does.
func tied(e record.Experiment, n int) story { return failedAt(e, n).wait(usualWaits[n-1]).end() }
