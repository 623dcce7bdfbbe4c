package faults

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

func capsOnlyACopy() {
	for delay := time.Second; try() != nil; delay *= 2 {
		time.Sleep(min(delay, time.Minute)) // want `^sane-waits: the growing delay overflows at wait 35,`
	}
}

func shiftsBeforeTheCap(tries int) error {
	for n := 0; ; n++ {
		if err := try(); err == nil || n >= tries {
			return err
		}
		time.Sleep(min(time.Second<<n, time.Minute)) // want `^sane-waits: `
	}
}

func powerThenCap(n int) time.Duration {
	delay := time.Duration(math.Pow(2, float64(n))) * time.Second
	if delay > time.Minute {
		return time.Minute
	}
	return delay
}

func raisesInHelper(ctx context.Context) error {
	for n := 0; try() != nil; n++ {
		if err := pause(ctx, powerThenCap(n)); err != nil { // want `^sane-waits: `
			return err
		}
	}
	return nil
}

func doublesInClosure() {
	delay := time.Second
	next := func() time.Duration {
		delay *= 2
		return min(delay, time.Minute)
	}
	for try() != nil {
		time.Sleep(next()) // want `^sane-waits: `
	}
}

type backoff struct{ delay time.Duration }

func (b *backoff) next() time.Duration {
	b.delay += b.delay
	return min(b.delay, time.Minute) + rand.N(time.Second)
}

func doublesInMethod() {
	b := backoff{delay: time.Second}
	for try() != nil {
		time.Sleep(b.next()) // want `^sane-waits: `
	}
}

func twice(d time.Duration) time.Duration { return 2 * d }

func doublesInFunction() {
	for delay := time.Second; try() != nil; delay = twice(delay) {
		time.Sleep(min(delay, time.Minute).Round(time.Second)) // want `^sane-waits: `
	}
}

func double(d *time.Duration) { *d *= 2 }

func doublesThroughPointer() {
	for delay := time.Second; try() != nil; double(&delay) {
		time.Sleep(min(delay, time.Minute)) // want `^sane-waits: `
	}
}

func newBackoff() func() time.Duration {
	delay := time.Second
	return func() time.Duration {
		delay *= 2
		return min(delay, time.Minute)
	}
}

func doublesInReturnedClosure() {
	next := newBackoff()
	for try() != nil {
		time.Sleep(next()) // want `^sane-waits: `
	}
}

func doublingUpTo(most time.Duration) iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for delay := time.Second; yield(min(delay, most)); delay *= 2 {
		}
	}
}

func doublesInIterator() {
	for delay := range doublingUpTo(time.Minute) {
		if try() == nil {
			return
		}
		time.Sleep(delay) // want `^sane-waits: the growing delay overflows at wait 35,`
	}
}

func least[N cmp.Ordered](a, b N) N { return min(a, b) }

func retriesAStatus(get func() (*http.Response, error), tries int) error {
	for n := range cmp.Or(tries, 3) {
		if n > 0 {
			time.Sleep(least(time.Second<<n, time.Minute)) // want `^sane-waits: `
		}
		if resp, err := get(); err != nil || resp.StatusCode != http.StatusTooManyRequests {
			return err
		}
	}
	return errBusy
}

// The loops below are correct.

func capsWhatGrows() {
	for delay := time.Second; try() != nil; delay = min(2*delay, time.Minute) {
		time.Sleep(delay)
	}
}

func capsTheExponent() {
	for n := 0; try() != nil; n++ {
		time.Sleep(time.Second << min(n, 6))
	}
}

func capsTheFloat() {
	for n := 0; try() != nil; n++ {
		time.Sleep(time.Duration(math.Min(math.Pow(2, float64(n)), 60)) * time.Second)
	}
}

func noticesTheOverflow() {
	for n := 0; try() != nil; n++ {
		delay := time.Second << n
		if delay>>n != time.Second || delay > time.Minute {
			delay = time.Minute
		}
		time.Sleep(delay)
	}
}

func doublesAFewTimes() error {
	for n := 0; ; n++ {
		if err := try(); err == nil || n == 10 {
			return err
		}
		time.Sleep(min(time.Second<<n, time.Minute))
	}
}

func wouldSleepForYears() {
	for delay := time.Second; try() != nil; delay *= 2 {
		time.Sleep(delay)
	}
}

func runsOutOfTimeFirst() error {
	deadline := time.Now().Add(time.Minute)
	for delay := time.Second; try() != nil; delay *= 2 {
		if time.Now().After(deadline) {
			return errBusy
		}
		time.Sleep(min(delay, 10*time.Second))
	}
	return nil
}

func clampsTheLimit(tries int) error {
	if tries > 20 {
		tries = 20
	}
	for n := 0; ; n++ {
		if err := try(); err == nil || n >= tries {
			return err
		}
		time.Sleep(min(time.Second<<n, time.Minute))
	}
}

func forgetsOldFailures() {
	var failures int
	var lastFailure time.Time
	for try() != nil {
		if failures++; time.Since(lastFailure) >= time.Minute {
			failures = 0
		}
		lastFailure = time.Now()
		time.Sleep(min(time.Second<<failures, time.Minute))
	}
}

func capAtAMinute(d *time.Duration) { *d = min(*d, time.Minute) }

func capsThroughPointer() {
	for delay := time.Second; try() != nil; delay *= 2 {
		capAtAMinute(&delay)
		time.Sleep(min(delay, time.Minute))
	}
}

func cappedDoubling(yield func(time.Duration) bool) {
	for delay := time.Second; yield(delay); delay = min(2*delay, time.Minute) {
	}
}

func capsInIterator() {
	for delay := range cappedDoubling {
		if try() == nil {
			return
		}
		time.Sleep(delay)
	}
}

func endlessBackoff(yield func(int) bool) {
	for n := 0; yield(n); n++ {
		time.Sleep(min(time.Second<<n, time.Minute))
	}
}

func leavesAnEndlessIteratorEarly() (err error) {
	for n := range endlessBackoff {
		if err = try(); err == nil || n >= 5 {
			break
		}
	}
	return err
}

func noticesTheOverflowAndStartsAnew() {
	for n := 0; ; n++ {
		if try() == nil {
			n = 0
		}
		delay := time.Second << min(n, 62)
		if delay > time.Minute || delay>>min(n, 62) != time.Second {
			delay = time.Minute
		}
		time.Sleep(delay)
	}
}

func capsInSecondsTooLate(tries func() int64, most int64) (err error) {
	var seconds int64
	for i := 0; i < int(tries()); i++ {
		if next := int64(math.Exp2(float64(i - 1))); next <= most {
			seconds = next
		}
		if i != 0 {
			time.Sleep(time.Duration(seconds) * time.Second) // want `^sane-waits: `
		}
		if err = try(); err == nil {
			break
		}
	}
	return err
}

// Each way through a round gives another series of waits, and they must not all be played.
func growsOnSomeFailuresOnly(factor float64, isSlow, isSlower func() bool) {
	for delay := time.Millisecond; try() != nil; delay = min(delay, time.Hour) {
		time.Sleep(delay)
		if isSlow() {
			delay = time.Duration(float64(delay) * factor)
		}
		if isSlower() {
			delay += delay / 7
		}
	}
}

func triesFiveTimes() error { return passesItsLimitOn(5) }

func passesItsLimitOn(tries int) error { return isOnlyGivenSmallLimits(tries) }

func isOnlyGivenSmallLimits(tries int) error {
	for n := 1; ; n++ {
		if err := try(); err == nil || n == tries {
			return err
		}
		time.Sleep(min(time.Second<<n, time.Minute))
	}
}

type options struct {
	isExponential bool
	interval      time.Duration
}

func growsOnlyIfAnOptionSaysSo(changes ...func(*options)) {
	o := &options{interval: time.Second}
	for _, change := range changes {
		change(o)
	}
	for n := 0; try() != nil; n++ {
		delay := o.interval
		if o.isExponential {
			delay = min(o.interval<<n, time.Minute)
		}
		time.Sleep(delay) // want `^sane-waits: `
	}
}

func every(interval time.Duration) func(*options) {
	return func(o *options) { o.interval = interval }
}
