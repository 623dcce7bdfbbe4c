//nolint:bodyclose // It takes every type with a *http.Response parameter for a response.
package clients

import (
	"context"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var failsafeHTTP = client{
	name:   "failsafehttp",
	module: "github.com/failsafe-go/failsafe-go",
	defaults: form{
		send: failsafeSend,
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
	},
	tuned: form{
		send: failsafeTuned,
		setUp: "No retries for a POST with no key, a delay function that reads every form of `Retry-After`, and an " +
			"`OnRetryScheduled` that closes the response.",
		faults: []matrix.Fault{{
			Rule:  "bodies-closed",
			Where: "retrypolicy/retryexecutor.go, executor.Apply",
			What:  "a response that arrives as the context ends is dropped before any of the policy's hooks sees it.",
		}},
	},
}

func failsafeSend(ctx context.Context, base *http.Client, url string, r request) error {
	return failsafeDo(ctx, base, failsafehttp.NewRetryPolicyBuilder(), url, r)
}

func failsafeTuned(ctx context.Context, base *http.Client, url string, r request) error {
	policy := failsafehttp.NewRetryPolicyBuilder().WithMaxRetries(r.safeRetries()).
		WithDelayFunc(func(e failsafe.ExecutionAttempt[*http.Response]) time.Duration {
			return max(leastWait, hint(e.LastResult()))
		}).
		OnRetryScheduled(func(e failsafe.ExecutionScheduledEvent[*http.Response]) {
			_ = finish(e.LastResult(), nil)
		})
	return failsafeDo(ctx, base, policy, url, r)
}

func failsafeDo(
	ctx context.Context, base *http.Client, policy retrypolicy.Builder[*http.Response], url string, r request,
) error {
	c := http.Client{Transport: failsafehttp.NewRoundTripper(base.Transport, policy.ReturnLastFailure().Build())}
	return r.through(ctx, c.Do, url)
}
