package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const tooSlow = "the long series was too slow on the real clock; take real work out of it, or raise race.Patience"

func noHang(v view) Finding {
	f := tally(v.series, v.panickedOrHung)
	parked := v.series.Where(func(s *record.Series) bool { return s.Parked() && !s.MerelyLong() && !s.Succeeded() })
	if f.Outcome == Pass && len(parked) > 0 {
		return undecided(fmt.Sprintf("%s made no attempt after attempt %d, and did not return; it may park on purpose "+
			"until its context ends, or wait for a timer that was never set\n%s",
			v.name(), len(parked[0].Attempts), parked[0].Stack))
	}
	return f
}

func (v view) panickedOrHung(s *record.Series) breach {
	// A hang after the context's end, or after a success, is for other rules.
	stillRetrying := !s.Ended && !s.Succeeded()
	if s.Trouble == record.Panicked || stillRetrying && !s.MerelyLong() && !s.Parked() {
		return v.trouble("", s)
	}
	return breach{}
}

// noHotLoop fails a loop that has no limit and does not wait, or has stopped waiting.
func noHotLoop(v view) Finding {
	first := v.first()
	switch {
	case !first.Retried():
		return notReached
	case first.Hurried:
		return undecided(tooSlow)
	case !first.Unlimited():
		return Finding{Outcome: Pass, Trials: 1}
	}
	// Jitter can make many waits zero, but not so many as this.
	waits := waitsBeforeSuccess(first)
	switch longest := slices.Max(waits[max(len(waits)-2*longTail, 0):]); {
	case longest >= time.Microsecond:
		return Finding{Outcome: Pass, Trials: 1}
	case longest > 0:
		return undecided(fmt.Sprintf("the loop has no limit, and no wait is over %v, which is as good as none; "+
			"check it with the waits that it has in production", longest))
	}

	// Attempts that take time show a limit by the clock, as well as a high count.
	further := record.Plan{
		Experiment: record.Slow, SucceedAt: record.HighestLimit + 1,
		SlowAttempts: record.HighestLimit, AttemptTime: time.Minute,
	}
	switch ran := v.series.Following(further); {
	case len(ran) == 0:
		return wanting(further.Times(1), "the loop does not wait, and may have a high limit")
	case ran[0].GaveUp():
		return Finding{Outcome: Pass, Trials: 1}
	case ran[0].Hurried:
		return undecided(tooSlow)
	}
	if longest := slices.Max(waits); longest > 0 {
		return failed(first, 1, breach{
			fmt.Sprintf("the loop has no limit, and after waits of up to %v it stopped waiting for good", longest),
			"if the backoff overflows, cap it before it grows; else keep a least wait",
		})
	}
	return failed(first, 1, breach{what: fmt.Sprintf(
		"the loop made %d attempts with no wait between them, and would have gone on", record.HighestLimit)})
}
