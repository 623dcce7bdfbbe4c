package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/race/internal/httprecord"
)

// A retry may change a header's value, for a fresh signature, date or attempt count, and
// may add a header. Two things nobody means:
//
//	attempt 1        attempt 2        attempt 3
//	Authorization: x (none)                           it is lost
//	Cookie: a=1      Cookie: a=1; a=1                 it piles up
//	X-Trace: p       X-Trace: p, q    X-Trace: p, q, r
//
// Values stay out of the messages, since they may be real credentials.

// framing headers say how one message is sent, not what it asks.
var framing = []string{"Connection", "Content-Length", "Expect", "Transfer-Encoding"}

func sameHeaders(v view) Finding {
	return v.judgeRetries(func(r retry) breach {
		if !r.sameTarget() || r.this.Unsent != "" || r.before.Unsent != "" {
			return breach{} // The other parts answer for these.
		}
		for _, name := range slices.Sorted(maps.Keys(r.before.Header)) {
			before, now := itemsOf(r.before, name), itemsOf(r.this, name)
			switch {
			case slices.Contains(framing, name), len(before) == 0:
			case len(now) == 0 && r.wasDenied(): // It may try without what was refused.
			case len(now) == 0:
				return breach{what: fmt.Sprintf("attempt %d had no %s header, and attempt %d had one", r.n, name, r.n-1)}
			case r.piledUp(name):
				return breach{what: fmt.Sprintf("the %s header piles up: it had %d bytes in attempt %d, and %d in attempt %d",
					name, len(valueOf(r.before, name)), r.n-1, len(valueOf(r.this, name)), r.n)}
			}
		}
		return breach{}
	})
}

// piledUp tells a header that has grown by piling up from one that gained a field once.
func (r retry) piledUp(name string) bool {
	before, now := itemsOf(r.before, name), itemsOf(r.this, name)
	moreLines := len(r.this.Header[name]) > len(r.before.Header[name])
	repeated := len(now) > len(before) && duplicatesIn(now) > duplicatesIn(before)
	extendedTwice := r.n > 2 && extends(r.this, r.before, name) &&
		extends(r.before, httprecord.ExchangeOf(r.series.Attempts[r.n-3]), name)
	return moreLines || repeated || extendedTwice
}

// extends is false of a number, which may go from 1 to 10 to 100.
func extends(later, earlier httprecord.Exchange, name string) bool {
	added, kept := strings.CutPrefix(valueOf(later, name), valueOf(earlier, name))
	return kept && valueOf(earlier, name) != "" && strings.Trim(added, "0123456789") != ""
}

func valueOf(e httprecord.Exchange, name string) string {
	value := strings.Join(e.Header[name], ", ")
	if name == "User-Agent" && strings.HasPrefix(value, "Go-http-client/") {
		return "" // net/http sends that for a request that has none.
	}
	return value
}

func itemsOf(e httprecord.Exchange, name string) []string {
	return strings.FieldsFunc(valueOf(e, name), func(r rune) bool { return strings.ContainsRune(",; ", r) })
}

func duplicatesIn(items []string) int {
	return len(items) - len(slices.Compact(slices.Sorted(slices.Values(items))))
}
