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
	send:   heimdallSend,
	setUp:  "It has no default backoff, so `NewExponentialBackoff` from 100 ms, and the four retries of its README.",
	faults: []matrix.Fault{
		repeatsAnyMethod(heimdallLoop),
		{Rule: "retry-after", Where: heimdallLoop, What: "it never reads the header."},
		{Rule: "cancel-ends-wait", Where: heimdallLoop, What: "it waits with `time.Sleep`."},
		{Rule: "cancel-is-reported", Where: heimdallLoop, What: "it keeps only the text of each error."},
		{Rule: "no-wait-after-last", Where: heimdallLoop, What: "it sleeps after every failure, the last one too."},
	},
}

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
