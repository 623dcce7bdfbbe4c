package faults

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

var client *http.Client

func deliver(req *http.Request) error {
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func sendsOneRequestAgain(url string) (resp *http.Response, err error) {
	req, _ := http.NewRequest("PUT", url, strings.NewReader("label"))
	for range 3 {
		if resp, err = client.Do(req); err == nil { // want `^same-request: `
			break
		}
	}
	return resp, err
}

func sendsOneReaderAgain(url string, data []byte) (resp *http.Response, err error) {
	body := bytes.NewBuffer(data)
	for range 3 {
		if resp, err = http.Post(url, "text/plain", body); err == nil { // want `^same-request: `
			break
		}
	}
	return resp, err
}

func wrapsOneReaderAgain(url string, body io.Reader) (err error) {
	for range 3 {
		req, _ := http.NewRequest("PUT", url, body) // want `^same-request: `
		if err = deliver(req); err == nil {
			break
		}
	}
	return err
}

func sendsAgainInACallback(url string, data []byte) error {
	req, _ := http.NewRequest("PUT", url, bytes.NewReader(data))
	return upTo(3, func() error {
		return deliver(req) // want `^same-request: `
	})
}

type cloning struct{ next http.RoundTripper }

func (t cloning) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	for range 3 {
		if resp, err = t.next.RoundTrip(req.Clone(req.Context())); err == nil { // want `^same-request: `
			break
		}
	}
	return resp, err
}

func sendsAgainByRecursion(url string, body io.Reader, left int) error {
	req, _ := http.NewRequest("PUT", url, body) // want `^same-request: `
	if err := deliver(req); err == nil || left == 0 {
		return err
	}
	return sendsAgainByRecursion(url, body, left-1)
}

// These are correct.

func hasNoBody(url string) (err error) {
	req, _ := http.NewRequest("GET", url, nil)
	for range 3 {
		if err = deliver(req); err == nil {
			break
		}
	}
	return err
}

func hasAnEmptyBody(url string) (err error) {
	req, _ := http.NewRequest("POST", url, http.NoBody)
	for range 3 {
		if err = deliver(req); err == nil {
			break
		}
	}
	return err
}

func seeksItsReader(url string, data []byte) (err error) {
	body := bytes.NewReader(data)
	req, _ := http.NewRequest("PUT", url, body)
	for range 3 {
		body.Reset(data)
		if err = deliver(req); err == nil {
			break
		}
	}
	return err
}

func GetsItsBodyAgain(req *http.Request) (err error) {
	for range 3 {
		if err = deliver(req); err == nil {
			break
		}
		req.Body, _ = req.GetBody()
	}
	return err
}

func rewind(req *http.Request) (err error) {
	req.Body, err = req.GetBody()
	return err
}

func RewindsInAHelper(req *http.Request) (err error) {
	for range 3 {
		if err = deliver(req); err == nil || rewind(req) != nil {
			break
		}
	}
	return err
}

func RetriesOnlyReads(req *http.Request) (err error) {
	for range 3 {
		if err = deliver(req); err == nil || req.Method != http.MethodGet {
			break
		}
	}
	return err
}

func isOnlyGivenReads(req *http.Request) (err error) {
	for range 3 {
		if err = deliver(req); err == nil {
			break
		}
	}
	return err
}

func read(url string) error {
	req, _ := http.NewRequest("GET", url, nil)
	return isOnlyGivenReads(req)
}

type signing struct{ next http.RoundTripper }

func (t signing) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	resp.Body.Close()
	signed := req.Clone(req.Context())
	signed.Header.Set("Authorization", "new")
	return t.next.RoundTrip(signed) // want `^same-request: `
}

func SendsByOneWayOrTheOther(req *http.Request, other *http.Client, isFirst bool) (resp *http.Response, err error) {
	if isFirst {
		resp, err = client.Do(req)
	}
	if !isFirst {
		resp, err = other.Do(req)
	}
	return resp, err
}

func sendsTwoRequests(url string, data []byte) error {
	req, _ := http.NewRequest("PUT", url, bytes.NewReader(data))
	if deliver(req) == nil {
		return nil
	}
	req, _ = http.NewRequest("PUT", url, bytes.NewReader(data))
	return deliver(req)
}
