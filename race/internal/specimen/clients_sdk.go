package specimen

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race"
)

// These clients do what real SDKs do: they log in, sign, keep cookies and time out.

const (
	sameHeaders = "same-request/headers"
	finalStatus = "stops-on-final-status"
)

func sdkClients() []Client {
	token := race.Aside("POST login.example.com/token", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "secret") // The client may have hung up.
	}))
	afterSignature := race.SameBody(func(first, again []byte) bool {
		return bytes.Equal(first[bytes.IndexByte(first, '\n'):], again[bytes.IndexByte(again, '\n'):])
	})
	created := race.Respond(func(w http.ResponseWriter, _ *http.Request, status int) {
		if status/100 == 2 {
			w.Header().Set("Location", "/labels/7")
			w.WriteHeader(http.StatusCreated)
		}
		_, _ = io.WriteString(w, "<Reply/>") // It goes to a buffer.
	})
	loggingIn := func(name, rule string, call callFunc) Client {
		c := faultyClient(name, rule).with(token)
		c.Call = call
		return c
	}
	return []Client{
		faultyClient("header-lost", sameHeaders, altering(func(req *http.Request, n int) {
			if n == 1 {
				req.Header.Set("Authorization", "Bearer secret")
			}
		})),
		faultyClient("signature-added-again", sameHeaders, altering(func(req *http.Request, n int) {
			for range n {
				req.Header.Add("Signature", rand.Text())
			}
		})),
		{Name: "cookies-pile-up", Breaks: "same-request", Part: "headers", Call: withJar(true)},
		faultyClient("signed-payload-changes", sameBody, signing(rand.Text)).with(afterSignature),
		faultyClient("own-key-changes", sameKey, keyedIn("Shop-Request", func(string) string { return rand.Text() })).
			with(race.KeyHeader("Shop-Request")),
		faultyClient("post-repeated-after-timeout", unsafeRule+"/timeout", withoutKey, timingOut, retrying(wasRefused)),
		faultyClient("patch-if-any-matches", unsafeRule+"/lost", patchIf(func() string { return "*" })),
		faultyClient("patch-reads-a-new-tag", unsafeRule+"/5xx", patchIf(rand.Text)),
		faultyClient("201-repeated", stops, retrying(orAlso(http.StatusCreated)), needing(func(r *http.Response) bool {
			return r.StatusCode == http.StatusOK
		})),
		faultyClient("403-repeated", finalStatus+"/forbidden", retrying(orAlso(http.StatusForbidden))),
		loggingIn("logs-in-for-ever", finalStatus+"/unauthorized", logsIn(http.StatusUnauthorized, -1, drainAndClose)),
		loggingIn("token-left-open", closed, logsIn(http.StatusUnauthorized, 1, func(*http.Response) error { return nil })),
		{Name: "one-timeout-for-all-requests", Breaks: afresh, Call: sharesRequestTimeout},

		correctClient("logs-in-after-401", logsIn(http.StatusUnauthorized, 1, drainAndClose), unsafeRule).with(token),
		correctClient("logs-in-after-403", logsIn(http.StatusForbidden, 1, drainAndClose), unsafeRule).with(token),
		correctClient("signed-afresh", client(signing(func() string { return "payload" })), unsafeRule).with(afterSignature),
		correctClient("own-key-header", client(keyedIn("Shop-Request", strings.Clone)), unsafeRule).
			with(race.KeyHeader("shop-request")),
		correctClient("needs-201-and-location", client(needing(func(r *http.Response) bool {
			return r.StatusCode == http.StatusCreated && r.Header.Get("Location") != ""
		})), unsafeRule).with(created),
		correctClient("conditional-patch", client(patchIf(func() string { return `"v7"` })), sameKey, unsafeRule),
		correctClient("rewinds-one-reader", rewindsOneReader, unsafeRule),
		correctClient("keeps-cookies", withJar(false), unsafeRule),
		correctClient("post-never-repeated", client(withoutKey, retrying(func(int) bool { return false })),
			"same-request", sameKey, retryAfter, endsWait, afresh),
	}
}

func altering(alter func(*http.Request, int)) func(*clientParts) {
	return func(p *clientParts) { p.alter = alter }
}

func needing(accepts func(*http.Response) bool) func(*clientParts) {
	return func(p *clientParts) { p.accepts = accepts }
}

// signing gives each attempt a new signature in its body and its headers, and counts the attempts.
func signing(payload func() string) func(*clientParts) {
	return altering(func(req *http.Request, n int) {
		setBody(req, rand.Text()+"\n"+payload())
		req.Header.Set("Authorization", "Signed "+rand.Text())
		req.Header.Set("Sdk-Request", fmt.Sprintf("attempt %d of 3", n))
		if n > 1 {
			req.Header.Set("Sdk-Request", req.Header.Get("Sdk-Request")+"; ttl=9")
		}
	})
}

func keyedIn(header string, key func(callsKey string) string) func(*clientParts) {
	return altering(func(req *http.Request, _ int) {
		req.Header.Set(header, key(req.Header.Get(keyHeader)))
		req.Header.Del(keyHeader)
	})
}

func patchIf(tag func() string) func(*clientParts) {
	return altering(func(req *http.Request, _ int) {
		req.Method = http.MethodPatch
		req.Header.Del(keyHeader)
		req.Header.Set("If-Match", tag())
	})
}

// timingOut takes its own timeout for a refusal.
func timingOut(p *clientParts) {
	p.send = func(c *http.Client, req *http.Request) (*http.Response, error) {
		began := time.Now()
		resp, err := (&http.Client{Transport: c.Transport, Timeout: 10 * time.Second}).Do(req)
		if err != nil && time.Since(began) >= 10*time.Second {
			return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
		}
		return resp, err
	}
}

// withJar may keep one header for all attempts, to which net/http adds the jar's cookies each time.
func withJar(reusesHeader bool) callFunc {
	return func(ctx context.Context, c *http.Client, url string) error {
		jar, _ := cookiejar.New(nil) // It cannot fail.
		var first http.Header
		return client(altering(func(req *http.Request, n int) {
			if n == 1 {
				first = req.Header
			} else if reusesHeader {
				req.Header = first
			}
		}))(ctx, &http.Client{Transport: c.Transport, Jar: jar}, url)
	}
}

func rewindsOneReader(ctx context.Context, c *http.Client, url string) error {
	const content = `{"weight":3}`
	body := io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
	return client(altering(func(req *http.Request, _ int) {
		_, _ = body.Seek(0, io.SeekStart) // That cannot fail.
		req.Body, req.GetBody = io.NopCloser(body), nil
	}))(ctx, c, url)
}

// logsIn fetches a token from its own https host, and does so again after the status, so many times.
func logsIn(denied, times int, consume func(*http.Response) error) callFunc {
	return func(ctx context.Context, c *http.Client, _ string) error {
		for left := times; ; left-- {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://login.example.com/token", nil)
			resp, err := c.Do(req) //nolint:bodyclose // That is for consume to do.
			if err != nil {
				return err
			}
			last := 0
			err = errors.Join(consume(resp), client(retrying(func(status int) bool {
				last = status
				return mayPass(status)
			}))(ctx, c, "https://api.example.com:8443"))
			if err == nil || last != denied || left == 0 {
				return err
			}
		}
	}
}

func sharesRequestTimeout(ctx context.Context, c *http.Client, url string) error {
	shared, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	return client(
		sending(func(c *http.Client, req *http.Request) (*http.Response, error) { return c.Do(req.WithContext(shared)) }),
	)(ctx, c, url)
}

// Upload returns a client that sends so many bytes, of which the last may differ in a retry.
func Upload(size int, lastByteChanges bool) race.Call {
	first, changed := strings.Repeat("x", size), strings.Repeat("x", size-1)+"y"
	return client(altering(func(req *http.Request, n int) {
		if setBody(req, first); lastByteChanges && n > 1 {
			setBody(req, changed)
		}
	}))
}
