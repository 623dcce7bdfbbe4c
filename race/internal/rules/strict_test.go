package rules_test

import (
	"testing"

	"github.com/retrylab/retrylab/race/internal/record"
)

func TestNoAttemptOnEndedContext(t *testing.T) {
	endedEarly := play(record.CancelBeforeStart).end()
	checkRule(t, "no-attempt-on-ended-context", []example{
		{"checks first", loop(long, endedEarly.returns(contextError)), passes},
		{"tries first", loop(long, endedEarly.fail().returns(contextError)),
			fails("op was called on a context that had")},
		{"not tried", loop(long), notReached},
	})
}

func TestCancelOutranksResult(t *testing.T) {
	inSuccess := play(record.CancelInAttempt).at(1).succeed().endInAttempt()
	inLastAttempt := failedAt(record.CancelInAttempt, 3).endInAttempt()
	checkRule(t, "cancel-outranks-result", []example{
		{"reports the cancel",
			loop(long, inSuccess.returns(contextError), inLastAttempt.returns(wrappedError)), passes},
		{"reports the success", loop(long, inSuccess.returns(noError)), fails("returned nil, which does not lead to")},
		{"reports exhaustion", loop(long, inLastAttempt.returns(lastError)), fails(`returned "op failed"`)},
		{"never stops", loop(long, inLastAttempt.fail().returns(lastError)), notReached},
	})
}

func TestExactContextError(t *testing.T) {
	cancelled := failedAt(record.CancelInWait, 1).end()
	checkRule(t, "exact-context-error", []example{
		{"returns ctx.Err()", loop(long, cancelled.returns(contextError)), passes},
		{"wraps it", loop(long, cancelled.returns(wrappedError)), fails("(*fmt.wrapError), not ctx.Err() itself")},
		{"wraps it in a tie", loop(long, tied(record.TieByClock, 1).returns(wrappedError)), fails("not ctx.Err()")},
		{"returns the cause", loop(long, cancelled.returns(causeError)), fails("not ctx.Err() itself")},
		{"was never cut short", loop(long, failedAt(record.CancelInAttempt, 3).end().returns(lastError)), notReached},
	})
}

func TestSameContext(t *testing.T) {
	checkRule(t, "same-context", []example{
		{"passes it on", loop(long), passes},
		{"derives one for a retry", loop(long.withLast(func(a *record.Attempt) { a.OtherContext = true })),
			fails("op got a context other than the caller's")},
		{"never calls op", loop(play(record.Long).returns(lastError)), notReached},
	})
}
