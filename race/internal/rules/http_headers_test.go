package rules_test

import (
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/race/internal/httprecord"
)

func TestSameHeaders(t *testing.T) {
	// sending has the header's lines in each attempt.
	sending := func(name string, attempts ...[]string) evidence {
		var requests []httprecord.Exchange
		for _, lines := range attempts {
			requests = append(requests, changed(get, func(e *httprecord.Exchange) { e.Header = http.Header{name: lines} }))
		}
		return client(sends(unavailable, requests...))
	}
	type lines = []string

	checkRule(t, "same-request/headers", []example{
		{"signs afresh", sending("Authorization", lines{"Sig a"}, lines{"Sig b"}), passes},
		{"marks a retry", sending("X-Retry", nil, lines{"1"}, lines{"2"}), passes},
		{"gains a field once", sending("X-Sdk", lines{"n=1"}, lines{"n=2; ttl=9"}, lines{"n=3; ttl=9"}), passes},
		{"counts up to its limit", sending("X-Try", lines{"2 of 3"}, lines{"3 of 3"}), passes},
		{"says why, and then more", sending("X-Why", nil, lines{"busy"}, lines{"busy again"}), passes},
		{"grows twice, but is written anew", sending("X-Why", nil, lines{"busy"}, lines{"still busy"}), passes},
		{"tells its wait", sending("X-Waited", lines{"1"}, lines{"10"}, lines{"100"}), passes},
		{"drops its framing", sending("Expect", lines{"100-continue"}, nil), passes},
		{"tries without a token that was refused", client(sends(httprecord.Reply{Status: 401},
			changed(get, func(e *httprecord.Exchange) { e.Header = http.Header{"Authorization": {"a"}} }), get)), passes},

		{"loses one", sending("Authorization", lines{"Sig a"}, nil), fails("attempt 2 had no Authorization header")},
		{"empties one", sending("Authorization", lines{"Sig a"}, lines{""}), fails("had no Authorization header")},
		{"adds a line", sending("Signature", lines{"a"}, lines{"a", "b"}), fails("the Signature header piles up")},
		{"repeats a cookie", sending("Cookie", lines{"a=1"}, lines{"a=1; a=1"}), fails("3 bytes in attempt 1, and 8 in")},
		{"repeats a prefix", sending("Authorization", lines{"Bearer t"}, lines{"Bearer Bearer t"}), fails("piles up")},
		{"keeps appending", sending("X-Trace", lines{"p"}, lines{"p, q"}, lines{"p, q, r"}), fails("and 7 in attempt 3")},
		{"with nothing between", sending("X-Path", lines{"/a"}, lines{"/a/a"}, lines{"/a/a/a"}), fails("piles up")},
		{"loses its name", sending("User-Agent", lines{"sdk"}, lines{"Go-http-client/1.1"}), fails("had no User-Agent")},
	})
}
