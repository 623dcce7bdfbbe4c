package rules

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
)

func noGoroutineLeft(v view) Finding {
	// In these two, the check's own context keeps goroutines of package context waiting.
	fair := v.series.Returned().Where(func(s *record.Series) bool {
		return !s.Is(record.TieBySlowDone, record.TieByExpiry)
	})
	f := tally(fair, v.leftGoroutine)
	if f.Broken == 1 {
		f = v.judgeOneLeft(f)
	}
	if f.Outcome == Pass && len(fair.Ended()) == 0 {
		return undecided(notReached)
	}
	return f
}

// judgeOneLeft tells a leak, which recurs, from a goroutine that is started on first use.
func (v view) judgeOneLeft(f Finding) Finding {
	const repeats = 16
	plan := f.Example.Plan
	if runs := v.series.Count(func(s *record.Series) bool { return s.Plan == plan }); runs < repeats {
		return wanting(plan.Times(repeats-runs), "one series left a goroutine, which may be started on first use")
	}
	if f.Example == v.first() {
		return Finding{
			Outcome: Pass, Trials: f.Trials, What: "the first call started a goroutine that stays; no later one did",
		}
	}
	return undecided("one series left a goroutine, and its repeats left none; if that one is started on first use, " +
		"start it before the check\n" + f.Example.Left)
}

func (v view) leftGoroutine(s *record.Series) breach {
	b := when(s.Left != "", "a goroutine was still there after "+v.name()+" returned")
	switch header, _, _ := strings.Cut(s.Left, "\n"); {
	case strings.Contains(header, "[chan send"):
		b.fix = "do the work on the caller's goroutine, " +
			"or give the channel a buffer, so that the send needs no receiver"
	case strings.Contains(header, "[sleep"):
		b.fix = "do not sleep on another goroutine: wait in a select on ctx.Done() and a timer"
	}
	return b
}

func noGoroutineStarted(v view) Finding {
	series := v.series.Returned()
	runs, withStart := map[record.Plan]int{}, map[record.Plan]int{}
	for _, s := range series {
		if runs[s.Plan]++; s.Started > 0 {
			withStart[s.Plan]++
		}
	}
	return tally(series, func(s *record.Series) breach {
		// Starts are counted for the whole process, so only one that always recurs is the loop's.
		always := runs[s.Plan] >= record.StartRecounts && withStart[s.Plan] == runs[s.Plan]
		return when(always, fmt.Sprintf("the loop started %d goroutine(s)", s.Started))
	})
}
