package drive

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// Each series of a client gets a real Transport and a real server of its own:
//
//	the call -> Transport -> watcher -> Transport -> net.Pipe -> server
//
// The server counts the attempts and answers them as the plan says. The watcher sees
// what only the client's side can, such as whether a response is closed.

// API is what the user says of the server that the client expects.
type API struct {
	// Respond writes a reply.
	Respond func(w http.ResponseWriter, r *http.Request, status int)
	// Asides answers the requests that are no attempts.
	Asides *http.ServeMux
	// KeyHeaders carry the idempotency key.
	KeyHeaders []string
	// SameBody, if set, compares two bodies that differ.
	SameBody func(first, again []byte) bool
	// ReadsBodies says that Respond may read the request's body.
	ReadsBodies bool
}

const (
	// Nothing can listen on port 0, so a client that dials by itself reaches nobody.
	serverHost = "127.0.0.1:0"
	serverURL  = "http://" + serverHost
)

// Client returns a retrying HTTP client as a subject.
func Client(call func(context.Context, *http.Client, string) error, api API) Subject {
	spare := new(atomic.Pointer[bytes.Buffer])
	return Subject{
		Kind: httprecord.Client,
		prepare: func(s *series) (func(context.Context) error, func()) {
			if httprecord.ReplyOf(&s.record).DateLayout != "" {
				// A date has whole seconds. Only a StartDelay puts the call between two.
				time.Sleep(time.Until(time.Now().Add(time.Second).Truncate(time.Second)))
			}
			network := newPipes()
			server := &http.Server{Handler: &server{series: s, api: api, spare: spare}, ErrorLog: log.New(io.Discard, "", 0)}
			go server.Serve(network) //nolint:errcheck // It ends with ErrServerClosed.

			// The Transport takes whatever DialTLSContext returns for a secured connection.
			watcher := newWatcher(s, api, &http.Transport{DialContext: network.dial, DialTLSContext: network.dial})
			tidy := func() {
				_ = server.Close() // Closing pipes cannot fail.
				watcher.closeWhatIsOpen()
			}
			client := &http.Client{Transport: watcher.transport}
			return func(ctx context.Context) error { return call(ctx, client, serverURL) }, tidy
		},
		experiments: (*lab).experimentOnClient,
		usual:       httprecord.Reply{Status: http.StatusServiceUnavailable},
		samples:     24,
	}
}

// editExchange needs the lock of the attempt's series.
func editExchange(a *record.Attempt, edit func(*httprecord.Exchange)) {
	exchange := httprecord.ExchangeOf(*a)
	edit(&exchange)
	a.Detail = exchange
}
