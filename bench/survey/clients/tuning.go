package clients

import (
	"net/http"
	"strconv"
	"time"
)

// What the tuned forms put into the clients' options and hooks.

const (
	leastWait   = 100 * time.Millisecond
	longestHint = time.Minute
)

var busyStatuses = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}

// safeRetries returns the retries to allow: none for a POST with no key.
func (r request) safeRetries() int {
	if r.method == http.MethodPost && r.key == "" {
		return 0
	}
	return 3
}

// hint returns the wait that any form of Retry-After asks for, up to longestHint.
// With no response or no usable hint it returns 0.
func hint(resp *http.Response) time.Duration {
	if resp == nil {
		return 0
	}
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestHint)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), longestHint)
	}
	return 0
}
