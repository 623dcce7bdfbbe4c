package drive

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/retrylab/retrylab/race/internal/record"
)

// watcher sees the client's side of each exchange: whether a response is closed,
// and a request that never reaches the server. It sits inside the Transport, as the
// handler of the scheme "http", because some clients insist on an *http.Transport.
type watcher struct {
	series    *series
	transport *http.Transport
	// open holds the responses that are not closed, by attempt. It needs series.mu.
	open map[int]io.Closer
}

// watchedKey marks a request that the watcher has handed back to the Transport.
type watchedKey struct{}

func newWatcher(s *series, transport *http.Transport) *watcher {
	w := &watcher{series: s, transport: transport, open: map[int]io.Closer{}}
	transport.RegisterProtocol("http", w)
	return w
}

func (w *watcher) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Context().Value(watchedKey{}) == req.URL {
		return nil, http.ErrSkipAltProtocol
	}
	s := w.series
	s.exitIfIgnored()
	before := s.attempts()
	// The mark is a URL of its own, since a client may use this context for its next request.
	url := *req.URL
	marked := req.WithContext(context.WithValue(req.Context(), watchedKey{}, &url))
	marked.URL = &url
	resp, err := w.transport.RoundTrip(marked)
	if err != nil {
		retryNeverArrived := before > 0 && s.attempts() == before
		if retryNeverArrived && hasBody(req) && req.Context().Err() == nil {
			w.noteUnsent(req, err)
		}
		return nil, err
	}

	resp.Request = req
	n, err := strconv.Atoi(resp.Header.Get(attemptHeader))
	if err != nil {
		return resp, nil // The server refused it as malformed, so it was no attempt.
	}
	w.follow(n, resp)
	if s.plan.Is(record.CancelAtResponse) && n == s.plan.N {
		s.end()
	}
	return resp, nil
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func (w *watcher) noteUnsent(req *http.Request, err error) {
	exchange := exchangeOf(req)
	exchange.Unsent = err.Error()
	n, _ := w.series.beginAttempt(record.Attempt{HTTP: exchange})
	w.series.endAttempt(n, func(*record.Attempt) {})
}

func (w *watcher) follow(attempt int, resp *http.Response) {
	w.series.locked(func(r *record.Series) {
		r.Attempts[attempt-1].HTTP.Watched = true
		if resp.Body != http.NoBody { // That one holds no connection.
			w.open[attempt] = resp.Body
			resp.Body = watchedBody{resp.Body, w, attempt}
		}
	})
}

// closeWhatIsOpen records the responses that the client left open, and closes them,
// so that their goroutines are not blamed on it a second time.
func (w *watcher) closeWhatIsOpen() {
	var bodies []io.Closer
	w.series.locked(func(r *record.Series) {
		for attempt, body := range w.open {
			r.Attempts[attempt-1].HTTP.Open, bodies = true, append(bodies, body)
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
}

func (b watchedBody) Close() error {
	b.watcher.series.locked(func(*record.Series) { delete(b.watcher.open, b.attempt) })
	return b.ReadCloser.Close()
}
