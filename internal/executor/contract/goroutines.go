package contract

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/retry"
)

// CheckGoroutines puts every outcome through leakcheck, and checks that each
// timer was stopped, which goleak cannot see. Call it in a synctest bubble.
func CheckGoroutines(run Executor, newTimer func(time.Duration) retry.RetryTimer) error {
	for retries := range 3 {
		for _, last := range []retry.RetryAction{retry.ActionStop, retry.ActionLookup, retry.ActionRetry, "resend"} {
			for _, end := range Ends() {
				s := Script{End: end}
				for i := range s.Decisions {
					s.Decisions[i].Action = retry.ActionRetry
				}
				s.Decisions[retries].Action = last
				if err := checkGoroutines(run, newTimer, s); err != nil {
					return fmt.Errorf("script %+v: %w", s, err)
				}
			}
		}
	}
	return nil
}

func checkGoroutines(run Executor, newTimer func(time.Duration) retry.RetryTimer, s Script) error {
	// A context that ends in the middle of a wait does so from a goroutine that
	// its timer starts.
	own := 0
	if (s.End.At == InWait || s.End.At == DeadlineInWait) && s.End.N <= len(uninterrupted(s).Timers) {
		own = 1
	}
	var t Trace
	if err := leakcheck.Find(func() { t = Play(run, newTimer, s) }, leakcheck.AllowStarted(own)); err != nil {
		return err
	}
	for i, stops := range t.Stops {
		if stops != 1 {
			return fmt.Errorf("timer %d was stopped %d times", i+1, stops)
		}
	}
	return nil
}
