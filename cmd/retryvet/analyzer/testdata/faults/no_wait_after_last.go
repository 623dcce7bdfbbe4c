package faults

import (
	"context"
	"errors"
	"iter"
	"time"
)

func waitsAtTheBottom(tries int) (err error) {
	for i := 0; i < tries; i++ {
		if err = try(); err == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return err
}

func waitsInHelper(ctx context.Context) error {
	for range 3 {
		if try() == nil {
			return nil
		}
		if err := pause(ctx, time.Second); err != nil { // want `^no-wait-after-last: `
			return err
		}
	}
	return errBusy
}

func guardIsOffByOne(tries int) error {
	for i := 0; i < tries; i++ {
		if try() == nil {
			return nil
		}
		if i < tries {
			time.Sleep(time.Second) // want `^no-wait-after-last: `
		}
	}
	return errBusy
}

func testsLimitInNextRound() error {
	for n := 0; ; n++ {
		if n >= 3 {
			return errBusy
		}
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
}

func countsDown(left int) bool {
	for ; left > 0; left-- {
		if isReady() {
			return true
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return false
}

func walksItsDelays(delays []time.Duration) error {
	for _, delay := range delays {
		if try() == nil {
			return nil
		}
		time.Sleep(delay) // want `^no-wait-after-last: `
	}
	return errBusy
}

func waitsThenCountsBeforeGoto() error {
	failures := 0
again:
	err := try()
	if err != nil {
		time.Sleep(time.Second) // want `^no-wait-after-last: `
		if failures++; failures < 3 {
			goto again
		}
	}
	return err
}

func isFinal(err error) bool { return err == nil || !errors.Is(err, errBusy) }

func stopsOnPredicate() (err error) {
	for range 3 {
		if err = try(); isFinal(err) {
			return err
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return err
}

func triesEachServer(servers []string) error {
	for range 3 {
		for _, server := range servers {
			if send(server) == nil {
				return nil
			}
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return errBusy
}

func attempts(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
			time.Sleep(time.Second)
		}
	}
}

func waitsInIterator() error {
	for range attempts(3) { // want `^no-wait-after-last: in the iterator`
		if try() == nil {
			return nil
		}
	}
	return errBusy
}

func checksTheResultAfterwards() error {
	var state string
	for range 3 {
		if state, _ = status(); state != "" {
			break
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	if state == "" {
		return errBusy
	}
	return send(state)
}

func testsFlagAfterLimit() bool {
	worked := false
	for i := 0; i < 3 && !worked; i++ {
		if worked = try() == nil; !worked {
			time.Sleep(time.Second) // want `^no-wait-after-last: `
		}
	}
	return worked
}

func ask(answers <-chan string) (string, error) {
	select {
	case answer := <-answers:
		return answer, nil
	case <-time.After(time.Minute):
		return "", errBusy
	}
}

func attemptHasATimeout(answers <-chan string) (string, error) {
	for range 3 {
		if answer, err := ask(answers); err == nil {
			return answer, nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return "", errBusy
}

func checksTheCounterAfterwards() error {
	i := 0
	for ; i < 3 && !isReady(); i++ {
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	if i == 3 {
		return errBusy
	}
	return nil
}

func closesAndGivesUp(conn interface{ Close() error }, unlock func() error) error {
	for range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	defer unlock()
	_ = conn.Close()
	return errBusy
}

func keepsTheLimitInAFlag(tries int) error {
	for i := 0; ; i++ {
		if isSpent := i >= tries; isSpent {
			return errBusy
		}
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
}

func onlyTellsOfTheFailure(tell func(string)) {
	for range 3 {
		if err := try(); err == nil {
			return
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	tell("gave up")
}

// The loops below are correct.

func guardsTheWait(tries int) error {
	for i := range tries {
		if try() == nil {
			return nil
		}
		if i+1 < tries {
			time.Sleep(time.Second)
		}
	}
	return errBusy
}

func guardsUnderAnotherName(tries int) error {
	final := tries - 1
	for i := 0; i < tries; i++ {
		if try() == nil {
			return nil
		}
		if isLast := i == final; !isLast {
			time.Sleep(time.Second)
		}
	}
	return errBusy
}

func restUnlessLast(i, tries int) {
	if i < tries-1 {
		time.Sleep(time.Second)
	}
}

func guardsInHelper(tries int) error {
	for i := range tries {
		if try() == nil {
			return nil
		}
		restUnlessLast(i, tries)
	}
	return errBusy
}

func lastDelayIsZero() error {
	for _, delay := range []time.Duration{time.Second, time.Minute, 0} {
		if try() == nil {
			return nil
		}
		time.Sleep(delay)
	}
	return errBusy
}

func waitsAtTheTop() error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second)
		}
		if try() == nil {
			return nil
		}
	}
	return errBusy
}

func triesOnceMoreAfterwards() error {
	for range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return try()
}

func triesAfterEachWait() error {
	err := try()
	for i := 0; i < 3 && err != nil; i++ {
		time.Sleep(time.Second)
		err = try()
	}
	return err
}

func triesEachServerAndGuards(servers []string, tries int) error {
	for i := 0; i < tries; i++ {
		for _, server := range servers {
			if send(server) == nil {
				return nil
			}
		}
		if i+1 < tries {
			time.Sleep(time.Second)
		}
	}
	return errBusy
}

func waitsForTheAnswer(answers <-chan string) error {
	for range 3 {
		if err := send("ping"); err != nil {
			return err
		}
		select {
		case <-answers:
			return nil
		case <-time.After(time.Second):
		}
	}
	return errBusy
}

func waitsThenGoesOn(isDryRun bool) error {
	for range 3 {
		if try() == nil {
			break
		}
		time.Sleep(time.Second)
	}
	if isDryRun {
		return errBusy
	}
	return send("go on")
}

func tryNumber(i, tries int) (again bool, err error) {
	err = try()
	return err != nil && i < tries-1, err
}

func attemptKnowsItIsTheLast(tries int) error {
	for i := range tries {
		if again, err := tryNumber(i, tries); !again {
			return err
		}
		time.Sleep(time.Second)
	}
	return errBusy
}

func countsItsErrors(tries int) error {
	var errs []error
	for range tries {
		err := try()
		if err == nil {
			return nil
		}
		if errs = append(errs, err); len(errs) == tries {
			break
		}
		time.Sleep(time.Second)
	}
	return errors.Join(errs...)
}

func notWrittenYet() error { return errors.New("not implemented") }

func attemptCanOnlyFail() error {
	for range 3 {
		if notWrittenYet() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return errBusy
}

func attemptCanOnlyFailAndIsKept() (err error) {
	for range 3 {
		err = notWrittenYet()
		if err == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return err
}

type dialer struct{ failures int }

func (d *dialer) countsInAFieldAndRecurses() error {
	if d.failures >= 3 {
		return errBusy
	}
	if try() == nil {
		return nil
	}
	d.failures++
	time.Sleep(time.Second) // want `^no-wait-after-last: `
	return d.countsInAFieldAndRecurses()
}

func gaveUp(what string) error { return errors.New("gave up on " + what) }

func makesItsErrorInAHelper() error {
	for range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return gaveUp("the upload")
}

func mayAskAHookForItsDelay(tries int, hook func(n, tries int) time.Duration) error {
	for n := range tries {
		if try() == nil {
			return nil
		}
		delay := time.Second
		if hook != nil {
			delay = hook(n, tries)
		}
		time.Sleep(delay) // want `^no-wait-after-last: `
	}
	return errBusy
}

func alwaysAsksAHookForItsDelay(tries int, hook func(n, tries int) time.Duration) error {
	for n := range tries {
		if try() == nil {
			return nil
		}
		time.Sleep(hook(n, tries))
	}
	return errBusy
}

func tidiesUpBeforeEachAttempt(isDirty func() bool, tidy func()) error {
	for range 3 {
		if isDirty() {
			tidy()
		}
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return errBusy
}

func waitsForAnAnswerOrGivesUp(answers <-chan bool) (err error) {
	for range 3 {
		if err = try(); err == nil {
			return nil
		}
		select {
		case <-answers:
			return nil
		case <-time.After(time.Second):
		}
	}
	return err
}

func looksOnceMoreAfterwards() error {
	for range 3 {
		if isReady() {
			return nil
		}
		time.Sleep(time.Second)
	}
	isReady()
	return errBusy
}

func asksAgainHowItWent(code func() (int, error)) error {
	var last int
	for range 3 {
		if last, _ = code(); last == 200 {
			break
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	if last != 200 {
		return errBusy
	}
	return try()
}
