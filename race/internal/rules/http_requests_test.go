package rules_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

var (
	post = httprecord.Exchange{
		Method: "POST", URL: get.URL, Body: httprecord.Body{Size: 6, Hash: 1, Start: "parcel"}, Watched: true,
	}
	postWithKey = changed(post, func(e *httprecord.Exchange) { e.Key = "k1" })
	unsent      = changed(post, func(e *httprecord.Exchange) { e.Unsent = "ContentLength=6 with Body length 0" })
)

func changed(request httprecord.Exchange, edit func(*httprecord.Exchange)) httprecord.Exchange {
	edit(&request)
	return request
}

// sends is a long series of the requests, each of which gets the reply.
func sends(reply httprecord.Reply, requests ...httprecord.Exchange) story {
	s := play(record.Long).under(reply)
	for _, request := range requests {
		s = s.wait(time.Second).sending(request).fail()
	}
	return s.returns(lastError)
}

func unwatched(request httprecord.Exchange) httprecord.Exchange {
	return changed(request, func(e *httprecord.Exchange) { e.Watched = false })
}

func TestSameRequest(t *testing.T) {
	const rewind = "a body can be read only once"
	thirdIs := func(edit func(*httprecord.Exchange)) evidence {
		return client(sends(unavailable, post, post, changed(post, edit)))
	}
	afterDenial := func(edit func(*httprecord.Exchange)) evidence {
		denied := sends(httprecord.Reply{Status: 401}, post, changed(post, edit)).in(httprecord.FinalStatus)
		return client(sends(unavailable, post, post), denied)
	}
	closing := httprecord.Reply{Status: 503, Close: true}
	throughClone := sends(unavailable, unwatched(post), unwatched(post))

	checkRule(t, "same-request", []example{
		{"repeats a POST", client(sends(unavailable, post, post, post)), passes},
		{"a series with no request is passed over", client(sends(lost), sends(unavailable, post, post)), passes},
		{"repeats a GET", client(sends(unavailable, get, get)), passes},

		{"has a new token in its body after 401", afterDenial(func(e *httprecord.Exchange) { e.Body.Hash++ }), passes},
		{"logs in after 401", afterDenial(func(e *httprecord.Exchange) { *e = get }), passes},
		{"has no body left after 401", afterDenial(func(e *httprecord.Exchange) { e.Body = httprecord.Body{} }),
			fails("attempt 2 had an empty body").withFix(rewind)},

		{"changes the method", thirdIs(func(e *httprecord.Exchange) { e.Method = "GET" }),
			fails("attempt 3 was GET").withFix("build the URL once")},
		{"adds to the URL", thirdIs(func(e *httprecord.Exchange) { e.URL += "?a=1" }),
			fails(`attempt 3 was POST "http://server/labels?a=1"`).withFix("build the URL once")},
		{"empties the body", thirdIs(func(e *httprecord.Exchange) { e.Body = httprecord.Body{} }),
			fails("attempt 3 had an empty body, after one of 6 bytes").withFix(rewind)},
		{"changes the body", thirdIs(func(e *httprecord.Exchange) { e.Body = httprecord.Body{Size: 3, Hash: 2, Start: "cel"} }),
			fails(`attempt 3 had the body "cel", after "parcel"`)},
		{"cannot send a used body on a new connection",
			client(sends(unavailable, post, post), sends(closing, post, unsent).in(httprecord.Replies)),
			fails("attempt 2 could not be sent").withFix(rewind).counting(1, 2)},

		{"through a cloned Transport, keep-alive may hide a used body", client(throughClone),
			undecided("no retry arrived after Connection: close")},
		{"unless it arrived on a new connection too",
			client(throughClone, sends(closing, unwatched(post), unwatched(post)).in(httprecord.Replies)), passes},
		{"or there is no body", client(sends(unavailable, unwatched(get), unwatched(get))), passes},
		{"a change that was seen stands", client(sends(unavailable, unwatched(post), unwatched(get))),
			fails("attempt 2 was GET").withFix("build the URL once")},
		{"never retries", client(sends(unavailable, get)), neverRetried},
		{"has a reason not to", client(sends(unavailable, post)), doesNotApply("does not repeat a POST")},
		{"or says that it means not to", client(sends(unavailable, get)).meant(record.Intent{Attempts: 1}),
			doesNotApply("one attempt is meant")},
	})
}

func TestSameIdempotencyKey(t *testing.T) {
	newKey := changed(post, func(e *httprecord.Exchange) { e.Key = "k2" })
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
		{"has no key", client(sends(lost, post, post)), doesNotApply("the first request has no idempotency key")},
		{"never retries", client(sends(lost, postWithKey)), neverRetried},
	})
}

// RFC 9110, section 9.2.2: PUT, DELETE and the safe methods may be repeated. Others
// only with some means to know that this is harmless, which a key is.
func TestNoUnsafeRepeat(t *testing.T) {
	twice := func(reply httprecord.Reply, method string) evidence {
		request := changed(post, func(e *httprecord.Exchange) { e.Method = method })
		return client(sends(reply, request, request))
	}
	safe := doesNotApply("no POST or PATCH, or it has an idempotency key")
	refusedThenLost := play(httprecord.Replies).under(lost).sending(post).attempt(false, unavailable).givesUpAfter()

	patchIf := func(header, value string) httprecord.Exchange {
		return changed(post, func(e *httprecord.Exchange) { e.Method, e.Header = "PATCH", http.Header{header: {value}} })
	}
	v7, anyTag := patchIf("If-Match", `"v7"`), patchIf("If-Match", "*")
	since, absent := patchIf("If-Unmodified-Since", "Sat, 01 Jan 2000 00:00:00 GMT"), patchIf("If-None-Match", "*")
	late := play(httprecord.Replies).under(unavailable).sending(post).
		with(func(s *record.Series) { s.SlowAttempts = 1 }).fail()
	refused := client(sends(unavailable, post, post))

	checkRule(t, "no-unsafe-repeat/timeout", []example{
		{"waits for the refusal", refused.and(late.givesUpAfter()), passes},
		{"hangs up, and sends it again", refused.and(late.withLast(func(a *record.Attempt) { a.CutShort = true }).givesUpAfter()),
			fails("was still working on it")},
		{"sends a second beside it", refused.and(late.withLast(func(a *record.Attempt) { a.End = time.Hour }).givesUpAfter()),
			fails("was still working on it")},
	})
	checkRule(t, "no-unsafe-repeat/lost", []example{
		{"gives up when in doubt", client(sends(lost, post)), passes},
		{"repeats after 429 and 503 only",
			client(sends(lost, post), sends(tooMany, post, post), sends(unavailable, post, post), refusedThenLost),
			passes},
		{"looks the outcome up", client(sends(lost, post, get, get)), passes},
		{"its repeat never reached the server", client(sends(lost, post, unsent)), passes},
	})
	checkRule(t, "no-unsafe-repeat", []example{
		{"If-Match", client(sends(lost, v7, v7)), safe},
		{"If-Unmodified-Since", client(sends(lost, since, since)), safe},
		{"If-None-Match: *", client(sends(lost, absent, absent)), safe},
		{"If-Match: *", client(sends(lost, anyTag, anyTag)), fails("sent a PATCH")},
		{"If-Match, read anew", client(sends(lost, v7, patchIf("If-Match", `"v8"`))), fails("sent a PATCH")},

		{"POST after a lost connection", twice(lost, "POST"),
			fails("attempt 2 sent a POST with no idempotency key again, after a lost connection")},
		{"POST after a lost body", twice(httprecord.Reply{Status: 200, Lost: true}, "POST"), fails("in the body of a 200")},
		{"POST after 500", twice(httprecord.Reply{Status: 500}, "POST"), fails("again, after 500")},
		{"POST after 502", twice(httprecord.Reply{Status: 502}, "POST"), fails("again, after 502")},
		{"POST after 504", twice(httprecord.Reply{Status: 504}, "POST"), fails("again, after 504")},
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
	after := func(status int, requests ...httprecord.Exchange) story {
		return sends(httprecord.Reply{Status: status}, requests...).in(httprecord.FinalStatus)
	}
	refusedThenFinal := play(httprecord.FinalStatus).under(httprecord.Reply{Status: 400}).
		attempt(false, unavailable).givesUpAfter()

	bearing := func(token string) httprecord.Exchange {
		return changed(get, func(e *httprecord.Exchange) { e.Header = http.Header{"Authorization": {token}} })
	}
	afterLogin := changed(get, func(e *httprecord.Exchange) { e.AfterAside = true })
	endless := func(status int) story {
		return after(status, get, afterLogin).succeed().returns(noError)
	}
	meaning := func(status int) record.Intent {
		return record.Intent{Retries: []record.Failure{httprecord.Reply{Status: status}}}
	}

	checkRule(t, "stops-on-final-status/unauthorized", []example{
		{"tries a few times", retrying.and(after(401, get, get, get)), passes},
		{"never stops", retrying.and(endless(401)), fails("still trying after 2 replies of 401")},
		{"was too slow to show a limit", retrying.and(endless(401).with(func(s *record.Series) { s.Hurried = true })),
			undecided("too slow on the real clock")},
		{"is meant not to", retrying.and(endless(401)).meant(meaning(401)), doesNotApply("the intent has it retried")},
	})
	checkRule(t, "stops-on-final-status/forbidden", []example{
		{"has a new token", retrying.and(after(403, bearing("a"), bearing("b"))), passes},
		{"logs in again", retrying.and(after(403, get, afterLogin)), passes},
		{"has the same token", retrying.and(after(403, bearing("a"), bearing("a"))), fails("with the same credentials")},
		{"never stops", retrying.and(endless(403).withReply(func(e *httprecord.Exchange) { e.AfterAside = true })),
			fails("still trying")},
	})
	checkRule(t, "stops-on-final-status/invalid", []example{
		{"is meant to retry 400", retrying.and(after(400, get, get), after(422, get)).meant(meaning(400)), passes},
		{"stops", retrying.and(after(400, get), after(422, get), refusedThenFinal), passes.counting(0, 3)},
		{"retries 409", retrying.and(after(400, get), after(409, postWithKey, postWithKey)), passes},
		{"retries 400", retrying.and(after(400, get, get)), fails("attempt 2 followed a 400")},
		{"retries 422", retrying.and(after(400, get), after(422, get, get)), fails("attempt 2 followed a 422")},
		{"got no such status", retrying, notReached},
	})
}

func TestBodiesClosed(t *testing.T) {
	open := changed(get, func(e *httprecord.Exchange) { e.Open = true })
	checkRule(t, "bodies-closed", []example{
		{"closes all", client(sends(unavailable, get, get)), passes},
		{"not before a retry", client(sends(unavailable, open, get)),
			fails("the response to attempt 1 was still open")},
		{"not on giving up", client(sends(unavailable, get, open)), fails("the response to attempt 2 was still open")},
		{"not when cancelled",
			client(sends(unavailable, get, get), sends(unavailable, open).in(httprecord.CancelAtResponse)),
			fails("was still open").counting(1, 2)},
		{"not on any other way out", client(sends(unavailable, get, get)).and(
			sends(unavailable, open).inEach(record.CancelInWait, record.Success, httprecord.Replies,
				httprecord.FinalStatus, httprecord.ValidHint)...),
			fails("was still open").counting(5, 6)},
		{"clones the Transport", client(sends(unavailable, unwatched(get))),
			undecided("no response could be followed")},
		{"never returns", client(play(record.Long).under(unavailable).sending(open).fail().stuck(record.Panicked)),
			notReached},
	})
}
