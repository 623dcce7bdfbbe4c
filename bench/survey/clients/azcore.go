package clients

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var azureCore = client{
	name:   "azcore",
	module: "github.com/Azure/azure-sdk-for-go/sdk/azcore",
	defaults: form{
		send:  azureCoreSend,
		setUp: "`runtime.NewPipeline`, on which the Azure SDK's clients are built, with no retry options.",
		faults: []matrix.Fault{
			repeatsAnyMethod("runtime/policy_retry.go, retryPolicy.Do"),
			{
				Rule:  "retry-after",
				Where: "internal/shared/shared.go, RetryAfter",
				What:  "it does not read the two obsolete forms of date that RFC 9110 has it accept.",
			},
		},
	},
	tuned: form{
		send:  azureCoreTuned,
		setUp: "No retries for a POST with no key, and a per-retry policy that restates `Retry-After` in milliseconds.",
	},
}

func azureCoreSend(ctx context.Context, base *http.Client, url string, r request) error {
	return azureCoreDo(ctx, &policy.ClientOptions{Transport: base}, url, r)
}

func azureCoreTuned(ctx context.Context, base *http.Client, url string, r request) error {
	options := &policy.ClientOptions{Transport: base, PerRetryPolicies: []policy.Policy{restateHint{}}}
	if r.safeRetries() == 0 {
		options.Retry.MaxRetries = -1 // 0 means the default.
	}
	return azureCoreDo(ctx, options, url, r)
}

// restateHint puts a hint in the header that the retry policy reads first.
type restateHint struct{}

func (restateHint) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if wait := hint(resp); wait > 0 {
		resp.Header.Set("Retry-After-Ms", strconv.FormatInt(wait.Milliseconds()+1, 10))
	}
	return resp, err
}

func azureCoreDo(ctx context.Context, options *policy.ClientOptions, url string, r request) error {
	req, err := runtime.NewRequest(ctx, r.method, url)
	if err != nil {
		return err
	}
	maps.Copy(req.Raw().Header, r.header())
	if err := req.SetBody(streaming.NopCloser(strings.NewReader(r.body)), "application/json"); err != nil {
		return err
	}
	return finish(runtime.NewPipeline("survey", "v1.0.0", runtime.PipelineOptions{}, options).Do(req))
}
