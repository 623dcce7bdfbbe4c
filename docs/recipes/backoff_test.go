package shop

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/retrylab/retrylab/race"
)

func hintedBackoff(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(least, most, attempt, nil) // with resp, it would read the header
	if resp == nil {
		return wait
	}
	hint := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(hint, 10, 32); err == nil {
		wait = max(wait, time.Duration(seconds)*time.Second)
	} else if date, err := http.ParseTime(hint); err == nil {
		wait = max(wait, time.Until(date))
	}
	return min(wait, time.Hour)
}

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
	}, race.Conclusive())
}
