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

func TestClient(t *testing.T) {
	race.CheckHTTP(t, func(ctx context.Context, client *http.Client, url string) error {
		c := retryablehttp.NewClient()
		c.HTTPClient, c.Logger = client, nil
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+"/orders", nil)
		resp, err := c.StandardClient().Do(req)
		if err != nil {
			return err
		}
		if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode/100 != 2 {
			err = errors.New(resp.Status)
		}
		return errors.Join(err, resp.Body.Close())
	}, race.Except("retry-after/obsolete-date", "retry-after/unusable")) // v0.7.8 breaks these: see below
}
