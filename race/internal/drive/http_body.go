package drive

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/retrylab/retrylab/race/internal/httprecord"
)

// readBody reads a request's body to its end, and copies it to kept if that is not nil. A
// multipart body is known by its parts, so that a new boundary is no difference.
func readBody(r *http.Request, kept *bytes.Buffer) (httprecord.Body, error) {
	raw := newDigest()
	sink := io.Writer(raw)
	if kept != nil {
		sink = io.MultiWriter(raw, kept)
	}
	identity := raw
	if boundary := boundaryOf(r.Header.Get("Content-Type")); boundary != "" {
		// A body that is not what its type says is compared as it is.
		if parts := newDigest(); writeParts(parts, io.TeeReader(r.Body, sink), boundary) == nil {
			identity = parts
		}
	}
	var err error
	if r.Body != http.NoBody {
		// A buffer of the usual size would cost more than the rest of a small request.
		size := int64(32 << 10)
		if r.ContentLength > 0 {
			size = min(size, r.ContentLength)
		}
		_, err = io.CopyBuffer(sink, r.Body, make([]byte, size))
	}
	if len(r.Trailer) > 0 {
		_, _ = fmt.Fprint(&identity.hash, r.Trailer) // A checksum there is part of the content.
	}
	return httprecord.Body{Size: raw.size, Hash: identity.hash.Sum64(), Start: string(identity.start)}, err
}

func boundaryOf(contentType string) string {
	_, params, _ := mime.ParseMediaType(contentType) // A malformed type has no parameters.
	return params["boundary"]
}

// writeParts writes the headers and the content of each part.
func writeParts(d *digest, body io.Reader, boundary string) error {
	parts := multipart.NewReader(body, boundary)
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the boundary was never found.
			return nil
		}
		if err != nil {
			return err
		}
		inner := boundaryOf(part.Header.Get("Content-Type"))
		if inner != "" {
			part.Header.Del("Content-Type")
		}
		_, _ = fmt.Fprint(&d.hash, part.Header) // A hash cannot fail.
		if inner != "" {
			err = writeParts(d, part, inner)
		} else {
			_, err = io.Copy(d, part)
		}
		if err != nil {
			return err
		}
	}
}

// digest keeps the size, the hash and the start of what is written to it.
type digest struct {
	size  int
	hash  maphash.Hash
	start []byte
}

func newDigest() *digest {
	d := new(digest)
	d.hash.SetSeed(hashSeed)
	return d
}

func (d *digest) Write(p []byte) (int, error) {
	const shown = 60
	d.size += len(p)
	d.start = append(d.start, p[:min(len(p), shown-len(d.start))]...)
	return d.hash.Write(p)
}
