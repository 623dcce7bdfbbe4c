package drive

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"

	"github.com/retrylab/retrylab/race/internal/httprecord"
)

// draft is a reply that API.Respond has written and the server has not yet sent, so
// that the server can still send it in two steps, or cut it off.
type draft struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func (d *draft) Header() http.Header { return d.header }

func (d *draft) WriteHeader(status int) { d.status = cmp.Or(d.status, status) }

func (d *draft) Write(p []byte) (int, error) { return d.body.Write(p) }

// Flush is for handlers that expect an http.Flusher.
func (d *draft) Flush() {}

// draft has Respond write the reply, and then puts in what the experiment depends on.
func (h *server) draft(r *http.Request, reply httprecord.Reply, hint string) *draft {
	d := &draft{header: http.Header{}}
	setHint := func() {
		if hint != "" {
			d.header.Set("Retry-After", hint)
		}
	}
	setHint() // Respond may repeat it in a form of the API's own.
	h.api.Respond(d, r, reply.Status)
	d.WriteHeader(reply.Status)

	if setHint(); h.series.plan.Is(httprecord.NoHint) {
		d.header.Del("Retry-After")
	}
	if reply.Close {
		d.header.Set("Connection", "close")
	}
	if reply.Status == http.StatusUnauthorized && d.header.Get("WWW-Authenticate") == "" {
		d.header.Set("WWW-Authenticate", `Bearer realm="check"`) // RFC 9110, section 15.5.2, demands one.
	}
	if reply.Status/100 != 2 {
		// As a load balancer does. A client with a jar may pile it up in a request that it reuses.
		d.header.Add("Set-Cookie", "route=a; Path=/")
	}
	if r.Method != http.MethodHead || d.header.Get("Content-Length") == "" {
		d.header.Set("Content-Length", strconv.Itoa(d.body.Len()))
	}
	return d
}
