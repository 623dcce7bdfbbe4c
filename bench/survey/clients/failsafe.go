package clients

import (
	"context"
	"net/http"

	"github.com/failsafe-go/failsafe-go/failsafehttp"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var failsafeHTTP = client{
	name:   "failsafehttp",
	module: "github.com/failsafe-go/failsafe-go",
	send:   failsafeSend,
	setUp: "`failsafehttp.NewRetryPolicyBuilder`, with `ReturnLastFailure` so that the caller can close the last " +
		"response. It waits only when a server asks.",
	faults: []matrix.Fault{
		repeatsAnyMethod("failsafehttp/policy.go, NewRetryPolicyBuilder"),
		{
			Rule:  "retry-after",
			Where: "failsafehttp/policy.go, DelayFunc",
			What:  "it reads seconds, and no date.",
		},
		{
			Rule:  "bodies-closed",
			Where: "failsafehttp/client.go, doRequest",
			What:  "nothing closes a response that is retried.",
		},
	},
}

func failsafeSend(ctx context.Context, base *http.Client, url string, r request) error {
	policy := failsafehttp.NewRetryPolicyBuilder().ReturnLastFailure().Build()
	c := http.Client{Transport: failsafehttp.NewRoundTripper(base.Transport, policy)}
	return r.through(ctx, c.Do, url)
}
