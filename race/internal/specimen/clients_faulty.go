package specimen

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	sameURL    = "same-request/url"
	sameBody   = "same-request/body"
	sameKey    = "same-idempotency-key"
	unsafeRule = "no-unsafe-repeat"
	retryAfter = "retry-after"
	closed     = "bodies-closed"
)

func faultyClients() []Client {
	fault := faultyClient
	alsoAfter := func(extra int) func(int) bool {
		return func(status int) bool { return wasRefused(status) || status == extra }
	}
	return []Client{
		fault("body-used-up", sameBody, onRetry(func(req *http.Request) { _, _ = io.Copy(io.Discard, req.Body) })),
		fault("body-resent-empty", sameBody, onRetry(func(req *http.Request) { setBody(req, "") })),
		fault("body-made-anew", sameBody, onRetry(func(req *http.Request) { setBody(req, `{"weight":4}`) })),
		fault("query-grows", sameURL, onRetry(func(req *http.Request) { req.URL.RawQuery += "&page=1" })),
		fault("host-changes", sameURL, onRetry(func(req *http.Request) { req.Host = "mirror.invalid" })),
		fault("multipart-field-changes", sameBody, asMultipart(strconv.Itoa)),
		fault("new-key-per-attempt", sameKey,
			onRetry(func(req *http.Request) { req.Header.Set(keyHeader, rand.Text()) })),
		fault("key-dropped", sameKey, retrying(wasRefused),
			onRetry(func(req *http.Request) { req.Header.Del(keyHeader) })),

		fault("post-repeated-after-loss", unsafeRule+"/lost", withoutKey, retrying(alsoAfter(0))),
		fault("post-repeated-after-504", unsafeRule+"/5xx", withoutKey, retrying(alsoAfter(http.StatusGatewayTimeout))),
		// A key with no value is not sent, and yet lets net/http resend the request.
		fault("net-http-repeats-post", unsafeRule+"/lost", retrying(wasRefused), func(p *clientParts) {
			p.alter = func(req *http.Request, _ int) { req.Header[keyHeader] = nil }
		}),

		fault("hint-ignored", retryAfter+"/seconds", readingHint(func(string) time.Duration { return 0 })),
		fault("hint-capped-at-10s", retryAfter+"/date",
			readingHint(func(h string) time.Duration { return min(parseHint(h), 10*time.Second) })),
		fault("hint-jittered-down", retryAfter+"/seconds", readingHint(func(h string) time.Duration {
			return parseHint(h) / 10 * (9 + mathrand.N[time.Duration](3))
		})),
		{Name: "keeps-the-first-hint", Breaks: retryAfter, Part: "seconds", Call: keepsFirstHint},
		fault("hint-in-one-date-form", retryAfter+"/obsolete-date", readingHint(skipsOldDates)),
		fault("date-rounded-down", retryAfter+"/date",
			readingHint(func(h string) time.Duration { return parseHint(h).Truncate(time.Second) })),
		fault("zero-hint-panics", retryAfter+"/elapsed", readingHint(func(h string) time.Duration {
			if h == "0" {
				return mathrand.N(parseHint(h))
			}
			return parseHint(h)
		})),
		fault("past-date-waited-out", retryAfter+"/elapsed", readingHint(func(h string) time.Duration {
			if date, err := http.ParseTime(h); err == nil {
				return time.Until(date).Abs()
			}
			return parseHint(h)
		})),
		fault("huge-hint-overflows", retryAfter+"/unusable", readingHint(overflowsHint)),
		fault("negative-hint-panics", retryAfter+"/unusable", readingHint(func(h string) time.Duration {
			if seconds, err := strconv.Atoi(h); err == nil {
				return parseHint(h) + mathrand.N(time.Duration(seconds))
			}
			return parseHint(h)
		})),

		fault("failures-left-open", closed,
			leavesOpen(func(r *http.Response) bool { return r.StatusCode != http.StatusOK })),
		fault("final-status-left-open", closed,
			leavesOpen(func(r *http.Response) bool { return r.StatusCode/100 == 4 })),
		fault("left-open-on-a-huge-hint", closed, waiting(givesUpOver(time.Hour)),
			leavesOpen(func(r *http.Response) bool { return parseHint(r.Header.Get("Retry-After")) > time.Hour })),
		fault("left-open-when-cancelled", closed,
			leavesOpen(func(r *http.Response) bool { return r.Request.Context().Err() != nil })),
		fault("retries-422", finalStatus+"/invalid", retrying(orAlso(http.StatusUnprocessableEntity))),

		fault("sleeps-out-a-hint", endsWait, waiting(sleepsAt(2*time.Second))),
		fault("sleeps-out-a-long-hint", endsWait, waiting(sleepsAt(20*time.Second))),
		fault("cancel-as-text", reported, waiting(onCancel(func(err error) error { return errors.New(err.Error()) }))),
		fault("cancels-before-reading", stops, sending(func(c *http.Client, req *http.Request) (*http.Response, error) {
			ctx, cancel := context.WithTimeout(req.Context(), time.Minute)
			defer cancel()
			return c.Do(req.WithContext(ctx))
		})),
		{Name: "last-success-is-exhaustion", Breaks: stops, Call: failsOnLastAttempt},
		{Name: "waits-after-last-response", Breaks: noLast, Part: "wait", Call: waitsAfterLastResponse},
		fault("reads-a-nil-response", noLast+"/error", sending(
			func(c *http.Client, req *http.Request) (*http.Response, error) {
				resp, _ := c.Do(req)
				if err := req.Context().Err(); resp == nil && err != nil {
					return nil, err
				}
				return resp, nil
			})),
		fault("timer-goroutine-left", noneLeft, waiting(func(ctx context.Context, d time.Duration) error {
			tick := make(chan time.Time)
			go func() { tick <- <-time.After(d) }()
			timerWins(tick, ctx.Done())
			return ctx.Err()
		})),
	}
}

func keepsFirstHint(ctx context.Context, c *http.Client, url string) error {
	var kept time.Duration
	return client(readingHint(func(header string) time.Duration {
		kept = cmp.Or(kept, parseHint(header))
		return kept
	}))(ctx, c, url)
}

func skipsOldDates(header string) time.Duration {
	if strings.Contains(header, "day,") {
		return 0
	}
	return parseHint(header)
}

func overflowsHint(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 64); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return parseHint(header)
}

func leavesOpen(when func(*http.Response) bool) func(*clientParts) {
	return func(p *clientParts) {
		p.consume = func(resp *http.Response) error {
			if when(resp) {
				return errors.New("not read")
			}
			return drainAndClose(resp)
		}
	}
}

// failsOnLastAttempt retries only a lost connection, so that the usual failure does not show its last attempt.
func failsOnLastAttempt(ctx context.Context, c *http.Client, url string) error {
	const limit = 6
	made := 0
	err := client(retrying(func(status int) bool { return status == 0 }), func(p *clientParts) {
		p.limit, p.alter = limit, func(_ *http.Request, n int) { made = n }
	})(ctx, c, url)
	if err == nil && made == limit {
		return errors.New("too many attempts")
	}
	return err
}

func waitsAfterLastResponse(ctx context.Context, c *http.Client, url string) error {
	err := client()(ctx, c, url)
	if err != nil && checkedWait(ctx, time.Second) != nil {
		return ctx.Err()
	}
	return err
}
