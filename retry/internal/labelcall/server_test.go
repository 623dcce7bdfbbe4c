package labelcall

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// reply is what the server does with one POST.
type reply struct {
	commit bool
	status int // 0 drops the connection
	header http.Header
	body   string // instead of the label
	hangUp func() // ends the client's context, and the reply never comes
}

var (
	created = reply{commit: true, status: http.StatusCreated}
	busy    = reply{status: http.StatusServiceUnavailable}
)

type post struct{ key, body string }

// labelServer stores labels by Idempotency-Key, on a loopback port.
type labelServer struct {
	*httptest.Server
	script func(requestID string, n int) reply // for the nth POST of a request, from 0

	mu        sync.Mutex
	byKey     map[string]string
	byRequest map[string][]string
	posts     map[string][]post
}

func startServer(script func(requestID string, n int) reply) *labelServer {
	s := &labelServer{
		script: script, byKey: map[string]string{}, byRequest: map[string][]string{}, posts: map[string][]post{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /labels", s.create)
	mux.HandleFunc("GET /labels", s.lookUp)
	mux.HandleFunc("/elsewhere", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"label_id":"not ours"}`)
	})
	s.Server = httptest.NewServer(mux)
	return s
}

func inOrder(replies ...reply) func(string, int) reply {
	return func(_ string, n int) reply { return replies[min(n, len(replies)-1)] }
}

func (s *labelServer) create(w http.ResponseWriter, r *http.Request) {
	var intent Intent
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &intent) != nil {
		http.Error(w, "bad intent", http.StatusBadRequest)
		return
	}
	key, id := r.Header.Get("Idempotency-Key"), intent.RequestID

	s.mu.Lock()
	reply := s.script(id, len(s.posts[id]))
	s.posts[id] = append(s.posts[id], post{key, string(body)})
	if reply.commit && s.byKey[key] == "" {
		s.byKey[key] = fmt.Sprintf("L%d", len(s.byKey)+1)
		s.byRequest[id] = append(s.byRequest[id], s.byKey[key])
	}
	label := s.byKey[key]
	s.mu.Unlock()

	if reply.hangUp != nil {
		reply.hangUp()
		<-r.Context().Done()
	}
	if reply.status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, values := range reply.header {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.status)
	if reply.body == "" {
		reply.body = fmt.Sprintf(`{"label_id":%q}`, label)
	}
	_, _ = io.WriteString(w, reply.body)
}

func (s *labelServer) lookUp(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	label := s.byKey[r.FormValue("key")]
	s.mu.Unlock()
	if label == "" {
		http.NotFound(w, r)
		return
	}
	_, _ = fmt.Fprintf(w, `{"label_id":%q}`, label)
}

func (s *labelServer) seen(requestID string) (posts []post, labels []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts[requestID]), slices.Clone(s.byRequest[requestID])
}

// client returns a client whose waits are over at once, and the count of its
// response bodies that are still open.
func (s *labelServer) client() (*Client, *atomic.Int64) {
	transport := s.Client().Transport.(*http.Transport)
	transport.MaxIdleConnsPerHost = soakWorkers
	open, pool := new(atomic.Int64), new(retry.TimerPool)
	return &Client{
		BaseURL:  s.URL,
		NewTimer: func(time.Duration) retry.RetryTimer { return pool.NewTimer(time.Microsecond) },
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			resp, err := transport.RoundTrip(req)
			if err == nil {
				open.Add(1)
				resp.Body = countedBody{resp.Body, open}
			}
			return resp, err
		}),
	}, open
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

type countedBody struct {
	io.ReadCloser
	open *atomic.Int64
}

func (b countedBody) Close() error {
	b.open.Add(-1)
	return b.ReadCloser.Close()
}
