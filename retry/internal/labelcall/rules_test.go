package labelcall

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/race"
	"github.com/retrylab/retrylab/retry"
)

func createOneLabel(ctx context.Context, client *http.Client, url string) error {
	c := Client{BaseURL: url, Transport: client.Transport, NewTimer: retry.NewTimer}
	result, err := c.Create(ctx, Intent{RequestID: "r1", ParcelID: "p1", IdempotencyKey: "k1"})
	if err == nil && result.Label == "" {
		return errors.New("the label must be looked up")
	}
	return err
}

func TestClientKeepsTheRulesOfHTTP(t *testing.T) {
	race.CheckHTTP(t, createOneLabel, race.Conclusive(), race.ResponseBodies(`{"label_id":"L1"}`, `{}`))
}
