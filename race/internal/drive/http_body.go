package drive

import (
	"fmt"
	"hash/maphash"
	"io"
	"mime"
	"mime/multipart"

	"github.com/retrylab/retrylab/race/internal/record"
)

// readBody reads a request's body to its end, without keeping it. A multipart body
// is known by its parts, so that a new boundary is no difference.
func readBody(body io.Reader, contentType string) (record.Body, error) {
	raw := newDigest()
	source := io.TeeReader(body, raw)
	content := raw
	if boundary := boundaryOf(contentType); boundary != "" {
		// A body that is not what its type says is compared as it is.
		if parts := newDigest(); writeParts(parts, source, boundary) == nil {
			content = parts
		}
	}
	_, err := io.Copy(raw, body)
	return record.Body{Size: raw.size, Hash: content.hash.Sum64(), Start: string(content.start)}, err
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
