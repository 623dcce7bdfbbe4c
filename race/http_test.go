package race_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/race"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// needsItsOwnShape is a correct client, for a server whose successes have an id.
func needsItsOwnShape(call race.Call) race.Call {
	return func(ctx context.Context, client *http.Client, url string) error {
		var last bytes.Buffer
		copying := roundTripFunc(func(req *http.Request) (*http.Response, error) {
			last.Reset()
			resp, err := client.Transport.RoundTrip(req)
			if err == nil {
				resp.Body = struct {
					io.Reader
					io.Closer
				}{io.TeeReader(resp.Body, &last), resp.Body}
			}
			return resp, err
		})
		err := call(ctx, &http.Client{Transport: copying}, url)
		if err == nil && !strings.Contains(last.String(), `"id"`) {
			return errors.New("the response has no id")
		}
		return err
	}
}

func TestResponseBodiesSettleAnSDKsOwnShape(t *testing.T) {
	t.Parallel()
	call := needsItsOwnShape(clientNamed(t, "get"))
	if got := outcomeOf("stops-on-success", race.EvaluateHTTP(t, call)); got != race.Inconclusive {
		t.Errorf("with the default body, stops-on-success is %s, want inconclusive", got)
	}
	race.CheckHTTP(t, call, race.ResponseBodies(`{"id":7}`, `{"code":"busy"}`))
}

func TestResponsesLeftOpenLeaveNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	if got := outcomeOf("bodies-closed", race.EvaluateHTTP(t, clientNamed(t, "failures-left-open"))); got != race.Fail {
		t.Errorf("bodies-closed is %s, want fail", got)
	}
}

func TestExceptLeavesOutARuleOfAClient(t *testing.T) {
	race.CheckHTTP(t, clientNamed(t, "hint-ignored"), race.Except("retry-after"))
}
