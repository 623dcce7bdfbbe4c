package drive

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// attemptHeader tells the watcher which attempt a response belongs to.
const attemptHeader = "X-Retrylab-Attempt"

// server answers the requests of one series as its plan says.
type server struct {
	series *series
	api    API
	// spare is a buffer that all series share, since new memory costs more than all else in a large upload.
	spare *atomic.Pointer[bytes.Buffer]

	// These need series.mu.
	afterAside bool
	first      *upload // since the last success
}

// upload is a request's body, with its content if API.SameBody needs that.
type upload struct {
	httprecord.Body
	content []byte
}

func (h *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer h.notePanic()
	if h.api.isAside(r) {
		h.series.locked(func(*record.Series) { h.afterAside = true })
		// On a connection that was kept, net/http may send the next attempt twice.
		w.Header().Set("Connection", "close")
		h.api.Asides.ServeHTTP(w, r)
		return
	}
	var content *bytes.Buffer
	if h.api.ReadsBodies || h.api.SameBody != nil {
		content = cmp.Or(h.spare.Swap(nil), new(bytes.Buffer))
		content.Reset()
		defer h.spare.Store(content)
	}
	h.answerAttempt(w, r, h.receive(r, content))
}

func (api API) isAside(r *http.Request) bool {
	_, pattern := api.Asides.Handler(r)
	return pattern != ""
}

// notePanic keeps a panic in a function of the user's from passing for a lost connection.
func (h *server) notePanic() {
	value := recover()
	if value == nil {
		return
	}
	if value != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
		h.series.locked(func(*record.Series) {
			h.series.obstacle = fmt.Sprintf("a function given to race.Aside, Respond or SameBody panics; "+
				"mend that\npanic: %v\n%s", value, debug.Stack())
		})
	}
	panic(http.ErrAbortHandler)
}

// receive reads the request to its end. With a buffer for its content, it can be read again.
func (h *server) receive(r *http.Request, content *bytes.Buffer) httprecord.Exchange {
	h.series.locked(func(*record.Series) { h.series.payload = int(r.ContentLength) })
	body, err := readBody(r, content)
	if err != nil {
		panic(http.ErrAbortHandler) // It never arrived whole. The watcher records that.
	}
	if content != nil {
		r.Body = io.NopCloser(bytes.NewReader(content.Bytes()))
	}
	exchange := h.api.exchangeOf(r)
	var first *upload
	h.series.locked(func(*record.Series) {
		if h.first == nil && h.api.SameBody != nil {
			h.first = &upload{body, bytes.Clone(content.Bytes())}
		}
		h.series.payload = body.Size
		first, exchange.AfterAside, h.afterAside = h.first, h.afterAside, false
	})
	if first != nil && body.Hash != first.Hash && body.Size > 0 && h.api.SameBody(first.content, content.Bytes()) {
		body.Hash = first.Hash
	}
	exchange.Body = body
	return exchange
}

func (api API) exchangeOf(r *http.Request) httprecord.Exchange {
	e := httprecord.Exchange{Method: r.Method, URL: r.URL.RequestURI(), Header: r.Header.Clone()}
	if r.Host != serverHost {
		e.URL = r.Host + e.URL
	}
	var keys []string
	for _, name := range api.KeyHeaders {
		keys = append(keys, e.Header.Values(name)...)
		e.Header.Del(name)
	}
	e.Key = strings.Join(slices.DeleteFunc(keys, func(key string) bool { return key == "" }), ", ")
	return e
}

func (h *server) answerAttempt(w http.ResponseWriter, r *http.Request, exchange httprecord.Exchange) {
	s := h.series
	n, succeeds := s.beginAttempt(record.Attempt{Detail: exchange}, true)
	if s.abandoned() {
		s.cancel()
	}
	cutShort := s.takeTime(n, r.Context().Done())
	cancelled := n == s.plan.N && s.endInAttempt(r.Context())
	if cancelled {
		endsNow(r.Context()) // The client gets to hang up before there is a reply.
	}

	reply, _ := cmp.Or(s.plan.FailureAt(n), s.usual).(httprecord.Reply)
	if succeeds = succeeds || s.plan.OddAt(n).Succeeds; succeeds {
		reply = httprecord.Reply{Status: http.StatusOK}
		s.locked(func(*record.Series) { h.first = nil })
	}
	hint, notBefore := s.retryAfter(reply)
	var body []byte
	if reply.Status != 0 {
		draft := h.draft(r, reply, hint)
		hint, body = draft.header.Get("Retry-After"), draft.body.Bytes()
		maps.Copy(w.Header(), draft.header)
		w.Header().Set(attemptHeader, strconv.Itoa(n))
		w.WriteHeader(draft.status)
	}
	if reply.Status == http.StatusOK {
		_ = http.NewResponseController(w).Flush() // The client may have hung up.
	}
	if succeeds {
		time.Sleep(longestReply) // This exposes a client that cancels or closes before it has read the body.
	}
	s.endAttempt(n, func(a *record.Attempt) {
		a.Cancelled, a.CutShort, a.Hinted = cancelled, cutShort, hint != ""
		editExchange(a, func(e *httprecord.Exchange) { e.Reply, e.RetryAfter, e.NotBefore = reply, hint, notBefore })
	})
	if reply.Lost {
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body) // The client may have hung up.
}

// retryAfter returns the reply's Retry-After header, and when a valid one is over.
func (s *series) retryAfter(reply httprecord.Reply) (header string, notBefore time.Duration) {
	switch {
	case reply.Delay == 0 && reply.DateLayout == "":
		return reply.RetryAfter, 0
	case reply.DateLayout == "":
		return strconv.Itoa(int(reply.Delay / time.Second)), s.now() + reply.Delay
	}
	date := time.Now().Add(reply.Delay).Truncate(time.Second)
	return date.UTC().Format(reply.DateLayout), date.Sub(s.start)
}
