package labelcall

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/retry"
)

var intent = Intent{RequestID: "r-1", ParcelID: "p-1", IdempotencyKey: "k 1&2"}

func hinted(status int, retryAfter string) reply {
	return reply{status: status, header: http.Header{"Retry-After": {retryAfter}}}
}

func redirect(status int) reply {
	return reply{status: status, header: http.Header{"Location": {"/elsewhere"}}}
}

func TestMapping(t *testing.T) {
	const stop, lookup, again = retry.ActionStop, retry.ActionLookup, retry.ActionRetry
	for name, c := range map[string]struct {
		replies       []reply
		posts, status int
		action        retry.RetryAction
		label         string
		err           error
	}{
		"created":                 {[]reply{created}, 1, 201, stop, "L1", nil},
		"409, 429, created":       {[]reply{{status: 409}, {status: 429}, created}, 3, 201, stop, "L1", nil},
		"503 after the commit":    {[]reply{{commit: true, status: 503}, created}, 2, 201, stop, "L1", nil},
		"always busy":             {[]reply{busy}, 3, 503, again, "", retry.ErrAttemptsExhausted},
		"400":                     {[]reply{{status: 400}}, 1, 400, stop, "", ErrRejected},
		"422 with a hint":         {[]reply{hinted(422, "900")}, 1, 422, stop, "", ErrRejected},
		"401 after the commit":    {[]reply{{commit: true, status: 503}, {status: 401}}, 2, 401, lookup, "", nil},
		"422 after 409":           {[]reply{{commit: true, status: 409}, {status: 422}}, 2, 422, lookup, "", nil},
		"408, created":            {[]reply{{status: 408}, created}, 2, 201, stop, "L1", nil},
		"always 408":              {[]reply{{status: 408}}, 3, 408, again, "", retry.ErrAttemptsExhausted},
		"500":                     {[]reply{{commit: true, status: 500}}, 1, 500, lookup, "", nil},
		"504":                     {[]reply{{status: 504}}, 1, 504, lookup, "", nil},
		"lost response":           {[]reply{{commit: true}}, 1, 0, lookup, "", nil},
		"reused connection dies":  {[]reply{busy, busy, {}}, 3, 503, lookup, "", nil},
		"garbled label":           {[]reply{{commit: true, status: 201, body: `{"label`}}, 1, 201, lookup, "", nil},
		"accepted, with no label": {[]reply{{status: 202}}, 1, 202, lookup, "", nil},
		"301":                     {[]reply{redirect(301)}, 1, 301, lookup, "", nil},
		"302":                     {[]reply{redirect(302)}, 1, 302, lookup, "", nil},
		"303":                     {[]reply{redirect(303)}, 1, 303, lookup, "", nil},
		"307":                     {[]reply{redirect(307)}, 1, 307, lookup, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			server := startServer(inOrder(c.replies...))
			defer server.Close()
			client, openBodies := server.client()

			got, err := client.Create(t.Context(), intent)
			sentAsWanted := got.Attempts == c.posts && got.LastStatus == c.status
			endedAsWanted := got.Decision.Action == c.action && got.Label == c.label && errors.Is(err, c.err)
			if !sentAsWanted || !endedAsWanted {
				t.Errorf("got %+v, %v\nwant %+v", got, err, c)
			}
			want := slices.Repeat([]post{{"k 1&2", `{"request_id":"r-1","parcel_id":"p-1"}`}}, c.posts)
			if posts, _ := server.seen("r-1"); !slices.Equal(posts, want) {
				t.Errorf("the server saw %q, want %q", posts, want)
			}
			if n := openBodies.Load(); n != 0 {
				t.Errorf("%d response bodies are open", n)
			}
		})
	}
}

// This is the faulty client that counting POSTs at the server must catch.
func TestNetHTTPResendsWhenGetBodyIsSet(t *testing.T) {
	server := startServer(inOrder(busy, busy, reply{}))
	defer server.Close()
	client, _ := server.client()
	transport := client.Transport
	client.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(req.Body)
		resendable, _ := http.NewRequestWithContext(req.Context(), req.Method, req.URL.String(), bytes.NewReader(body))
		resendable.Header = req.Header
		return transport.RoundTrip(resendable)
	})

	got, err := client.Create(t.Context(), intent)
	if posts, _ := server.seen("r-1"); got.Attempts != 3 || len(posts) <= 3 {
		t.Errorf("%d attempts made %d POSTs (%v), want more POSTs than attempts", got.Attempts, len(posts), err)
	}
}

func TestHintIsNeverShortened(t *testing.T) {
	server := startServer(inOrder(hinted(429, "60"), hinted(503, "61"), created))
	defer server.Close()
	client, _ := server.client()
	var waits []time.Duration
	client.NewTimer = func(d time.Duration) retry.RetryTimer {
		waits = append(waits, d)
		return retry.NewTimer(0)
	}

	got, err := client.Create(t.Context(), intent)
	handedBack := errors.Is(err, ErrRetryLater) && got.RetryAfter == 61*time.Second
	if !handedBack || got.Attempts != 2 || !slices.Equal(waits, []time.Duration{time.Minute}) {
		t.Errorf("got %+v, %v, after waits of %v", got, err, waits)
	}
}

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2031, time.March, 4, 10, 0, 0, 400e6, time.UTC)
	for header, seconds := range map[string]uint64{
		"7": 7, "0": 0, "86400": 86400, "99999999999999999999999": mostSeconds,
		"Tue, 04 Mar 2031 10:00:30 GMT":   30,
		"Tuesday, 04-Mar-31 10:00:30 GMT": 30,
		"Tue Mar  4 10:00:30 2031":        30,
		"Fri, 31 Dec 9999 23:59:59 GMT":   mostSeconds,
		"Tue, 04 Mar 2031 09:59:59 GMT":   0,
		"":                                0, "-5": 0, "+5": 0, "1.5": 0, "soon": 0, "99999999999999999999999x": 0,
	} {
		if got, want := parseRetryAfter(header, now), time.Duration(seconds)*time.Second; got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func TestCancelAfterCommitLeavesALabelToLookUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := startServer(inOrder(busy, reply{commit: true, hangUp: cancel}))
	defer server.Close()
	client, _ := server.client()

	got, err := client.Create(ctx, intent)
	noAnswer := errors.Is(err, context.Canceled) && got.Decision == retry.RetryDecision{} && got.Label == ""
	if !noAnswer || got.LastStatus != 503 || !errors.Is(got.LastErr, context.Canceled) {
		t.Errorf("got %+v, %v", got, err)
	}
	if label, err := client.Lookup(t.Context(), intent); label != "L1" {
		t.Errorf("lookup found %q, %v", label, err)
	}
}

func TestAttemptsStopWhenTheInboundClientHangsUp(t *testing.T) {
	server := startServer(inOrder(busy))
	defer server.Close()
	inbound, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	client, _ := server.client()
	client.NewTimer = func(time.Duration) retry.RetryTimer {
		hangUp()
		return retry.NewTimer(time.Minute)
	}

	outcome := make(chan error, 1)
	front := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := client.Create(r.Context(), intent)
		outcome <- err
	}))
	defer front.Close()
	req, _ := http.NewRequestWithContext(inbound, http.MethodGet, front.URL, nil)
	if resp, err := front.Client().Do(req); err == nil {
		_ = resp.Body.Close()
	}

	err := <-outcome
	if posts, _ := server.seen("r-1"); !errors.Is(err, context.Canceled) || len(posts) != 1 {
		t.Errorf("got %v after %d POSTs, want cancellation after 1", err, len(posts))
	}
}
