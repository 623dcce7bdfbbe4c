// Package httprecord is what HTTP adds to package record: a reply is a way for an
// attempt to fail, and an exchange is the detail of one attempt. It is plain data too.
package httprecord

import (
	"fmt"
	"strconv"
	"time"
)

// Reply is how the server is to answer an attempt. It is a record.Failure.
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
// http.TimeFormat (RFC 9110, section 5.6.7).
var ObsoleteDates = []string{"Monday, 02-Jan-06 15:04:05 GMT", time.ANSIC}
