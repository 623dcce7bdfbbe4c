package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

var (
	post = record.Exchange{
		Method: "POST", URL: get.URL, Body: record.Body{Size: 6, Hash: 1, Start: "parcel"}, Watched: true,
	}
	postWithKey = changed(post, func(e *record.Exchange) { e.Key = "k1" })
	unsent      = changed(post, func(e *record.Exchange) { e.Unsent = "ContentLength=6 with Body length 0" })
)

func changed(request record.Exchange, edit func(*record.Exchange)) record.Exchange {
	edit(&request)
	return request
}

// sends is a long series of the requests, each of which gets the reply.
func sends(reply record.Reply, requests ...record.Exchange) story {
	s := play(record.Long).under(reply)
	for _, request := range requests {
		s = s.wait(time.Second).sending(request).fail()
	}
	return s.returns(lastError)
}

func unwatched(request record.Exchange) record.Exchange {
	return changed(request, func(e *record.Exchange) { e.Watched = false })
}

func TestSameRequest(t *testing.T) {
	const rewind = "a body can be read only once"
	thirdIs := func(edit func(*record.Exchange)) evidence {
		return client(sends(unavailable, post, post, changed(post, edit)))
	}
	closing := record.Reply{Status: 503, Close: true}
	throughClone := sends(unavailable, unwatched(post), unwatched(post))

	checkRule(t, "same-request", []example{
		{"repeats a POST", client(sends(unavailable, post, post, post)), passes},
		{"a series with no request is passed over", client(sends(lost), sends(unavailable, post, post)), passes},
		{"repeats a GET", client(sends(unavailable, get, get)), passes},

		{"changes the method", thirdIs(func(e *record.Exchange) { e.Method = "GET" }),
			fails("attempt 3 was GET").withFix("build the URL once")},
		{"adds to the URL", thirdIs(func(e *record.Exchange) { e.URL += "?a=1" }),
			fails(`attempt 3 was POST "http://server/labels?a=1"`).withFix("build the URL once")},
		{"empties the body", thirdIs(func(e *record.Exchange) { e.Body = record.Body{} }),
			fails("attempt 3 had an empty body, after one of 6 bytes").withFix(rewind)},
		{"changes the body", thirdIs(func(e *record.Exchange) { e.Body = record.Body{Size: 3, Hash: 2, Start: "cel"} }),
			fails(`attempt 3 had the body "cel", after "parcel"`)},
		{"cannot send a used body on a new connection",
			client(sends(unavailable, post, post), sends(closing, post, unsent).in(record.Replies)),
			fails("attempt 2 could not be sent").withFix(rewind).counting(1, 2)},

		{"through a cloned Transport, keep-alive may hide a used body", client(throughClone),
			undecided("no retry arrived after Connection: close")},
		{"unless it arrived on a new connection too",
			client(throughClone, sends(closing, unwatched(post), unwatched(post)).in(record.Replies)), passes},
		{"or there is no body", client(sends(unavailable, unwatched(get), unwatched(get))), passes},
		{"a change that was seen stands", client(sends(unavailable, unwatched(post), unwatched(get))),
			fails("attempt 2 was GET").withFix("build the URL once")},
		{"never retries", client(sends(unavailable, post)), neverRetried},
	})
}

func TestSameIdempotencyKey(t *testing.T) {
	newKey := changed(post, func(e *record.Exchange) { e.Key = "k2" })
	checkRule(t, "same-idempotency-key", []example{
		{"keeps its key", client(sends(lost, postWithKey, postWithKey)), passes},
		{"has a new key for each call",
			client(sends(lost, postWithKey, postWithKey), sends(unavailable, newKey, newKey)),
			passes},
		{"a series with no request is passed over", client(sends(lost, postWithKey, postWithKey), sends(unavailable)),
			passes},
		{"makes a new key", client(sends(lost, postWithKey, postWithKey, newKey)),
			fails(`attempt 3 had the key "k2", after "k1"`)},
		{"drops its key", client(sends(lost, postWithKey, post)), fails(`attempt 2 had the key "", after "k1"`)},
		{"has no key", client(sends(lost, post, post)), doesNotApply("the first request has no Idempotency-Key")},
		{"never retries", client(sends(lost, postWithKey)), neverRetried},
	})
}

// RFC 9110, section 9.2.2: PUT, DELETE and the safe methods may be repeated. Others
// only with some means to know that this is harmless, which a key is.
func TestNoUnsafeRepeat(t *testing.T) {
	twice := func(reply record.Reply, method string) evidence {
		request := changed(post, func(e *record.Exchange) { e.Method = method })
		return client(sends(reply, request, request))
	}
	safe := doesNotApply("no POST or PATCH, or it has an idempotency key")
	refusedThenLost := play(record.Replies).under(lost).sending(post).attempt(false, unavailable).givesUpAfter()

	checkRule(t, "no-unsafe-repeat", []example{
		{"gives up when in doubt", client(sends(lost, post)), passes},
		{"repeats after 429 and 503 only",
			client(sends(lost, post), sends(tooMany, post, post), sends(unavailable, post, post), refusedThenLost),
			passes},
		{"looks the outcome up", client(sends(lost, post, get, get)), passes},
		{"its repeat never reached the server", client(sends(lost, post, unsent)), passes},

		{"POST after a lost connection", twice(lost, "POST"),
			fails("attempt 2 sent a POST with no idempotency key again, after a lost connection")},
		{"POST after a lost body", twice(record.Reply{Status: 200, Lost: true}, "POST"), fails("in the body of a 200")},
		{"POST after 500", twice(record.Reply{Status: 500}, "POST"), fails("again, after 500")},
		{"POST after 502", twice(record.Reply{Status: 502}, "POST"), fails("again, after 502")},
		{"POST after 504", twice(record.Reply{Status: 504}, "POST"), fails("again, after 504")},
		{"PATCH", twice(lost, "PATCH"), fails("sent a PATCH")},

		{"GET", twice(lost, "GET"), safe},
		{"PUT", twice(lost, "PUT"), safe},
		{"DELETE", twice(lost, "DELETE"), safe},
		{"POST with a key", client(sends(lost, postWithKey, postWithKey)), safe},
		{"was never left in doubt", twice(unavailable, "POST"), notReached},
	})
}

// The Idempotency-Key draft, section 2.7: after 400 and 422 a request must be
// corrected, but after 409 it may be sent again as it is.
func TestStopsOnFinalStatus(t *testing.T) {
	retrying := client(sends(unavailable, get, get))
	after := func(status int, requests ...record.Exchange) story {
		return sends(record.Reply{Status: status}, requests...).in(record.FinalStatus)
	}
	refusedThenFinal := play(record.FinalStatus).under(record.Reply{Status: 400}).
		attempt(false, unavailable).givesUpAfter()

	checkRule(t, "stops-on-final-status", []example{
		{"stops", retrying.and(after(400, get), after(422, get), refusedThenFinal), passes.counting(0, 3)},
		{"retries 409", retrying.and(after(400, get), after(409, postWithKey, postWithKey)), passes},
		{"retries 400", retrying.and(after(400, get, get)), fails("attempt 2 followed a 400")},
		{"retries 422", retrying.and(after(400, get), after(422, get, get)), fails("attempt 2 followed a 422")},
		{"got no such status", retrying, notReached},
	})
}

func TestBodiesClosed(t *testing.T) {
	open := changed(get, func(e *record.Exchange) { e.Open = true })
	checkRule(t, "bodies-closed", []example{
		{"closes all", client(sends(unavailable, get, get)), passes},
		{"not before a retry", client(sends(unavailable, open, get)),
			fails("the response to attempt 1 was still open")},
		{"not on giving up", client(sends(unavailable, get, open)), fails("the response to attempt 2 was still open")},
		{"not when cancelled",
			client(sends(unavailable, get, get), sends(unavailable, open).in(record.CancelAtResponse)),
			fails("was still open").counting(1, 2)},
		{"not on any other way out", client(sends(unavailable, get, get)).and(
			sends(unavailable, open).inEach(record.CancelInWait, record.Success, record.Replies,
				record.FinalStatus, record.ValidHint)...),
			fails("was still open").counting(5, 6)},
		{"clones the Transport", client(sends(unavailable, unwatched(get))),
			undecided("no response could be followed")},
		{"never returns", client(play(record.Long).under(unavailable).sending(open).fail().stuck(record.Panicked)),
			notReached},
	})
}
