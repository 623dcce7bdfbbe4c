package retry_test

import (
	"context"
	"fmt"

	"github.com/retrylab/retrylab/retry"
)

func ExampleRunLabelRetries() {
	var timers retry.TimerPool // one for the whole service
	const idempotencyKey = "label-7f3a"

	attempts := 0
	attempt := func(context.Context) retry.RetryDecision {
		if attempts++; attempts == 1 {
			return retry.RetryDecision{Action: retry.ActionRetry} // the server was busy
		}
		return retry.RetryDecision{Action: retry.ActionStop}
	}

	jitter := retry.JitterForKey(idempotencyKey)
	decision, err := retry.RunLabelRetries(context.Background(), attempt, timers.NewTimer, jitter.Delay)
	fmt.Println(attempts, decision.Action, err)
	// Output: 2 stop <nil>
}
