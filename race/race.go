package race

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Loop is the retry loop under test. It calls op until op returns nil, or until
// it gives up. Every error from op asks for a retry, unless an [Intent] says otherwise.
type Loop func(ctx context.Context, op func(context.Context) error) error

// Check runs each rule as a subtest of that name. A rule fails if it is broken, and
// also if it could not be decided: the message then says what would settle it. A rule
// that does not apply is skipped. So, without -race, is the search for data races.
// Under -v it logs the loop's [Policy], and an [Intent] to paste. The rules are:
//
//	as-intended              only with [Expect]: it does what the [Intent] says
//	no-attempt-after-cancel  none starts once the context has ended
//	cancel-ends-wait         cancellation and deadline end a wait at once
//	cancel-is-reported       the error leads to the context's error or cause
//	attempt-sees-cancel      op's context ends with the caller's
//	attempt-starts-afresh    op does not keep getting a derived context that has ended
//	stops-on-success         op is called, and nothing follows a success
//	no-wait-after-last       exhaustion returns at once, with an error
//	sane-waits               there is a wait or a limit, none overflows, and nothing panics or hangs
//	no-goroutine-left        on every way out
//	safe-to-share            concurrent series do not race or disturb each other
func Check(t *testing.T, loop Loop, opts ...Option) {
	t.Helper()
	loopCheck(t, loop, opts).report(t)
}

// Evaluate is [Check] as data: it returns one verdict for each rule, and does not
// fail t for a broken or undecided one. Package testing itself still fails any test in which
// the race detector reports a race.
func Evaluate(t *testing.T, loop Loop, opts ...Option) []Verdict {
	t.Helper()
	return loopCheck(t, loop, opts).evaluate(t)
}

func loopCheck(t *testing.T, loop Loop, opts []Option) check {
	t.Helper()
	c, err := newLoopCheck(loop, configure(opts))
	return mustBeValid(t, c, err)
}

func newLoopCheck(loop Loop, cfg config) (check, error) {
	switch {
	case loop == nil:
		return check{}, errors.New("race: the loop is nil")
	case len(cfg.http.given) > 0:
		return check{}, fmt.Errorf("race.%s does nothing for a loop; it is for race.CheckHTTP", cfg.http.given[0])
	}
	return newCheck(kind{subject: drive.Loop(loop), rules: rules.ForLoop(), failuresOf: opErrors, hasPolicy: true}, cfg)
}

// opErrors has op return the error wrapped, and bare.
func opErrors(err error) ([]record.Failure, error) {
	if errors.As(err, new(status)) {
		return nil, errors.New("is a race.Status, which is for race.CheckHTTP; give the error that op would return")
	}
	return []record.Failure{&record.OpError{Err: err, Wrapped: true}, &record.OpError{Err: err}}, nil
}
