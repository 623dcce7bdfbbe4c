// Package moved has loops whose helpers are in another package.
package moved

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example/moved/util"
)

var try func() error

func sleeps(ctx context.Context) {
	for try() != nil {
		util.Rest(1) // want `^cancel-ends-wait: the wait in util.Rest `
	}
}

func overflows() {
	b := util.Doubling{Delay: time.Second}
	for try() != nil {
		time.Sleep(b.Next()) // want `^sane-waits: `
	}
}

func dropsTheAnswer(ctx context.Context) {
	for try() != nil {
		util.Wait(ctx) // want `^no-attempt-after-cancel: `
	}
}

func waitsInVain(ctx context.Context) error {
	for range 3 {
		if try() == nil {
			return nil
		}
		if !util.Wait(ctx) { // want `^no-wait-after-last: `
			break
		}
	}
	return errors.New("gave up")
}

func usesTheRetryHelper(ctx context.Context) error {
	return util.Again(3, try) // want `^cancel-ends-wait: the wait in util.Again `
}

func mayTryNothing(limits util.Limits) error {
	return util.Again(limits.Unset, try) // want `^reports-failure: `
}

func dropsAResponse(url string) {
	for range 3 {
		if resp, err := http.Get(url); err == nil && !util.IsBad(resp) { // want `^bodies-closed: `
			return
		}
	}
}

func pilesUp(list func() ([]string, error)) (all []string, err error) {
	err = util.Logged(func() error {
		names, err := list()
		all = append(all, names...) // want `^attempt-starts-afresh: `
		return err
	})
	return all, err
}

// These are correct.

func hasADefault(limits util.Limits) error { return util.Again(limits.WithDefault, try) }

func quits(ctx context.Context) {
	for try() != nil {
		if !util.Wait(ctx) {
			util.Quit(ctx.Err())
		}
	}
}

func outlivesItsCaller(ctx context.Context) {
	ctx = util.Lasting(ctx)
	for try() != nil {
		util.Rest(1)
	}
}

func closesItsResponse(url string) {
	for range 3 {
		resp, err := http.Get(url)
		if err != nil || !util.IsBad(resp) {
			return
		}
		util.Discard(resp)
	}
}
