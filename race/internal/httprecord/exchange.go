package httprecord

import (
	"fmt"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Exchange is one request and what became of it. It is a record.Detail.
type Exchange struct {
	// URL has a host only if that is not the one that the check hands out.
	Method, URL string
	// Header leaves out the idempotency key, whose values are in Key.
	Header http.Header
	Key    string
	Body   Body
	// Unsent is the transport's error for a request that never reached the server whole.
	Unsent string
	// AfterAside says that a request which is no attempt, such as a login, came since the last attempt.
	AfterAside bool

	Reply Reply
	// RetryAfter is the header as it was sent, and NotBefore is when its Delay is over.
	RetryAfter string
	NotBefore  time.Duration

	// Watched says that the request went through the client's own Transport, where
	// its response could be followed. Open says that it was not closed on return.
	Watched, Open bool
	// Unreadable says that the client tried to read the response's body, and that failed.
	Unreadable bool
	// OpenAside names a request that was no attempt, and whose response was not closed.
	// The first attempt of a series holds it.
	OpenAside string
}

// Body identifies a request's body. Bodies that count as the same have one Hash: a
// multipart boundary is left out, and so is what race.SameBody lets differ.
type Body struct {
	Size  int
	Hash  uint64
	Start string // for people
}

// ExchangeOf returns the exchange of a client's attempt.
func ExchangeOf(a record.Attempt) Exchange {
	exchange, _ := a.Detail.(Exchange)
	return exchange
}

// Describe returns a text such as "PUT /parcels, 12 bytes -> 503".
func (e Exchange) Describe(a record.Attempt) string {
	request := fmt.Sprintf("%s %.60s", e.Method, e.URL)
	if e.Body.Size > 0 {
		request += fmt.Sprintf(", %d bytes", e.Body.Size)
	}
	if e.Key != "" {
		request += fmt.Sprintf(", key %.40q", e.Key)
	}
	return request + " -> " + e.response(a)
}

func (e Exchange) response(a record.Attempt) string {
	switch {
	case e.Unsent != "":
		return "not sent"
	case !a.Over:
		return "no reply yet"
	case a.CutShort:
		return "the client hangs up"
	}
	reply := e.Reply
	reply.RetryAfter = e.RetryAfter
	if e.Open {
		return reply.String() + ", never closed"
	}
	return reply.String()
}
