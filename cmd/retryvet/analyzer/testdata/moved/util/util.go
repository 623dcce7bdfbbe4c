// Package util has the helpers of package moved.
package util

import (
	"context"
	"log"
	"net/http"
	"time"
)

type Limits struct{ Unset, WithDefault int }

func NewLimits() Limits { return Limits{WithDefault: 3} }

func Rest(seconds int) { rest(time.Duration(seconds) * time.Second) }

func rest(d time.Duration) { time.Sleep(d) }

type Doubling struct{ Delay time.Duration }

func (d *Doubling) Next() time.Duration {
	d.Delay *= 2
	return min(d.Delay, time.Minute)
}

func Wait(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

func Quit(err error) { log.Fatal(err) }

func Lasting(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

func Again(tries int, op func() error) (err error) {
	for n := range tries {
		Rest(n)
		if err = op(); err == nil {
			break
		}
	}
	return err
}

func Discard(resp *http.Response) { resp.Body.Close() }

func IsBad(resp *http.Response) bool { return resp.StatusCode >= 500 }

func Logged(op func() error) error {
	return Again(3, func() error {
		log.Print("trying")
		return op()
	})
}
