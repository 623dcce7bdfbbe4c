package list

import (
	"context"
	"time"
)

func plain(try func() error) (err error) {
	for range 3 { // want `^retry loop: limit 3 attempts; wait 2s; breaks no-wait-after-last$`
		if err = try(); err == nil {
			break
		}
		time.Sleep(2 * time.Second)
	}
	return err
}

func growing(try func() error) {
	for d := time.Second; try() != nil; d = min(2*d, time.Minute) { // want `limit none seen; wait .d., growing$`
		time.Sleep(d)
	}
}

func ignored(ctx context.Context, try func() error) {
	//retryvet:ignore on purpose
	for try() != nil { // want `wait 1s; breaks cancel-ends-wait; ignored: on purpose$`
		time.Sleep(time.Second)
	}
}

func periodic(work func()) {
	for {
		work()
		time.Sleep(time.Second)
	}
}

func tellsOfRetries(try func(isRetry bool) error) {
	for n := 0; ; n++ { // want `limit none seen; wait 1s$`
		isRetry := n > 0
		if err := try(isRetry); err == nil {
			return
		}
		time.Sleep(time.Second)
	}
}

func hasATickerAndATimeout(isReady func() bool) bool {
	ticker, timeout := time.NewTicker(time.Second), time.After(time.Minute)
	for !isReady() { // want `limit 1m0s; wait 1s$`
		select {
		case <-ticker.C:
		case <-timeout:
			return false
		}
	}
	return true
}
