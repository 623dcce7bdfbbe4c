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

// upload is a request's body, with its content if that was asked for.
type upload struct {
	httprecord.Body
	content []byte
}

// readUpload reads a request's body to its end. A multipart body is known by its
// parts, so that a new boundary is no difference.
func readUpload(r *http.Request, keep bool) (upload, error) {
	raw := newDigest()
	var kept bytes.Buffer
	sink := io.Writer(raw)
	if keep {
		kept.Grow(int(min(max(r.ContentLength, 0), 1<<30)))
		sink = io.MultiWriter(raw, &kept)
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
		_, err = io.Copy(sink, r.Body)
	}
	body := httprecord.Body{Size: raw.size, Hash: identity.hash.Sum64(), Start: string(identity.start)}
	return upload{body, kept.Bytes()}, err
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
