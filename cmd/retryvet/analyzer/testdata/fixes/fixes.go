// Package fixes has faults with a safe fix, and faults with none. The golden file has it after the fixes.
package fixes

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"sync"
	"time"

	avast "github.com/avast/retry-go/v4"
	"github.com/cenkalti/backoff/v4"
)

var (
	try     func() error
	errBusy = errors.New("busy")
)

func sleeps(ctx context.Context) (url.URL, int, *url.URL, error) {
	for try() != nil {
		// The server asks for a second.
		time.Sleep(time.Second /* at least */) // want `^cancel-ends-wait: `
	}
	return url.URL{}, 1, nil, nil
}

func receives[T any](ctx context.Context, ticker *time.Ticker) (found T, err error) {
	for try() != nil {
		<-ticker.C // want `^cancel-ends-wait: `
	}
	return found, nil
}

func hasBothFaults(ctx context.Context) (err error) {
	for range 3 {
		if err = try(); err == nil {
			return nil
		}

		// Give it time.
		time.Sleep(time.Second) // want `^cancel-ends-wait: ` `^no-wait-after-last: `
	}
	return err
}

func selects(ctx context.Context, closed chan struct{}) error {
	for try() != nil {
		select { // want `^cancel-ends-wait: `
		case <-closed:
			return errBusy
		case <-time.After(time.Second): // Time for another.
			log.Print("again")
		}
	}
	return nil
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return ctx.Err()
}

func givesAnotherContext(ctx context.Context, send func(context.Context) error) error {
	for send(ctx) != nil {
		if err := pause(context.TODO()); err != nil { // want `^cancel-ends-wait: `
			return err
		}
	}
	return nil
}

func breaks(ctx context.Context) error {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			break
		case <-time.After(time.Second):
		}
	}
	return nil
}

func breaksAndGoesOn(ctx context.Context, wg *sync.WaitGroup) {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			log.Print("cancelled")
			break
		case <-time.After(time.Second):
		}
	}
	wg.Done()
}

func onlyLogs(ctx context.Context) error {
	for try() != nil {
		select {
		case <-ctx.Done(): // want `^no-attempt-after-cancel: `
			log.Print("cancelled")
		case <-time.After(time.Second):
		}
	}
	return nil
}

func countsUpToItsLimit(ctx context.Context, retries int) error {
	for i := 0; i <= retries; i++ {
		if try() == nil {
			return nil
		}
		timer := time.NewTimer(time.Second)
		select { // want `^no-attempt-after-cancel: if the timer` `^no-wait-after-last: `
		case <-ctx.Done():
			timer.Stop()
			return ctx.Err()
		case <-timer.C:
		}
	}
	return errBusy
}

func countsDown(ctx context.Context, left int) error {
	for ; left > 0; left-- {
		if try() == nil {
			return nil
		}
		if err := pause(ctx); err != nil { // want `^no-wait-after-last: `
			return err
		}
	}
	return errBusy
}

func walksItsDelays(delays []time.Duration) error {
	for _, delay := range delays {
		switch try() {
		case nil:
			return nil
		default:
			time.Sleep(delay) // want `^no-wait-after-last: `
		}
	}
	return errBusy
}

func usesLibraries(ctx context.Context) {
	_ = backoff.Retry(try, backoff.NewExponentialBackOff()) // want `^cancel-ends-wait: `
	_ = avast.Do(try, avast.Attempts(3))                    // want `^cancel-ends-wait: `
	_ = avast.Do(                                           // want `^cancel-ends-wait: `
		try,
		avast.Attempts(3), // Enough.
	)
}

func logsAndWrapsItsFailure(ctx context.Context, logger interface{ Warnf(string, ...any) }, use func() error, isLoud func() bool) (err error) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if err = try(); err == nil {
			break
		}
	}
	if err != nil {
		if isLoud() {
			logger.Warnf("gave up: %v", err)
		}
		return errors.Join(errBusy, err)
	}
	if err := use(); err != nil {
		return errBusy
	}
	return nil
}

func givesUpQuietly(ctx context.Context) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return
		}
	}
	log.Print("gave up")
}

func failure(text string) error { return errors.New(text) }

func makesItsOwnError(ctx context.Context) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	return failure("gave up")
}

func servesForGood(ctx context.Context) {
	for {
		if try() != nil {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
	}
}

func handsOnWhatItRetried(ctx context.Context, dial func() (*sync.Pool, error)) (*sync.Pool, error) {
	conn, err := dial()
	for err != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
		conn, err = dial()
	}
	return conn, nil
}

// No fix is safe for these.

func writesItsFailure(ctx context.Context, w http.ResponseWriter) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return
		}
	}
	fmt.Fprintln(w, "not saved")
}

func sendsItsFailure(ctx context.Context, failed chan error) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	failed <- errBusy
	return errBusy
}

func undoesOnAGoroutine(ctx context.Context, refund func()) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	go refund()
	return errBusy
}

func defersItsUndoing(ctx context.Context, refund func()) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	defer refund()
	return errBusy
}

func returnsWhatItsUndoingSays(ctx context.Context, refund func() error) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	return errors.Join(errBusy, refund())
}

func repliesAndReturnsAnError(ctx context.Context, w http.ResponseWriter) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	http.Error(w, "not saved", 500)
	return errBusy
}

func commitsAfterwards(ctx context.Context, tx interface{ Commit() error }) error {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	return tx.Commit()
}

func keepsItsOutcomeInAField(ctx context.Context, last *error) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if *last = try(); *last == nil {
			return
		}
	}
}

func undoesWhenItGivesUp(ctx context.Context, refund func()) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	refund()
	return errBusy
}

func notesItsFailure(ctx context.Context, job *struct{ failed bool }) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	job.failed = true
	return errBusy
}

func closesWhenItGivesUp(ctx context.Context, failed chan struct{}) error {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return nil
		}
	}
	close(failed)
	return errBusy
}

func repliesWithItsFailure(ctx context.Context, reply interface{ Error(string, int) }) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return
		}
	}
	reply.Error("not saved", 500)
}

func endsTheProgram(ctx context.Context) {
	for i := range 3 {
		if i > 0 {
			time.Sleep(time.Second) // want `^cancel-ends-wait: `
		}
		if try() == nil {
			return
		}
	}
	panic("no database")
}

func undoesAfterAFinalError(ctx context.Context, refund func()) (err error) {
	for {
		if err = try(); !errors.Is(err, errBusy) {
			break
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	if err != nil {
		refund()
		return err
	}
	return nil
}

func returnsOnlyOnSuccess(ctx context.Context) {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func handsOnAConnection(ctx context.Context, dial func() (*sync.Pool, error)) (*sync.Pool, error) {
	conn, err := dial()
	if err != nil {
		return nil, err
	}
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	return conn, nil
}

func holdsALock(ctx context.Context, mu *sync.Mutex) error {
	mu.Lock()
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	mu.Unlock()
	return nil
}

func closesAfterwards(ctx context.Context, done chan struct{}) error {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	close(done)
	return nil
}

func cannotReportIt(ctx context.Context) int {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	return 1
}

func hidesTheType(ctx context.Context) (url.URL, error) {
	found := url.URL{}
	for url := "hidden"; try() != nil; log.Print(url) {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	return found, nil
}

func hidesItsCount() error {
	for i := range 3 {
		log.Print(i)
		if i := try(); i == nil {
			return nil
		} else {
			time.Sleep(time.Second) // want `^no-wait-after-last: `
		}
	}
	return errBusy
}

func asksForItsLimit(limit func() int) error {
	for i := 0; i < limit(); i++ {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^no-wait-after-last: `
	}
	return errBusy
}

func setsAField(ctx context.Context, isDone *bool) {
	for {
		if *isDone = try() == nil; *isDone {
			return
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

type runner struct{ ctx context.Context }

func (r *runner) cancelled() error {
	if r.ctx == nil {
		return nil
	}
	return r.ctx.Err()
}

func (r *runner) mayHaveNoContext() error {
	for try() != nil {
		if err := r.cancelled(); err != nil {
			return err
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: time.Sleep goes on after r.ctx has ended`
	}
	return nil
}
