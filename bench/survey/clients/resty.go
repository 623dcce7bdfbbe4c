package clients

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-resty/resty/v2"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var restyClient = client{
	name:   "resty",
	module: "github.com/go-resty/resty/v2",
	defaults: form{
		send:  restySend,
		setUp: "`SetRetryCount(3)`, which turns retries on. It then retries errors, and no status.",
		faults: []matrix.Fault{
			repeatsAnyMethod("retry.go, Backoff"),
		},
	},
	tuned: form{
		send:  restyTuned,
		setUp: "A retry condition for errors, 429 and 503, `SetRetryAfter`, and no retries for a POST with no key.",
	},
}

func restySend(ctx context.Context, base *http.Client, url string, r request) error {
	return restyExecute(ctx, resty.NewWithClient(base).SetRetryCount(3), url, r)
}

func restyTuned(ctx context.Context, base *http.Client, url string, r request) error {
	c := resty.NewWithClient(base).SetRetryCount(r.safeRetries()).SetRetryMaxWaitTime(longestHint)
	c.AddRetryCondition(func(resp *resty.Response, err error) bool {
		return err != nil || slices.Contains(busyStatuses, resp.StatusCode())
	})
	c.SetRetryAfter(func(_ *resty.Client, resp *resty.Response) (time.Duration, error) {
		return hint(resp.RawResponse), nil
	})
	return restyExecute(ctx, c, url, r)
}

func restyExecute(ctx context.Context, c *resty.Client, url string, r request) error {
	req := c.SetLogger(silence{}).R().SetContext(ctx).SetHeaderMultiValues(r.header())
	if r.body != "" {
		req.SetBody(r.body)
	}
	resp, err := req.Execute(r.method, url)
	if err != nil {
		return err
	}
	return statusError(resp.StatusCode())
}

// silence is a resty.Logger.
type silence struct{}

func (silence) Errorf(string, ...any) {}
func (silence) Warnf(string, ...any)  {}
func (silence) Debugf(string, ...any) {}
