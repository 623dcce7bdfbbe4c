package contract

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// CheckErrReads checks, with a context that records its calls, that ctx.Err is
// read before each attempt, after each attempt and after each select.
//
// Outcomes cannot show this. The check after a select is followed at once by
// the check before the next attempt, so losing either alone changes no result.
func CheckErrReads(run Executor) error {
	const (
		attempt = `(Err )+attempt (Err )+`
		wait    = `(Done )*timer (Done )*(Err )+`
	)
	for _, c := range []struct {
		cancelInWait int
		want         string
	}{
		{0, attempt + wait + attempt + wait + attempt},
		{1, attempt + wait},
		{2, attempt + wait + attempt + wait},
	} {
		if got := recordCalls(run, c.cancelInWait); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			return fmt.Errorf("a read of ctx.Err is missing or misplaced\n got %s\nwant %s", got, c.want)
		}
	}
	return nil
}

func recordCalls(run Executor, cancelInWait int) string {
	inner, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx := &recordingContext{Context: inner}
	waits := 0
	_, _ = run(ctx, func(context.Context) retry.RetryDecision {
		ctx.calls += "attempt "
		return retry.RetryDecision{Action: retry.ActionRetry}
	}, func(time.Duration) retry.RetryTimer {
		ctx.calls += "timer "
		if waits++; waits == cancelInWait {
			cancel()
			return retry.NewTimer(time.Second)
		}
		return retry.NewTimer(0)
	}, retry.Jitter(0).Delay)
	return ctx.calls
}

type recordingContext struct {
	context.Context
	calls string
}

func (c *recordingContext) Err() error {
	c.calls += "Err "
	return c.Context.Err()
}

func (c *recordingContext) Done() <-chan struct{} {
	c.calls += "Done "
	return c.Context.Done()
}
