package specimen

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"time"
)

func correctClients() []Client {
	control := correctClient
	return []Client{
		control("keyed-post", client(), unsafeRule),
		control("careful-post", client(withoutKey, retrying(wasRefused)), sameKey),
		control("get", client(asGet), sameKey, unsafeRule),
		control("jittered", client(func(p *clientParts) { p.limit, p.backoff = 8, fullJitter }), unsafeRule),
		control("endless", client(func(p *clientParts) { p.limit = -1 }), unsafeRule, noLast),
		control("zero-waits", client(func(p *clientParts) { p.backoff = fixed(0) }), unsafeRule),
		control("new-multipart-boundary", client(asMultipart(func(int) string { return "3" })), unsafeRule),
		control("gives-up-on-a-long-hint", client(waiting(givesUpOver(5*time.Second))), unsafeRule),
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

// asMultipart sends a form in a form, each with a new boundary, and the weight of attempt n.
func asMultipart(weight func(n int) string) func(*clientParts) {
	return func(p *clientParts) {
		p.alter = func(req *http.Request, n int) {
			// A Builder cannot fail.
			var body strings.Builder
			outer, inner := multipart.NewWriter(&body), multipart.NewWriter(&body)
			_, _ = outer.CreatePart(textproto.MIMEHeader{"Content-Type": {inner.FormDataContentType()}})
			_, _, _ = inner.WriteField("weight", weight(n)), inner.Close(), outer.Close()
			req.Header.Set("Content-Type", outer.FormDataContentType())
			setBody(req, body.String())
		}
	}
}

func clonesTransport(ctx context.Context, c *http.Client, url string) error {
	transport, ok := c.Transport.(*http.Transport)
	if !ok {
		return errors.New("no *http.Transport")
	}
	return client()(ctx, &http.Client{Transport: transport.Clone()}, url)
}

func givesUpOver(longest time.Duration) func(context.Context, time.Duration) error {
	return func(ctx context.Context, d time.Duration) error {
		if d > longest {
			return errors.New("the server asks for too long a wait")
		}
		return checkedWait(ctx, d)
	}
}
