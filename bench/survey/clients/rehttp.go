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
	defaults: form{
		send: rehttpSend,
		setUp: "It has no default policy, so a careful one from its own helpers: three retries of a GET or a request " +
			"with a key, after an error, 429 or 503, with `ExpJitterDelay`.",
		faults: []matrix.Fault{
			{
				Rule:  "retry-after",
				Where: "rehttp.go, ExpJitterDelay",
				What:  "none of its delays reads the header; its user must write one that does.",
			},
			rehttpHidesCancel,
		},
	},
	tuned: form{
		send:   rehttpTuned,
		setUp:  "The same policy, with a delay function that reads every form of `Retry-After`.",
		faults: []matrix.Fault{rehttpHidesCancel},
	},
}

var rehttpHidesCancel = matrix.Fault{
	Rule:  "cancel-is-reported",
	Where: "rehttp.go, Transport.RoundTrip",
	What:  "a cancel in a wait returns a new error, with no link to the context.",
}

func rehttpSend(ctx context.Context, base *http.Client, url string, r request) error {
	return rehttpDo(ctx, base, rehttp.ExpJitterDelay(leastWait, 10*time.Second), url, r)
}

func rehttpTuned(ctx context.Context, base *http.Client, url string, r request) error {
	return rehttpDo(ctx, base, func(a rehttp.Attempt) time.Duration { return max(leastWait, hint(a.Response)) }, url, r)
}

func rehttpDo(ctx context.Context, base *http.Client, delay rehttp.DelayFn, url string, r request) error {
	hasKey := func(a rehttp.Attempt) bool { return a.Request.Header.Get(keyHeader) != "" }
	safeToRepeat := rehttp.RetryAny(rehttp.RetryHTTPMethods(http.MethodGet), hasKey)
	transient := rehttp.RetryAny(
		rehttp.RetryIsErr(func(err error) bool { return err != nil }),
		rehttp.RetryStatuses(busyStatuses...),
	)
	retry := rehttp.RetryAll(rehttp.RetryMaxRetries(3), safeToRepeat, transient)
	c := http.Client{Transport: rehttp.NewTransport(base.Transport, retry, delay)}
	return r.through(ctx, c.Do, url)
}
