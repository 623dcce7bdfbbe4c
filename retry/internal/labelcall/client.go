// Package labelcall shows the executor doing its job: creating a shipping label
// over HTTP. It is example code to copy, and not part of the module's API.
//
// It assumes a server that stores labels by Idempotency-Key, and reads its
// answers like this. Check each line against your own server.
//
//	2xx with a label             stop: created
//	408, 409, 429, 503           retry, after any Retry-After
//	other 4xx to a first attempt stop: rejected
//	other 4xx to a later one     lookup: an earlier attempt may have made the label
//	no answer, 3xx, other 5xx    lookup: the label may exist
package labelcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// Intent is one operation. Save it before the first attempt, and use the same
// one for every later try: a changed intent is a new label.
type Intent struct {
	RequestID      string `json:"request_id"`
	ParcelID       string `json:"parcel_id"`
	IdempotencyKey string `json:"-"`
}

// Result is what a series found out. It is filled in even beside an error.
type Result struct {
	Decision   retry.RetryDecision // zero if the context ended, when the label may yet exist
	Label      string              // set only if the server said that it exists
	Attempts   int
	LastStatus int           // of the last response, or 0
	LastErr    error         // why the last attempt got no usable response
	RetryAfter time.Duration // the last response's hint, or 0
}

var (
	// ErrRejected reports a final 4xx to the first attempt.
	ErrRejected = errors.New("label rejected")
	// ErrRetryLater reports a hint too long to wait for. Schedule the same intent
	// for after [Result.RetryAfter].
	ErrRetryLater = errors.New("server asked for a longer wait than a request can make")
)

const (
	longestWait = 60 * time.Second
	longestBody = 1 << 20
)

// Client talks to one label server. It is safe for concurrent use.
type Client struct {
	BaseURL   string
	Transport http.RoundTripper
	NewTimer  func(time.Duration) retry.RetryTimer
}

// Create sends the intent up to three times. With a nil error, the label was
// created or the decision is [retry.ActionLookup]. After ErrRejected this call has
// made no label, though an earlier call with the same intent may have. After any
// other error there may be one, so look it up.
func (c *Client) Create(ctx context.Context, intent Intent) (Result, error) {
	body, err := json.Marshal(intent)
	if err != nil {
		return Result{}, err
	}
	var r Result
	decision, err := retry.RunLabelRetries(ctx, func(ctx context.Context) retry.RetryDecision {
		r.Attempts++
		r.LastErr = c.post(ctx, intent.IdempotencyKey, body, &r)
		return decide(r)
	}, c.NewTimer, retry.JitterForKey(intent.IdempotencyKey).Delay)

	r.Decision = decision
	switch {
	case err != nil || decision.Action == retry.ActionLookup || r.Label != "":
		return r, err
	case isRetryable(r.LastStatus):
		return r, ErrRetryLater
	}
	return r, ErrRejected
}

func (c *Client) post(ctx context.Context, key string, body []byte, r *Result) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL+"/labels", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", key)
	// With this key and GetBody, net/http would resend the request by itself when
	// a reused connection dies, and three attempts could be many more POSTs.
	req.GetBody = nil

	answer, err := c.send(req)
	if answer.status != 0 {
		r.LastStatus, r.RetryAfter, r.Label = answer.status, answer.retryAfter, answer.label
	}
	return err
}

func decide(r Result) retry.RetryDecision {
	switch {
	case r.LastErr != nil:
		return retry.RetryDecision{Action: retry.ActionLookup}
	case isRetryable(r.LastStatus) && r.RetryAfter <= longestWait:
		return retry.RetryDecision{Action: retry.ActionRetry, WaitSeconds: int(r.RetryAfter / time.Second)}
	case isRetryable(r.LastStatus): // with a hint too long to wait for
		return retry.RetryDecision{Action: retry.ActionStop}
	case r.Label != "" || isRejected(r):
		return retry.RetryDecision{Action: retry.ActionStop}
	}
	return retry.RetryDecision{Action: retry.ActionLookup}
}

// isRejected reports whether the server surely made no label. A 4xx speaks only
// for its own attempt: an earlier one may have stored the label and answered 503,
// before the credentials expired.
func isRejected(r Result) bool {
	return r.LastStatus/100 == 4 && r.Attempts == 1
}

func isRetryable(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	}
	return false
}

// Lookup returns the intent's label, or "" if the server has none yet.
func (c *Client) Lookup(ctx context.Context, intent Intent) (string, error) {
	address := c.BaseURL + "/labels?key=" + url.QueryEscape(intent.IdempotencyKey)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	answer, err := c.send(req)
	if err == nil && answer.label == "" && answer.status != http.StatusNotFound {
		err = fmt.Errorf("looking up a label: status %d", answer.status)
	}
	return answer.label, err
}

type answer struct {
	status     int
	retryAfter time.Duration
	label      string
}

func (c *Client) send(req *http.Request) (answer, error) {
	// Following a 301, 302 or 303 would turn the POST into a GET, whose 200 is no
	// created label.
	client := http.Client{
		Transport:     c.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close() //nolint:errcheck // Only read.

	a := answer{status: resp.StatusCode, retryAfter: parseRetryAfter(resp.Header.Get("Retry-After"), time.Now())}
	body, err := io.ReadAll(io.LimitReader(resp.Body, longestBody)) // to the end, so that the connection is reused
	if resp.StatusCode/100 != 2 {
		return a, nil
	}
	var created struct {
		Label string `json:"label_id"`
	}
	if err := errors.Join(err, json.Unmarshal(body, &created)); err != nil {
		return a, fmt.Errorf("reading the label: %w", err)
	}
	a.label = created.Label
	return a, nil
}
