package clients

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/retrylab/retrylab/bench/survey/matrix"
)

var azureCore = client{
	name:   "azcore",
	module: "github.com/Azure/azure-sdk-for-go/sdk/azcore",
	send:   azureCoreSend,
	setUp:  "`runtime.NewPipeline`, on which the Azure SDK's clients are built, with no retry options.",
	faults: []matrix.Fault{
		repeatsAnyMethod("runtime/policy_retry.go, retryPolicy.Do"),
		readsOneDateForm("internal/shared/shared.go, RetryAfter"),
	},
}

func azureCoreSend(ctx context.Context, base *http.Client, url string, r request) error {
	req, err := runtime.NewRequest(ctx, r.method, url)
	if err != nil {
		return err
	}
	maps.Copy(req.Raw().Header, r.header())
	if err := req.SetBody(streaming.NopCloser(strings.NewReader(r.body)), "application/json"); err != nil {
		return err
	}
	pipeline := runtime.NewPipeline("survey", "v1.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: base})
	return finish(pipeline.Do(req))
}
