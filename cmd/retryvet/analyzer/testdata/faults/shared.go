// Package faults has faulty loops, each with the message it gets, beside correct loops that look like them.
package faults

import (
	"context"
	"errors"
	"time"
)

var errBusy = errors.New("busy")

// These have no body to look into, like the functions of another package.
var (
	try     func() error
	tryWith func(context.Context) error
	status  func() (string, error)
	isReady func() bool
	send    func(string) error
	page    func(token string) (items []string, next string, err error)
)

func pause(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}
