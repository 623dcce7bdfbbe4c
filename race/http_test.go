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
	"github.com/retrylab/retrylab/race/internal/specimen"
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

func TestNoRequestShowsTheCallsOwnError(t *testing.T) {
	for _, v := range race.EvaluateHTTP(t, func(context.Context, *http.Client, string) error {
		return errors.New("no region is set")
	}) {
		if !v.Undecided || !strings.Contains(v.Detail, `The call returned "no region is set"`) {
			t.Errorf("got %+v", v)
		}
	}
}

func TestPanicInRespondIsNoLostConnection(t *testing.T) {
	broken := race.Respond(func(http.ResponseWriter, *http.Request, int) { panic("no template") })
	for _, v := range race.EvaluateHTTP(t, clientNamed(t, "get"), broken) {
		if !v.Undecided || !strings.Contains(v.Detail, "panic: no template") {
			t.Errorf("got %+v", v)
		}
	}
}

func TestRespondReadsTheRequestAndCannotSpoilAHint(t *testing.T) {
	race.CheckHTTP(t, clientNamed(t, "keyed-post"), race.Respond(func(w http.ResponseWriter, r *http.Request, status int) {
		if body, _ := io.ReadAll(r.Body); string(body) != `{"weight":3}` {
			t.Errorf("Respond read %q", body)
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
	}))
}

func TestLargeUploadIsChecked(t *testing.T) {
	for _, v := range race.EvaluateHTTP(t, specimen.Upload(10<<20, false)) {
		if v.Outcome == race.Fail || v.Undecided {
			t.Errorf("got %+v", v)
		}
	}
	if got := outcomeOf("same-request", race.EvaluateHTTP(t, specimen.Upload(1<<20, true))); got != race.Fail {
		t.Errorf("with a last byte that changes, same-request is %s", got)
	}
}
