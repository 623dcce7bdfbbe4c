package race

import (
	"context"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
)

// Loop is the retry loop under test. It calls op until op returns nil, or until
// it gives up. Every error from op asks for a retry.
type Loop func(ctx context.Context, op func(context.Context) error) error

// Check runs each rule as a subtest of that name, and logs the loop's [Policy]. A
// rule fails if it is broken, and also if it could not be decided: the message then
// says what would settle it. A rule that does not apply is skipped. So, without
// -race, is the search for data races. The rules are:
//
//	no-attempt-after-cancel  none starts once the context has ended
//	cancel-ends-wait         cancellation and deadline end a wait at once
//	cancel-is-reported       the error leads to the context's error or cause
//	attempt-sees-cancel      op's context ends with the caller's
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
	if loop == nil {
		t.Fatal("race: the loop is nil")
	}
	return newCheck(drive.Loop(loop), configure(t, opts))
}
