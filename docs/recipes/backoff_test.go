package shop

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/retrylab/retrylab/race"
)

func TestHintedBackoffKeepsEveryRule(t *testing.T) {
	race.CheckHTTP(t, func(ctx context.Context, client *http.Client, url string) error {
		c := retryablehttp.NewClient()
		c.HTTPClient, c.Logger, c.Backoff = client, nil, hintedBackoff
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		resp, err := c.StandardClient().Do(req)
		if err != nil {
			return err
		}
		if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK {
			err = errors.New(resp.Status)
		}
		return errors.Join(err, resp.Body.Close())
	})
}
