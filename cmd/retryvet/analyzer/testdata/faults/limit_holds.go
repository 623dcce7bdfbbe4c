package faults

import (
	"context"
	"errors"
	"log"
	"time"
)

func countsDownAndNeverLooks(retries int) {
	for try() != nil {
		retries-- // want `^limit-holds: this count is never tested`
		time.Sleep(time.Second)
	}
}

func onlyShowsTheLimit(maxAttempts int) {
	for n := 1; try() != nil; n++ { // want `^limit-holds: this count is never tested`
		log.Printf("attempt %d of %d failed", n, maxAttempts)
		time.Sleep(time.Second)
	}
}

func forgetsItsParameter(maxRetries int) {
	for n := 1; try() != nil; n++ { // want `^limit-holds: this count is never tested`
		time.Sleep(time.Duration(n) * time.Second)
	}
}

func declaresItsCountInside() error {
	for {
		var failures int
		if try() == nil {
			return nil
		}
		failures++ // want `^limit-holds: this count starts anew`
		if failures > 3 {
			return errBusy
		}
		time.Sleep(time.Second)
	}
}

func resetsInEachRound(limit int) error {
	left := limit
	for try() != nil {
		left = limit
		if left--; left <= 0 { // want `^limit-holds: this count starts anew`
			return errBusy
		}
		time.Sleep(time.Second)
	}
	return nil
}

func testsBeforeItCountsInside() error {
	for {
		attempts := 0
		if try() == nil {
			return nil
		}
		if attempts >= 3 { // want `^limit-holds: `
			return errBusy
		}
		attempts++
		time.Sleep(time.Second)
	}
}

func resetsTheLoopsOwnCount() error {
	for i := 0; i < 3; i++ { // want `^limit-holds: this count starts anew`
		if try() == nil {
			return nil
		}
		i = 0
		time.Sleep(time.Second)
	}
	return errBusy
}

func neverCounts() error {
	tries := 0
	for tries < 3 { // want `^limit-holds: the count in this test never changes`
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return errBusy
}

func passesTheCountOn(left int) error {
	err := try()
	if err == nil || left == 0 { // want `^limit-holds: the count in this test never changes`
		return err
	}
	time.Sleep(time.Second)
	return passesTheCountOn(left)
}

func countsOneCallOfTwo(left int) error {
	if err := send("hello"); err != nil {
		time.Sleep(time.Second)
		return countsOneCallOfTwo(left) // want `^limit-holds: this call passes the count on unchanged`
	}
	if err := try(); err == nil || left == 0 {
		return err
	}
	time.Sleep(time.Second)
	return countsOneCallOfTwo(left - 1)
}

func breaksOnlyTheSwitch() {
	for attempt := 1; ; attempt++ {
		switch err := try(); {
		case err == nil:
			return
		case errors.Is(err, errBusy):
			if attempt >= 3 { // want `^limit-holds: the break after this test`
				break
			}
		}
		time.Sleep(time.Second)
	}
}

// The loops below are correct.

func countsOnlyForTheLog() {
	for n := 1; try() != nil; n++ {
		log.Printf("attempt %d failed", n)
		time.Sleep(time.Second)
	}
}

func countsForItsPolicy(p policy, maxRetries int) error {
	for n := 1; try() != nil; n++ {
		wait, ok := p.Next(n)
		if !ok {
			return errBusy
		}
		time.Sleep(wait)
	}
	return nil
}

func resetsAfterASuccess() error {
	for failures := 0; ; {
		if try() == nil {
			failures = 0
			continue
		}
		if failures++; failures == 3 {
			return errBusy
		}
		time.Sleep(time.Second)
	}
}

func sparesOneKindOfError(left int) error {
	err := try()
	if errors.Is(err, errBusy) {
		time.Sleep(time.Second)
		return sparesOneKindOfError(left)
	}
	if err == nil || left == 0 {
		return err
	}
	time.Sleep(time.Second)
	return sparesOneKindOfError(left - 1)
}

func leavesTheCountToItsPolicy(retries int, next func() bool) error {
	for {
		if err := try(); err == nil || retries == 0 || !next() {
			return err
		}
		time.Sleep(time.Second)
	}
}

func retriesForEverIfAsked(maxRetries int) error {
	for n := 0; ; n++ {
		if err := try(); err == nil || maxRetries > 0 && n >= maxRetries {
			return err
		}
		time.Sleep(time.Second)
	}
}

func halvesItsBudget(retries int) error {
	for {
		if err := try(); err == nil || retries == 0 {
			return err
		}
		retries /= 2
		time.Sleep(time.Second)
	}
}

func countsInTwos(tries int) error {
	for n := 0; n < tries; n += 2 {
		if n > 0 {
			time.Sleep(time.Second)
		}
		if try() == nil {
			return nil
		}
	}
	return errBusy
}

func shadowsItsCount() error {
	attempts := 0
	for try() != nil {
		attempts := attempts + 1 // want `^limit-holds: this count starts anew`
		if attempts > 3 {
			return errBusy
		}
		time.Sleep(time.Second)
	}
	return nil
}

func startsAgainByRecursion(attempt int) error {
	if err := try(); err == nil || attempt >= 3 { // want `^limit-holds: `
		return err
	}
	time.Sleep(time.Second)
	return startsAgainByRecursion(0)
}

func passesTheCountOnAfterAPause(ctx context.Context, retries int) error {
	if err := tryWith(ctx); err == nil || retries <= 0 { // want `^limit-holds: the count in this test never changes`
		return err
	}
	if err := pause(ctx, time.Second); err != nil {
		return err
	}
	return passesTheCountOnAfterAPause(ctx, retries)
}

func countsForNothing() {
	for tries := 0; try() != nil; tries++ { // want `^limit-holds: this count is never tested`
		time.Sleep(time.Second)
	}
}

func showsItsRetriesAlone() {
	for retries := 0; try() != nil; retries++ {
		log.Printf("%d retries so far", retries+1)
		time.Sleep(time.Second)
	}
}

func sparesARateLimit(url string, left int) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	if resp.Body.Close(); resp.StatusCode == 429 {
		time.Sleep(time.Second)
		return sparesARateLimit(url, left)
	} else if resp.StatusCode == 502 && left > 0 {
		return sparesARateLimit(url, left-1)
	}
	return nil
}
