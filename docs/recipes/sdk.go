package shop

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// SDK stands for a vendor's client, which logs in and has ways of its own.
type SDK struct{ HTTP *http.Client }

// CreateParcel logs in, and posts the order with its name for a key.
func (s SDK) CreateParcel(ctx context.Context, order string) error {
	_, token, err := s.post(ctx, "https://login.example.com/token", http.Header{}, "")
	if err != nil {
		return err
	}
	header := http.Header{"Authorization": {"Bearer " + token}, "Shop-Request-Id": {order}}
	reply, _, err := s.post(ctx, "https://api.example.com/parcels", header, order)
	if err == nil && reply.Get("Location") == "" {
		return errors.New("no parcel was made")
	}
	return err
}

func (s SDK) post(ctx context.Context, url string, header http.Header, body string) (http.Header, string, error) {
	c := retryablehttp.NewClient()
	c.HTTPClient, c.Logger, c.Backoff = s.HTTP, nil, hintedBackoff
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	req.Header = header
	resp, err := c.Do(req)
	if err != nil {
		return nil, "", err
	}
	text, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		err = errors.New(resp.Status)
	}
	return resp.Header, string(text), errors.Join(err, resp.Body.Close())
}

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
