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
	if mayAllBeFirstUses(f.offenders) {
		f = v.judgeFirstUses(f)
	}
	if f.Outcome == Pass && len(fair.Ended()) == 0 {
		return notReached
	}
	return f
}

// mayAllBeFirstUses reports whether a few series left a goroutine, no two in the same
// way. A leak recurs, and a goroutine that is started on first use does not.
func mayAllBeFirstUses(left record.List) bool {
	const few = 3
	recurs := func(s *record.Series) bool { return len(left.Following(s.Plan)) > 1 }
	return len(left) > 0 && len(left) <= few && !left.Any(recurs)
}

func (v view) judgeFirstUses(f Finding) Finding {
	const runs = 16
	var wants []record.Batch
	for _, s := range f.offenders {
		wants = append(wants, v.missing(runs, s.Plan)...)
	}
	if len(wants) > 0 {
		return wanting(wants, "a series left a goroutine, which may be started on first use")
	}
	last := f.offenders[len(f.offenders)-1]
	if last == v.first() {
		return Finding{
			Outcome: Pass, Trials: f.Trials, What: "the first call started a goroutine that stays; no later one did",
		}
	}
	return undecided("a series left a goroutine, and its repeats left none; if that one is started on first use, " +
		"start it before the check\n" + last.Left)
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
	switch {
	case v.Parallel:
		return undecided("starts are counted for the whole process; remove t.Parallel to settle it")
	case !v.StartsCounted:
		return undecided("counting starts takes Go 1.26; use a newer Go to settle it")
	case !attempted(v.first()):
		return notReached
	}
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
