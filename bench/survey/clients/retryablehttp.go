package clients

import (
	"context"
	"net/http"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var retryableHTTP = client{
	name:   "retryablehttp",
	module: "github.com/hashicorp/go-retryablehttp",
	send:   retryableHTTPSend,
	setUp:  "`NewClient`, with its log off.",
	faults: []matrix.Fault{
		repeatsAnyMethod("client.go, baseRetryPolicy"),
		readsOneDateForm("client.go, parseRetryAfterHeader"),
	},
}

func retryableHTTPSend(ctx context.Context, base *http.Client, url string, r request) error {
	c := retryablehttp.NewClient()
	c.HTTPClient, c.Logger = base, nil
	return r.through(ctx, c.StandardClient().Do, url)
}
