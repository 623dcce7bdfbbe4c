package clients

import (
	"context"
	"net/http"
	"time"

	"github.com/PuerkitoBio/rehttp"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var rehttpClient = client{
	name:   "rehttp",
	module: "github.com/PuerkitoBio/rehttp",
	send:   rehttpSend,
	setUp: "It has no default policy, so a careful one from its own helpers: three retries of a GET or a request " +
		"with a key, after an error, 429 or 503, with `ExpJitterDelay`.",
	faults: []matrix.Fault{
		{
			Rule:  "retry-after",
			Where: "rehttp.go, ExpJitterDelay",
			What:  "none of its delays reads the header; its user must write one that does.",
		},
		{
			Rule:  "cancel-is-reported",
			Where: "rehttp.go, Transport.RoundTrip",
			What:  "a cancel in a wait returns a new error, with no link to the context.",
		},
	},
}

func rehttpSend(ctx context.Context, base *http.Client, url string, r request) error {
	hasKey := func(a rehttp.Attempt) bool { return a.Request.Header.Get(keyHeader) != "" }
	safeToRepeat := rehttp.RetryAny(rehttp.RetryHTTPMethods(http.MethodGet), hasKey)
	transient := rehttp.RetryAny(
		rehttp.RetryIsErr(func(err error) bool { return err != nil }),
		rehttp.RetryStatuses(http.StatusTooManyRequests, http.StatusServiceUnavailable),
	)
	retry := rehttp.RetryAll(rehttp.RetryMaxRetries(3), safeToRepeat, transient)
	delay := rehttp.ExpJitterDelay(100*time.Millisecond, 10*time.Second)
	c := http.Client{Transport: rehttp.NewTransport(base.Transport, retry, delay)}
	return r.through(ctx, c.Do, url)
}
