package race

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Call makes one logical request to url, retries included, through client or its
// Transport. It returns nil only if it got a 2xx and read the body to its end.
//
// The client has a real [*http.Transport], which dials a real server in memory. It does
// so for any host and port, over http or https, so the code may ignore url and use its
// own. The url has no path, and the server answers any path and method.
type Call func(ctx context.Context, client *http.Client, url string) error

// CheckHTTP is [Check] for a retrying HTTP client. The rules are:
//
//	as-intended            only with [Expect]: it does what the [Intent] says
//	same-request           every attempt has the first one's method, URL and body; no header is lost or piles up
//	same-idempotency-key   and its Idempotency-Key or X-Idempotency-Key
//	no-unsafe-repeat       no POST or PATCH without a key after a lost connection, a timeout, 500, 502 or 504
//	retry-after            a hint of up to 30 s is waited out; a zero, past, malformed or huge one does no harm
//	bodies-closed          every response is closed when the call returns
//	stops-on-final-status  400, 422 and 403 are not retried as they were, nor 401 without end
//
// These rules of a loop run too, under 503, under 429 with a hint, and under a lost
// connection: cancel-ends-wait, cancel-is-reported, attempt-starts-afresh, stops-on-success
// (the winning body can be read), no-wait-after-last and no-goroutine-left.
//
// [Aside], [Respond], [KeyHeader] and [SameBody] make the server the one that an SDK expects.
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
	c, err := newClientCheck(call, configure(opts))
	return mustBeValid(t, c, err)
}

func newClientCheck(call Call, cfg config) (check, error) {
	switch {
	case call == nil:
		return check{}, errors.New("race: the call is nil")
	case cfg.strict:
		return check{}, errors.New("race.Strict does nothing for a client; it is for race.Check")
	case len(cfg.http.problems) > 0:
		return check{}, cfg.http.problems[0]
	}
	k := kind{subject: drive.Client(call, cfg.http.withDefaults()), rules: rules.ForClient(), failuresOf: replyFor}
	for _, code := range []int{400, 401, 403, 404, 408, 409, 422, 429, 500, 501, 502, 503, 504} {
		k.failuresToObserve = append(k.failuresToObserve, httprecord.Reply{Status: code})
	}
	return newCheck(k, cfg)
}

func replyFor(err error) ([]record.Failure, error) {
	var code status
	switch {
	case !errors.As(err, &code):
		return nil, fmt.Errorf("is %q; a client's attempts fail with a reply, so give a race.Status", err.Error())
	case code < 300 || code > 599:
		return nil, fmt.Errorf("is race.Status(%d); a failure has a status from 300 to 599", int(code))
	}
	return []record.Failure{httprecord.Reply{Status: int(code)}}, nil
}
