// Package clients puts public HTTP clients through race.CheckHTTP, each with its
// default retry settings and again tuned.
//
// To add a client, write an adapter file like retryablehttp.go, add its row to
// clients, and run make survey.
package clients

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

func clients() []client {
	return []client{
		retryableHTTP,
		restyClient,
		azureCore,
		failsafeHTTP,
		heimdallClient,
		rehttpClient,
	}
}

// client is one version of a public HTTP client.
type client struct {
	name, module string
	// tuned is the best that its options and hooks allow. They choose whether and
	// how long to wait; the loop, its waiting and its errors stay the client's.
	defaults, tuned form
}

// form is one set-up of a client.
type form struct {
	// send makes the request through base, retries included. It returns nil only
	// for a 2xx whose body it has read.
	send  func(ctx context.Context, base *http.Client, url string, r request) error
	setUp string
	// faults pins the rules that it breaks.
	faults []matrix.Fault
}

func repeatsAnyMethod(where string) matrix.Fault {
	return matrix.Fault{Rule: unsafeRepeat, Where: where, What: "it retries whatever the method."}
}

// request is what a client is asked to send.
type request struct {
	name, method, body, key string
	onlyFor                 string // the one rule that it is sent for, or "" for all
}

const unsafeRepeat = "no-unsafe-repeat"

// requests returns one of each kind that the rules tell apart.
func requests() []request {
	const order = `{"parcel":"p1"}`
	return []request{
		{name: "GET", method: http.MethodGet},
		{name: "POST with a key", method: http.MethodPost, body: order, key: "k1"},
		// A careful client never retries this one, which leaves other rules nothing to judge.
		{name: "POST with no key", method: http.MethodPost, body: order, onlyFor: unsafeRepeat},
	}
}

const keyHeader = "Idempotency-Key"

func (r request) header() http.Header {
	if r.key == "" {
		return http.Header{}
	}
	return http.Header{keyHeader: {r.key}}
}

// through sends r with a client that takes the requests of net/http.
func (r request) through(ctx context.Context, do func(*http.Request) (*http.Response, error), url string) error {
	req, err := http.NewRequestWithContext(ctx, r.method, url, strings.NewReader(r.body))
	if err != nil {
		return err
	}
	req.Header = r.header()
	return finish(do(req))
}

// finish reads and closes any response, even one that comes beside an error.
func finish(resp *http.Response, err error) error {
	if resp == nil {
		return err
	}
	_, readErr := io.Copy(io.Discard, resp.Body)
	return errors.Join(err, readErr, resp.Body.Close(), statusError(resp.StatusCode))
}

func statusError(status int) error {
	if status/100 == 2 {
		return nil
	}
	return fmt.Errorf("status %d", status)
}
