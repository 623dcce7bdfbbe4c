package labelcall

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const mostSeconds = uint64(math.MaxInt64 / time.Second)

// parseRetryAfter returns the header's wait, rounded up to whole seconds. A past,
// negative or garbled one is 0.
func parseRetryAfter(header string, now time.Time) time.Duration {
	seconds, _ := strconv.ParseUint(header, 10, 64) // Out of range, it returns the largest.
	if strings.Trim(header, "0123456789") != "" {
		date, err := http.ParseTime(header)
		if err != nil || !date.After(now) {
			return 0
		}
		seconds = uint64(date.Unix() - now.Unix())
	}
	return time.Duration(min(seconds, mostSeconds)) * time.Second
}
