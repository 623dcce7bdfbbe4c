package specimen

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race"
)

// Client is a specimen in the signature that race.CheckHTTP takes.
type Client struct {
	Name string
	// Breaks is the rule that must fail, in its Part if it has parts. If it is empty, none may.
	Breaks, Part string
	// Unsure lists the rules that a correct client leaves inconclusive.
	Unsure []string
	// Undecidable says that no rule can be decided.
	Undecidable bool
	// Options are to be passed to the check.
	Options []race.Option
	Call    callFunc
}

type callFunc = func(ctx context.Context, client *http.Client, url string) error

// Clients returns the faulty clients and the correct ones.
func Clients() []Client {
	return slices.Concat(faultyClients(), correctClients(), sdkClients(), clientsWithIntent())
}

func faultyClient(name, rule string, changes ...func(*clientParts)) Client {
	rule, part, _ := strings.Cut(rule, "/")
	return Client{Name: name, Breaks: rule, Part: part, Call: client(changes...)}
}

func correctClient(name string, call callFunc, unsure ...string) Client {
	return Client{Name: name, Unsure: unsure, Call: call}
}

// clientParts is a correct client in pieces, so that a specimen can replace one.
// It sends a POST with one idempotency key.
type clientParts struct {
	limit int // negative: none
	// alter changes the request of attempt n.
	alter   func(req *http.Request, n int)
	send    func(*http.Client, *http.Request) (*http.Response, error)
	consume func(*http.Response) error
	accepts func(*http.Response) bool
	retries func(status int) bool // 0: no response
	backoff func(n int) time.Duration
	hint    func(header string) time.Duration
	wait    func(context.Context, time.Duration) error
}

// client returns the correct client, with the changes.
func client(changes ...func(*clientParts)) callFunc {
	p := clientParts{
		limit: 3, alter: func(*http.Request, int) {}, send: (*http.Client).Do, consume: drainAndClose,
		accepts: func(resp *http.Response) bool { return resp.StatusCode/100 == 2 },
		retries: mayPass, backoff: cappedDoubling, hint: parseHint, wait: checkedWait,
	}
	for _, change := range changes {
		change(&p)
	}
	return p.call
}

const keyHeader = "Idempotency-Key"

func (p clientParts) call(ctx context.Context, client *http.Client, url string) error {
	key := rand.Text()
	for n := 1; ; n++ {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/labels", strings.NewReader(`{"weight":3}`))
		if err != nil {
			return err
		}
		req.Header.Set(keyHeader, key)
		p.alter(req, n)

		status, hint, err := p.attempt(client, req)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case n == p.limit || !p.retries(status):
			return err
		}
		if err := p.wait(ctx, p.delay(n, hint)); err != nil {
			return err
		}
	}
}

func (p clientParts) attempt(client *http.Client, req *http.Request) (status int, hint string, err error) {
	resp, err := p.send(client, req) //nolint:bodyclose // That is for consume to do.
	if err != nil {
		return 0, "", err
	}
	if err = p.consume(resp); !p.accepts(resp) {
		err = fmt.Errorf("server said %s", resp.Status)
	}
	return resp.StatusCode, resp.Header.Get("Retry-After"), err
}

func (p clientParts) delay(n int, hint string) time.Duration {
	if asked := p.hint(hint); asked != 0 {
		return asked
	}
	return p.backoff(n)
}

func drainAndClose(resp *http.Response) error {
	_, err := io.Copy(io.Discard, resp.Body)
	return errors.Join(err, resp.Body.Close())
}

func wasRefused(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

func mayPass(status int) bool {
	return status == 0 || wasRefused(status) || status >= http.StatusInternalServerError
}

// parseHint returns 0 for a header that it cannot use.
func parseHint(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(header, 10, 16) // A huge number gives the largest.
	return time.Duration(seconds) * time.Second
}

func setBody(req *http.Request, body string) {
	req.ContentLength = int64(len(body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	req.Body = io.NopCloser(strings.NewReader(body))
}

func withoutKey(p *clientParts) {
	p.alter = func(req *http.Request, _ int) { req.Header.Del(keyHeader) }
}

// onRetry alters every request but the first.
func onRetry(alter func(*http.Request)) func(*clientParts) {
	return func(p *clientParts) {
		p.alter = func(req *http.Request, n int) {
			if n > 1 {
				alter(req)
			}
		}
	}
}

func retrying(statuses func(int) bool) func(*clientParts) {
	return func(p *clientParts) { p.retries = statuses }
}

func readingHint(parse func(string) time.Duration) func(*clientParts) {
	return func(p *clientParts) { p.hint = parse }
}

func waiting(wait func(context.Context, time.Duration) error) func(*clientParts) {
	return func(p *clientParts) { p.wait = wait }
}

func sending(send func(*http.Client, *http.Request) (*http.Response, error)) func(*clientParts) {
	return func(p *clientParts) { p.send = send }
}
