package clients

import (
	"context"
	"net/http"
	"time"

	"github.com/gojek/heimdall/v7"
	"github.com/gojek/heimdall/v7/httpclient"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

const heimdallLoop = "httpclient/client.go, Client.Do"

var heimdallClient = client{
	name:   "heimdall",
	module: "github.com/gojek/heimdall/v7",
	defaults: form{
		send:  heimdallSend,
		setUp: "It has no default backoff, so `NewExponentialBackoff` from 100 ms, and the four retries of its README.",
		faults: []matrix.Fault{
			repeatsAnyMethod(heimdallLoop),
			{Rule: "retry-after", Where: heimdallLoop, What: "it never reads the header."},
			heimdallSleeps,
			heimdallKeepsText,
			{Rule: "no-wait-after-last", Where: heimdallLoop, What: "it sleeps after every failure, the last one too."},
		},
	},
	tuned: form{
		send: heimdallTuned,
		setUp: "No retries for a POST with no key, a plugin that reads `Retry-After`, and a retrier that waits that long, " +
			"and not at all after the last attempt.",
		faults: []matrix.Fault{heimdallSleeps, heimdallKeepsText},
	},
}

var (
	heimdallSleeps    = matrix.Fault{Rule: "cancel-ends-wait", Where: heimdallLoop, What: "it waits with `time.Sleep`."}
	heimdallKeepsText = matrix.Fault{
		Rule: "cancel-is-reported", Where: heimdallLoop, What: "it keeps only the text of each error.",
	}
)

// Do is the only method that takes a context, in its request.
func heimdallSend(ctx context.Context, base *http.Client, url string, r request) error {
	backoff := heimdall.NewExponentialBackoff(100*time.Millisecond, 10*time.Second, 2, 50*time.Millisecond)
	c := httpclient.NewClient(
		httpclient.WithHTTPClient(base),
		httpclient.WithRetrier(heimdall.NewRetrier(backoff)),
		httpclient.WithRetryCount(4),
	)
	return r.through(ctx, c.Do, url)
}

func heimdallTuned(ctx context.Context, base *http.Client, url string, r request) error {
	retrier := &hintedRetrier{retries: r.safeRetries()}
	c := httpclient.NewClient(
		httpclient.WithHTTPClient(base),
		httpclient.WithRetrier(retrier),
		httpclient.WithRetryCount(retrier.retries),
	)
	c.AddPlugin(retrier)
	return r.through(ctx, c.Do, url)
}

// hintedRetrier is a plugin too, because only a plugin is shown the response.
type hintedRetrier struct {
	retries int
	hint    time.Duration
}

func (h *hintedRetrier) OnRequestStart(*http.Request)                      { h.hint = 0 }
func (h *hintedRetrier) OnRequestEnd(_ *http.Request, resp *http.Response) { h.hint = hint(resp) }
func (*hintedRetrier) OnError(*http.Request, error)                        {}

func (h *hintedRetrier) NextInterval(retry int) time.Duration {
	if retry == h.retries {
		return 0
	}
	return max(leastWait, h.hint)
}
