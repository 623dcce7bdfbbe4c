package faults

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

func dropsABadStatus(url string) (*http.Response, error) {
	for range 3 {
		resp, err := client.Get(url) // want `^bodies-closed: `
		if err == nil && resp.StatusCode < 500 {
			return resp, nil
		}
	}
	return nil, errBusy
}

func closesOneStatusOfTwo(url string) (*http.Response, error) {
	for {
		resp, err := client.Get(url) // want `^bodies-closed: `
		switch {
		case err != nil:
			return nil, err
		case resp.StatusCode == 503:
			resp.Body.Close()
		case resp.StatusCode != 429:
			return resp, nil
		}
		time.Sleep(time.Second)
	}
}

func get(url string) (*http.Response, error) { return client.Get(url) }

func dropsItInACallback(url string) (resp *http.Response, err error) {
	err = upTo(3, func() error {
		if resp, err = get(url); err != nil { // want `^bodies-closed: `
			return err
		}
		if resp.StatusCode >= 500 {
			return fmt.Errorf("status %d", resp.StatusCode)
		}
		return nil
	})
	return resp, err
}

func dropsItByRecursion(url string, left int) (*http.Response, error) {
	resp, err := client.Get(url) // want `^bodies-closed: `
	if err == nil && resp.StatusCode == 429 && left > 0 {
		time.Sleep(time.Second)
		return dropsItByRecursion(url, left-1)
	}
	return resp, err
}

// These are correct.

func retriesOnlyErrors(url string) (resp *http.Response, err error) {
	for range 3 {
		if resp, err = client.Get(url); err == nil {
			break
		}
	}
	return resp, err
}

func closesInTheNextRound(url string) (resp *http.Response, err error) {
	for range 3 {
		if resp != nil {
			resp.Body.Close()
		}
		if resp, err = client.Get(url); err == nil && resp.StatusCode < 500 {
			break
		}
	}
	return resp, err
}

func drain(resp *http.Response) {
	if resp != nil {
		io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
}

func closesInAHelper(url string) (*http.Response, error) {
	for range 3 {
		resp, err := client.Get(url)
		if err == nil && resp.StatusCode < 500 {
			return resp, nil
		}
		drain(resp)
	}
	return nil, errBusy
}

func closesInADeferredLiteral(url string) error {
	return upTo(3, func() error {
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		defer func() { _ = resp.Body.Close() }()
		if resp.StatusCode >= 500 {
			return errBusy
		}
		return nil
	})
}

func asksOnlyForHeaders(url string) error {
	for range 3 {
		req, _ := http.NewRequest(http.MethodHead, url, nil)
		if resp, err := client.Do(req); err == nil && resp.StatusCode < 500 {
			return nil
		}
	}
	return errBusy
}

func leavesItToAHook(url string, hook func(*http.Response)) (*http.Response, error) {
	for range 3 {
		resp, err := client.Get(url)
		if err == nil && resp.StatusCode < 500 {
			return resp, nil
		}
		hook(resp)
	}
	return nil, errBusy
}

func retriesWhatATestOfTheErrorAllows(url string, isPassing func(error) bool) (resp *http.Response, err error) {
	for range 3 {
		if resp, err = client.Get(url); !isPassing(err) {
			break
		}
	}
	return resp, err
}

func closesFromTheSecondRoundOn(url string) (resp *http.Response, err error) {
	for i := range 3 {
		if i > 0 && resp != nil {
			resp.Body.Close()
		}
		if resp, err = client.Get(url); err == nil && resp.StatusCode < 500 {
			break
		}
	}
	return resp, err
}

func fetchSettings(url string) error { return callSettings(url, "GET") }

func callSettings(url, method string) error {
	req, _ := http.NewRequest(method, url, nil)
	if _, err := client.Do(req); err != nil || method != "PUT" {
		return err
	}
	return fetchSettings(url)
}

func checked(resp *http.Response, err error) error {
	if err == nil && resp.StatusCode >= 400 {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	return err
}

func retriesAnErrorThatItKnowsByItsText(url string, isBusy func(string) bool) error {
	for {
		if err := checked(client.Get(url)); err == nil || !isBusy(err.Error()) {
			return err
		}
		time.Sleep(time.Second)
	}
}
