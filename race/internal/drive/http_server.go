package drive

import (
	"context"
	"io"
	"log"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Bodies are what the server sends with a success and with a failure.
type Bodies struct{ Success, Failure string }

// Client returns a retrying HTTP client as a subject.
func Client(call func(context.Context, *http.Client, string) error, bodies Bodies) Subject {
	return Subject{
		Kind: record.Client,
		prepare: func(s *series) (func(context.Context) error, func()) {
			if s.plan.Failure.DateLayout != "" {
				// A date has whole seconds, so a client may fairly count in them.
				time.Sleep(time.Until(time.Now().Add(time.Second).Truncate(time.Second)))
			}
			network := newPipes()
			server := &http.Server{Handler: handler{s, bodies}, ErrorLog: log.New(io.Discard, "", 0)}

			go server.Serve(network) //nolint:errcheck // It ends with ErrServerClosed.
			watcher := newWatcher(s, &http.Transport{DialContext: network.dial})
			tidy := func() {
				_ = server.Close() // Closing pipes cannot fail.
				watcher.closeWhatIsOpen()
			}
			client := &http.Client{Transport: watcher.transport}
			return func(ctx context.Context) error { return call(ctx, client, serverURL) }, tidy
		},
		experiments: (*lab).experimentOnClient,
		failure:     record.ClientFailures()[0],
	}
}

const (
	// Nothing can listen on port 0, so a client that dials by itself reaches nobody.
	serverHost = "127.0.0.1:0"
	serverURL  = "http://" + serverHost
	// attemptHeader tells the watcher which attempt a response belongs to.
	attemptHeader = "X-Retrylab-Attempt"
	// successBodyDelay exposes a client that cancels or closes before it has read the body.
	successBodyDelay = time.Millisecond
)

// handler answers the requests of one series as its plan says.
type handler struct {
	series *series
	bodies Bodies
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := h.series
	body, err := readBody(r.Body, r.Header.Get("Content-Type"))
	if err != nil {
		panic(http.ErrAbortHandler) // It never arrived whole. The watcher records that.
	}
	exchange := exchangeOf(r)
	exchange.Body = body
	n, succeeds := s.beginAttempt(record.Attempt{HTTP: exchange})
	if s.abandoned() {
		s.cancel()
	}
	s.takeTime(n, r.Context().Done())
	cancelled := n == s.plan.N && s.endInAttempt(r.Context())
	if cancelled {
		endsNow(r.Context()) // The client gets to hang up before there is a reply.
	}

	reply, text := s.failureOf(n), h.bodies.Failure
	if succeeds {
		reply, text = record.Reply{Status: http.StatusOK}, h.bodies.Success
	}
	hint, notBefore := s.retryAfter(reply)
	if reply.Status != 0 {
		writeHeader(w, reply, hint, n, len(text))
	}
	if reply.Status == http.StatusOK {
		_ = http.NewResponseController(w).Flush() // The client may have hung up.
	}
	if succeeds {
		time.Sleep(successBodyDelay)
	}
	s.endAttempt(n, func(a *record.Attempt) {
		a.Cancelled, a.HTTP.Reply, a.HTTP.RetryAfter, a.HTTP.NotBefore = cancelled, reply, hint, notBefore
	})
	if reply.Lost {
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, text) // The client may have hung up.
}

func writeHeader(w http.ResponseWriter, reply record.Reply, hint string, attempt, bodySize int) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(bodySize))
	header.Set(attemptHeader, strconv.Itoa(attempt))
	if hint != "" {
		header.Set("Retry-After", hint)
	}
	if reply.Close {
		header.Set("Connection", "close")
	}
	w.WriteHeader(reply.Status)
}

func (s *series) failureOf(attempt int) record.Reply {
	if attempt == 1 && s.plan.FirstFailure != (record.Reply{}) {
		return s.plan.FirstFailure
	}
	return s.plan.Failure
}

// retryAfter returns the reply's Retry-After header, and when a valid one is over.
func (s *series) retryAfter(reply record.Reply) (header string, notBefore time.Duration) {
	switch {
	case reply.Delay == 0:
		return reply.RetryAfter, 0
	case reply.DateLayout == "":
		return strconv.Itoa(int(reply.Delay / time.Second)), s.now() + reply.Delay
	}
	date := time.Now().Add(reply.Delay).Truncate(time.Second)
	return date.UTC().Format(reply.DateLayout), date.Sub(s.start)
}

func exchangeOf(r *http.Request) *record.Exchange {
	keys := slices.Concat(r.Header.Values("Idempotency-Key"), r.Header.Values("X-Idempotency-Key"))
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == "" })
	url := r.URL.RequestURI()
	if r.Host != serverHost {
		url = r.Host + url
	}
	return &record.Exchange{Method: r.Method, URL: url, Key: strings.Join(keys, ", ")}
}
