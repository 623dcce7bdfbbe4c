package record

import (
	"fmt"
	"strconv"
	"time"
)

// Reply is how the server is to fail an attempt.
type Reply struct {
	Status int
	// Lost drops the connection once the request is read: before any reply, or if
	// there is a Status, between the headers and the body.
	Lost bool
	// Close sends "Connection: close".
	Close bool
	// RetryAfter is sent as it is. If it is empty, Delay is sent: in seconds, or
	// as a date if there is a DateLayout.
	RetryAfter string
	Delay      time.Duration
	DateLayout string
}

// String names the reply, leaving out a Delay.
func (r Reply) String() string {
	switch {
	case r.Lost && r.Status == 0:
		return "a lost connection"
	case r.Lost:
		return fmt.Sprintf("a connection lost in the body of a %d", r.Status)
	case r.Close:
		return fmt.Sprintf("%d with Connection: close", r.Status)
	case r.RetryAfter != "":
		return fmt.Sprintf("%d with Retry-After: %s", r.Status, r.RetryAfter)
	}
	return strconv.Itoa(r.Status)
}

// ObsoleteDates are the forms of a date that a recipient must accept besides
// [http.TimeFormat] (RFC 9110, section 5.6.7).
var ObsoleteDates = []string{"Monday, 02-Jan-06 15:04:05 GMT", time.ANSIC}

// ClientFailures returns the kinds of failure under which a client's waits are probed.
func ClientFailures() []Reply {
	return []Reply{{Status: 503}, {Status: 429, Delay: 2 * time.Second}, {Lost: true}}
}

// Exchange is one request and what became of it.
type Exchange struct {
	// URL has a host only if that is not the server's.
	Method, URL string
	Body        Body
	// Key holds the Idempotency-Key and X-Idempotency-Key headers, if any has a value.
	Key string
	// Unsent is the transport's error for a request that never reached the server whole.
	Unsent string

	Reply Reply
	// RetryAfter is the header as it was sent, and NotBefore is when its Delay is over.
	RetryAfter string
	NotBefore  time.Duration

	// Watched says that the request went through the client's own Transport, where
	// its response could be followed. Open says that it was not closed on return.
	Watched, Open bool
}

// Body identifies a request's body. Any multipart boundary is left out.
type Body struct {
	Size  int
	Hash  uint64
	Start string // for people
}
