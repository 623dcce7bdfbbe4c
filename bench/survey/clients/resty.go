package clients

import (
	"context"
	"net/http"

	"github.com/go-resty/resty/v2"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var restyClient = client{
	name:   "resty",
	module: "github.com/go-resty/resty/v2",
	send:   restySend,
	setUp:  "`SetRetryCount(3)`, which turns retries on. It then retries errors, and no status.",
	faults: []matrix.Fault{
		repeatsAnyMethod("retry.go, Backoff"),
	},
}

func restySend(ctx context.Context, base *http.Client, url string, r request) error {
	req := resty.NewWithClient(base).SetLogger(silence{}).SetRetryCount(3).R()
	req.SetContext(ctx).SetHeaderMultiValues(r.header())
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
