package clients

import (
	"context"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var retryableHTTP = client{
	name:   "retryablehttp",
	module: "github.com/hashicorp/go-retryablehttp",
	defaults: form{
		send:  retryableHTTPSend,
		setUp: "`NewClient`, with its log off.",
		faults: []matrix.Fault{
			repeatsAnyMethod("client.go, baseRetryPolicy"),
			{
				Rule:  "retry-after",
				Where: "client.go, parseRetryAfterHeader",
				What: "it does not read the two obsolete forms of date that RFC 9110 has it accept, " +
					"and a huge number of seconds overflows into no wait at all.",
			},
		},
	},
	tuned: form{
		send:  retryableHTTPTuned,
		setUp: "`RetryMax` of 0 for a POST with no key, and a `Backoff` that reads every form of `Retry-After`.",
	},
}

func retryableHTTPSend(ctx context.Context, base *http.Client, url string, r request) error {
	return r.through(ctx, newRetryableHTTP(base).StandardClient().Do, url)
}

func retryableHTTPTuned(ctx context.Context, base *http.Client, url string, r request) error {
	c := newRetryableHTTP(base)
	c.RetryMax = r.safeRetries()
	c.Backoff = func(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
		return max(retryablehttp.DefaultBackoff(least, most, attempt, nil), hint(resp))
	}
	return r.through(ctx, c.StandardClient().Do, url)
}

func newRetryableHTTP(base *http.Client) *retryablehttp.Client {
	c := retryablehttp.NewClient()
	c.HTTPClient, c.Logger = base, nil
	return c
}
