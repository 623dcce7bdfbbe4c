package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	// scheduleRuns series tell a wait that is always short from one that jitter shortened.
	scheduleRuns = 32
	// scheduleLength attempts overflow a Duration that grows by a tenth at each.
	scheduleLength = 300
	// longTail is more low waits in a row than jitter or a schedule would make.
	longTail = 32
	// asGoodAsEndless attempts with no wait between them are a spin, whatever the limit.
	asGoodAsEndless = 20_000
)

func saneWaits(v view) Finding {
	f := tally(v.series, v.panickedOrHung)
	if f.Outcome == Fail {
		return f
	}
	first := v.first()
	if !first.Retried() {
		return undecided(notReached)
	}
	schedule := judgeSchedule(first, v.series.Of(record.Long, record.Control, record.Sample))
	switch {
	case schedule.Outcome == Fail:
		return schedule
	case first.MerelyLong():
		return undecided(fmt.Sprintf("wait %d grew too long to sit through in virtual time, "+
			"before any overflow could show; cap the waits to settle it", len(first.Attempts)))
	case first.Hurried:
		return undecided("the long series was too slow on the real clock; " +
			"take real work out of the loop, or raise race.Patience")
	case schedule.Outcome != Pass:
		return schedule
	}
	return f
}

func (v view) panickedOrHung(s *record.Series) breach {
	if s.Trouble == record.Panicked || hungWhileRetrying(s) {
		return v.trouble("", s)
	}
	return breach{}
}

// hungWhileRetrying leaves a hang after the context's end, or after a success, to other rules.
func hungWhileRetrying(s *record.Series) bool {
	stillRetrying := !s.Ended && !s.Succeeded()
	return s.Trouble != "" && stillRetrying && !s.MerelyLong()
}

// judgeSchedule judges the lengths of the waits, in series on a live context.
func judgeSchedule(first *record.Series, series record.List) Finding {
	waits := waitsBeforeSuccess(first)
	if first.Unlimited() && slices.Max(waits) < time.Microsecond {
		return judgeHotLoop(first, series)
	}
	if fallsBackForGood(waits) {
		return failed(first, 1, breach{what: fmt.Sprintf("the waits grew to %v, then collapsed to %v for good",
			slices.Max(waits), waits[len(waits)-1])})
	}
	if slices.IsSorted(waits) {
		return Finding{Outcome: Pass} // Waits that never shrink have not overflowed.
	}

	// Short series will do, unless it is the late waits that look wrong.
	more := record.Plan{Experiment: record.Sample, SucceedAt: scheduleLength}
	if len(waits) >= scheduleLength && looksLowLate(waits) {
		more.SucceedAt = record.LongLoop
	}
	runs := series.Count(func(s *record.Series) bool { return s.SucceedAt >= more.SucceedAt })
	if runs < scheduleRuns {
		return wanting(more.Times(scheduleRuns-runs),
			"a wait was shorter than the one before, by jitter or by overflow")
	}
	s := scheduleOf(series)
	return gravest([]Finding{judgeZeros(first, s), judgeFall(first, s)})
}

func judgeHotLoop(first *record.Series, series record.List) Finding {
	if longest := slices.Max(waitsBeforeSuccess(first)); longest > 0 {
		return undecided(fmt.Sprintf("the loop has no limit, and no wait is over %v, which is as good as none; "+
			"check it with the waits that it has in production", longest))
	}
	further := record.Plan{Experiment: record.Sample, SucceedAt: asGoodAsEndless}
	ran := series.Following(further)
	switch {
	case len(ran) == 0:
		return wanting(further.Times(1), "the loop never waits, and may have a high limit")
	case ran[0].GaveUp():
		return Finding{Outcome: Pass}
	}
	return failed(first, 1, breach{
		fmt.Sprintf("the loop made %d attempts with no wait between them, and would have gone on",
			len(ran[0].Attempts)),
		"wait between attempts, or limit their number: this loop spins for as long as op fails; " +
			"if the test stubs out its sleep, give it the real one",
	})
}

func waitsBeforeSuccess(s *record.Series) []time.Duration {
	if s.Succeeded() {
		return s.Waits()[:s.FirstSuccess()-1]
	}
	return s.Waits()
}

// fallsBackForGood finds a collapse so deep and long that one series proves it.
func fallsBackForGood(waits []time.Duration) bool {
	const fewestRises, depth = 5, 50
	if len(waits) < 2*longTail || rises(waits) < fewestRises {
		return false
	}
	tail := slices.Max(waits[len(waits)-longTail:])
	farBelowPeak, backAtStart := tail <= slices.Max(waits)/depth, tail <= 2*waits[0]
	return tail > 0 && farBelowPeak && backAtStart
}

// looksLowLate reports whether the waits past scheduleLength may hide a fault.
func looksLowLate(waits []time.Duration) bool {
	tail := waits[len(waits)-longTail:]
	return slices.Contains(waits[scheduleLength-1:], 0) || slices.Max(tail) < slices.Max(waits)/2
}

// rises counts the waits that are longer than any before.
func rises(waits []time.Duration) (count int) {
	var longest time.Duration
	for _, w := range waits {
		if w > longest {
			longest, count = w, count+1
		}
	}
	return count
}

// schedule holds the lengths that each wait had, sorted. Wait n is at index n-1.
type schedule [][]time.Duration

// scheduleOf goes as far as most series did, since a few prove nothing about jitter.
func scheduleOf(series record.List) (s schedule) {
	for _, one := range series {
		for i, w := range waitsBeforeSuccess(one) {
			if i == len(s) {
				s = append(s, nil)
			}
			s[i] = append(s[i], w)
		}
	}
	for i, lengths := range s {
		if len(lengths) < scheduleRuns*3/4 {
			return s[:i]
		}
		slices.Sort(lengths)
	}
	return s
}

// longest returns the longest that each wait was.
func (s schedule) longest() []time.Duration {
	longest := make([]time.Duration, len(s))
	for i, lengths := range s {
		longest[i] = lengths[len(lengths)-1]
	}
	return longest
}

// upTo cuts a series off after wait n, so that its timeline ends at the fault.
func upTo(s *record.Series, n int) *record.Series {
	cut := *s
	cut.Attempts, cut.Returned, cut.Stack = s.Attempts[:min(n+1, len(s.Attempts))], false, ""
	return &cut
}
