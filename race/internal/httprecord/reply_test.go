package httprecord

import (
	"testing"
	"time"
)

func TestReplyString(t *testing.T) {
	for want, reply := range map[string]Reply{
		"503":                                    {Status: 503},
		"429":                                    {Status: 429, Delay: time.Second},
		"a lost connection":                      {Lost: true},
		"a connection lost in the body of a 200": {Status: 200, Lost: true},
		"503 with Connection: close":             {Status: 503, Close: true},
		"503 with Retry-After: soon":             {Status: 503, RetryAfter: "soon"},
		"0":                                      {},
	} {
		if got := reply.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
