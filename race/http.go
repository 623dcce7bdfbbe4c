package race

import (
	"context"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
)

// Call makes one logical request to url, retries included, through client or its
// Transport. It returns nil only if it got a 2xx and read the body to its end.
//
// The client has a real [*http.Transport], which dials a real server in memory. The
// url has no path, and the server answers any path and method.
type Call func(ctx context.Context, client *http.Client, url string) error

// CheckHTTP is [Check] for a retrying HTTP client. The rules are:
//
//	same-request           every attempt has the first one's method, URL and body
//	same-idempotency-key   and its Idempotency-Key or X-Idempotency-Key
//	no-unsafe-repeat       no POST or PATCH without a key after a lost connection, 500, 502 or 504
//	retry-after            a hint of up to 30 s is waited out; a malformed or huge one does no harm
//	bodies-closed          every response is closed when the call returns
//	stops-on-final-status  400 and 422 are not retried
//
// These rules of a loop run too, under 503, under 429 with a hint, and under a lost
// connection: cancel-ends-wait, cancel-is-reported, stops-on-success (the winning
// body can be read), no-wait-after-last and no-goroutine-left.
func CheckHTTP(t *testing.T, call Call, opts ...Option) {
	t.Helper()
	clientCheck(t, call, opts).report(t)
}

// EvaluateHTTP is [CheckHTTP] as data, as [Evaluate] is for a loop.
func EvaluateHTTP(t *testing.T, call Call, opts ...Option) []Verdict {
	t.Helper()
	return clientCheck(t, call, opts).evaluate(t)
}

func clientCheck(t *testing.T, call Call, opts []Option) check {
	t.Helper()
	if call == nil {
		t.Fatal("race: the call is nil")
	}
	cfg := configure(t, opts)
	return newCheck(drive.Client(call, cfg.bodies), cfg)
}
