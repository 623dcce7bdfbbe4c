package stress

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/retry"
)

func TestTimersThatNeverWinAreAFailure(t *testing.T) {
	hidesTies := func(ctx context.Context, attempt func(context.Context) retry.RetryDecision,
		newTimer func(time.Duration) retry.RetryTimer, jitter func(int) time.Duration,
	) (retry.RetryDecision, error) {
		return retry.RunLabelRetries(ctx, attempt, func(d time.Duration) retry.RetryTimer {
			timer := newTimer(d)
			if ctx.Err() != nil {
				timer.C = nil
			}
			return timer
		}, jitter)
	}
	report := Run(hidesTies, Config{Series: MinSeries}, func(Tally) {})
	if err := report.Err(); report.Total().Violations != 0 || err == nil || !strings.Contains(err.Error(), "too few") {
		t.Errorf("got %v\n%s", err, report.Table())
	}
}
