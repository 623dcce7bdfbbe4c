package drive

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// watcher sees the client's side of each exchange: whether a response is closed,
// and a request that never reaches the server. It sits inside the Transport, as the
// handler of both schemes, because some clients insist on an *http.Transport.
type watcher struct {
	series    *series
	api       API
	transport *http.Transport
	// open holds the responses that are not closed. It needs series.mu.
	open map[*watchedBody]bool
}

// watchedKey marks a request that the watcher has handed back to the Transport.
type watchedKey struct{}

func newWatcher(s *series, api API, transport *http.Transport) *watcher {
	w := &watcher{series: s, api: api, transport: transport, open: map[*watchedBody]bool{}}
	transport.RegisterProtocol("http", w)
	transport.RegisterProtocol("https", w)
	return w
}

func (w *watcher) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Context().Value(watchedKey{}) == req.URL {
		return nil, http.ErrSkipAltProtocol
	}
	s := w.series
	s.exitIfIgnored()
	before, aside := s.attempts(), w.api.isAside(req)
	if !aside {
		s.noteDeadStart(req.Context())
	}
	// The mark is a URL of its own, since a client may use this context for its next request.
	url := *req.URL
	ctx, awaitWriter := followWriter(context.WithValue(req.Context(), watchedKey{}, &url))
	marked := req.WithContext(ctx)
	marked.URL = &url
	resp, err := w.transport.RoundTrip(marked)
	if hasBody(req) && s.attempts() > before {
		awaitWriter()
	}
	if err != nil {
		retryNeverArrived := !aside && before > 0 && s.attempts() == before
		if retryNeverArrived && hasBody(req) && req.Context().Err() == nil {
			w.noteUnsent(req, err)
		}
		return nil, err
	}

	resp.Request = req
	n, _ := strconv.Atoi(resp.Header.Get(attemptHeader)) // An aside has none, nor has a malformed request.
	w.follow(n, resp)
	if s.plan.Is(httprecord.CancelAtResponse) && n == s.plan.N {
		s.end()
	}
	return resp, nil
}

// followWriter returns a function that waits until the Transport is done with the request's
// body. It reads that once more after the server has it all, on a goroutine of its own. A
// client that then rewinds the body would get a report of a data race in some runs only.
func followWriter(ctx context.Context) (_ context.Context, await func()) {
	wrote := make(chan struct{})
	done := sync.OnceFunc(func() { close(wrote) })
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { done() }}
	return httptrace.WithClientTrace(ctx, trace), func() {
		blocked := time.NewTimer(time.Nanosecond) // That last read may wait for the client.
		defer blocked.Stop()
		select {
		case <-wrote:
		case <-blocked.C:
		}
	}
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func (w *watcher) noteUnsent(req *http.Request, err error) {
	exchange := w.api.exchangeOf(req)
	exchange.Unsent = err.Error()
	n, _ := w.series.beginAttempt(record.Attempt{Detail: exchange}, false)
	w.series.endAttempt(n, func(*record.Attempt) {})
}

// follow watches the response to an attempt, or for 0, to a request that was none.
func (w *watcher) follow(attempt int, resp *http.Response) {
	w.series.locked(func(r *record.Series) {
		if attempt > 0 {
			editExchange(&r.Attempts[attempt-1], func(e *httprecord.Exchange) { e.Watched = true })
		}
		if resp.Body != http.NoBody { // That one holds no connection.
			body := &watchedBody{resp.Body, w, attempt, resp.Request.Method + " " + resp.Request.URL.Path}
			resp.Body, w.open[body] = body, true
		}
	})
}

// closeWhatIsOpen records the responses that the client left open, and closes them,
// so that their goroutines are not blamed on it a second time.
func (w *watcher) closeWhatIsOpen() {
	var bodies []io.Closer
	w.series.locked(func(r *record.Series) {
		for body := range w.open {
			bodies = append(bodies, body.ReadCloser)
			if body.attempt > 0 {
				editExchange(&r.Attempts[body.attempt-1], func(e *httprecord.Exchange) { e.Open = true })
			} else if len(r.Attempts) > 0 {
				editExchange(&r.Attempts[0], func(e *httprecord.Exchange) { e.OpenAside = body.request })
			}
		}
	})
	for _, body := range bodies {
		_ = body.Close() // The connection is gone already.
	}
	w.transport.CloseIdleConnections()
}

type watchedBody struct {
	io.ReadCloser
	watcher *watcher
	attempt int
	request string
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF && b.attempt > 0 {
		b.watcher.series.locked(func(r *record.Series) {
			editExchange(&r.Attempts[b.attempt-1], func(e *httprecord.Exchange) { e.Unreadable = true })
		})
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.watcher.series.locked(func(*record.Series) { delete(b.watcher.open, b) })
	return b.ReadCloser.Close()
}
