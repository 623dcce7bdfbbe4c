package race_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race"
)

// t stands for the parameter of a test function, which an example does not have.
var t *testing.T

// Without its second look at the context, this loop fails no-attempt-after-cancel:
// when the timer and the context are ready together, select picks either.
func ExampleCheck() {
	race.Check(t, func(ctx context.Context, op func(context.Context) error) error {
		for attempt := 1; ; attempt++ {
			if err := op(ctx); err == nil || attempt == 5 {
				return err
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	})
}

// An intent holds a loop to choices that no rule can know.
func ExampleExpect() {
	var myRetry race.Loop // Put your loop here.
	race.Check(t, myRetry, race.Expect(race.Intent{
		Attempts:    5,
		LongestWait: 30 * time.Second,
		Jitter:      true,
		Retries:     []error{io.ErrUnexpectedEOF},
		StopsOn:     []error{fs.ErrPermission},
	}))
}

// The client under test sends through the one that it is given.
func ExampleCheckHTTP() {
	race.CheckHTTP(t, func(ctx context.Context, client *http.Client, url string) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/orders", nil)
		if err != nil {
			return err
		}
		resp, err := client.Do(req) // Put your retrying client here, built on this one.
		if err != nil {
			return err
		}
		defer func() { _ = resp.Body.Close() }()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("orders: %s", resp.Status)
		}
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	})
}

// This is the table that Check logs under -v, for a loop with some jitter.
func ExamplePolicy() {
	fmt.Println(race.Policy{
		Attempts: 3,
		Waits: []race.Span{
			{Min: time.Second, Max: time.Second},
			{Min: 1_503_300 * time.Microsecond, Max: 3 * time.Second},
		},

		LastErrorOnExhaustion: race.Yes, LastErrorOnCancel: race.No, CauseOnCancel: race.No,
		RetriesTimeout: race.Yes, LaterCallsAlike: race.Yes,
	})
	// Output:
	// attempts                  3
	// waits                     1s, 1.5s..3s
	// last error on exhaustion  yes
	// last error on cancel      no
	// cause on cancel           no
	// retries a timeout         yes
	// later calls alike         yes
}
