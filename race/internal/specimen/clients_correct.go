package specimen

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"strings"
	"time"
)

func correctClients() []Client {
	control := func(name string, call callFunc, unsure ...string) Client {
		return Client{Name: name, Unsure: unsure, Call: call}
	}
	return []Client{
		control("keyed-post", client(), unsafeRule),
		control("careful-post", client(withoutKey, retrying(wasRefused)), sameKey),
		control("get", client(asGet), sameKey, unsafeRule),
		control("jittered", client(func(p *clientParts) { p.limit, p.backoff = 8, fullJitter }), unsafeRule),
		control("endless", client(func(p *clientParts) { p.limit = -1 }), unsafeRule, noLast),
		control("zero-waits", client(func(p *clientParts) { p.backoff = fixed(0) }), unsafeRule),
		control("new-multipart-boundary", client(asMultipart), unsafeRule),
		control("gives-up-on-a-long-hint", client(waiting(func(ctx context.Context, d time.Duration) error {
			if d > 5*time.Second {
				return errors.New("the server asks for too long a wait")
			}
			return checkedWait(ctx, d)
		})), unsafeRule),
		control("client-timeout", client(sending(func(c *http.Client, req *http.Request) (*http.Response, error) {
			return (&http.Client{Transport: c.Transport, Timeout: 10 * time.Second}).Do(req)
		})), unsafeRule),
		control("clones-the-transport", clonesTransport, unsafeRule, closed),
		{
			Name: "never-sends", Undecidable: true,
			Call: func(context.Context, *http.Client, string) error { return nil },
		},
	}
}

func asGet(p *clientParts) {
	p.alter = func(req *http.Request, _ int) {
		req.Header.Del(keyHeader)
		req.Method, req.Body, req.GetBody, req.ContentLength = http.MethodGet, nil, nil, 0
	}
}

func asMultipart(p *clientParts) {
	p.alter = func(req *http.Request, _ int) {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		_, _ = form.WriteField("weight", "3"), form.Close() // A Builder cannot fail.
		req.Header.Set("Content-Type", form.FormDataContentType())
		setBody(req, body.String())
	}
}

func clonesTransport(ctx context.Context, c *http.Client, url string) error {
	transport, ok := c.Transport.(*http.Transport)
	if !ok {
		return errors.New("no *http.Transport")
	}
	return client()(ctx, &http.Client{Transport: transport.Clone()}, url)
}
