package race

import (
	"fmt"
	"slices"
	"time"
)

func stopsOnSuccess(e *evidence) finding {
	if first := e.records[0]; len(first.attempts) == 0 {
		return finding{outcome: Fail, broken: 1, trials: 1, what: "the loop never calls op", example: first, fix: "call op at least once on a live context"}
	}
	records := filter(e.of(success, control, long), func(r *record) bool { return r.succeeded() && r.trouble != panicked })
	return tally(records, notReached, func(r *record) string {
		switch delay := r.returnedAt - r.lastAttemptEnd(); {
		case len(r.attempts) > r.succeedAt:
			return fmt.Sprintf("attempt %d followed a success", r.succeedAt+1)
		case r.trouble != "":
			return "after a success, " + troubleIn(r)
		case delay > 0:
			return fmt.Sprintf("the loop waited %v after a success", delay)
		}
		return when(r.err != nil, "the loop returned "+result(r)+" after a success")
	})
}

func noWaitAfterLast(e *evidence) finding {
	records := filter(e.of(long, control), (*record).exhausted)
	const endless = "the loop was never seen to give up, so it showed no last attempt; mend any other failure, or give it a limit under 1,100 attempts"
	f := tally(records, endless, func(r *record) string { return when(r.err == nil, "the loop gave up and returned nil") })
	if f.outcome != Pass {
		return f
	}
	f = tally(records, endless, func(r *record) string {
		delay := r.returnedAt - r.lastAttemptEnd()
		return when(delay > 0, fmt.Sprintf("the loop waited %v after its last attempt", delay))
	})
	if f.outcome == Fail && slices.ContainsFunc(e.of(slowOp), func(r *record) bool { return r.exhausted() && len(r.attempts) < len(f.example.attempts) }) {
		return unsure("the loop waited after its last attempt, but has a time budget of its own, which may end in a wait; take that out for this test to settle it")
	}
	if f.outcome == Fail && f.broken < f.trials && e.shape.fewest < e.shape.most {
		return unsure("some series ended in a wait, but the number of attempts varies, as behind a breaker; build that inside the Loop function to settle it")
	}
	return f
}

// merelyLong reports whether a series was given up in a wait that is only the
// next step of waits that keep growing.
func merelyLong(r *record) bool {
	waited := r.troubleAt - r.lastAttemptEnd()
	return (r.trouble == outlasted || r.trouble.onRealClock()) && !r.ended && !r.succeeded() &&
		len(r.attempts) > 1 && waited > 0 && waited/1000 <= slices.Max(r.waits())
}

func saneWaits(e *evidence) finding {
	records := filter(e.records, func(r *record) bool { return !r.is(shared) })
	f := tally(records, notReached, func(r *record) string {
		// Other rules answer for a hang after the context's end or a success.
		return when(r.trouble == panicked || !r.ended && !r.succeeded() && !merelyLong(r), troubleIn(r))
	})
	if f.outcome != Pass {
		return f
	}
	series := e.of(long)
	if zeros := alwaysZeroWaits(e.of(long, control)); len(zeros) > 0 {
		return judgeZeros(series, zeros)
	}
	switch first := series[0]; {
	case fallsBackForGood(first.waits()):
		waits := first.waits()
		return finding{outcome: Fail, broken: 1, trials: 1, example: first,
			what: fmt.Sprintf("the waits grew to %v, then collapsed to %v for good", slices.Max(waits), waits[len(waits)-1])}
	case len(first.attempts) < 2:
		return unsure(notReached)
	case merelyLong(first):
		return unsure(fmt.Sprintf("wait %d grew too long to sit through in virtual time, before any overflow could show; cap the waits to settle it", len(first.attempts)))
	case first.hurried:
		return unsure("the long series was too slow on the real clock; take real work out of the loop, or raise race.Patience")
	}
	return f
}

// longTail is more low waits in a row than jitter or a schedule would make.
const longTail = 32

// fallsBackForGood finds an overflow that a least wait keeps from being zero.
func fallsBackForGood(waits []time.Duration) bool {
	var longest time.Duration
	rises := 0
	for _, w := range waits {
		if w > longest {
			longest, rises = w, rises+1
		}
	}
	if len(waits) < 2*longTail || rises < 5 {
		return false
	}
	return slices.Max(waits[len(waits)-longTail:]) <= min(longest/50, 2*waits[0])
}

// alwaysZeroWaits returns the waits that are zero in every series and come after
// one that is zero in none. Jitter does not do that for long.
func alwaysZeroWaits(records []*record) []int {
	var zero, positive [longSeries + runawayRoom + 2]bool
	for _, r := range records {
		for i, w := range r.waits()[:max(min(len(r.attempts), r.succeedAt)-1, 0)] {
			zero[i+1], positive[i+1] = zero[i+1] || w == 0, positive[i+1] || w > 0
		}
	}
	var found []int
	waited := false
	for n := range zero {
		if waited && zero[n] && !positive[n] {
			found = append(found, n)
		}
		waited = waited || positive[n] && !zero[n]
	}
	return found
}

// judgeZeros tells a collapse from the odd zero of jitter with a fixed seed.
func judgeZeros(series []*record, zeros []int) finding {
	first, last := zeros[0], len(series[0].attempts)-1
	count := func(from, to int) (n int) {
		for _, z := range zeros {
			if from <= z && z <= to {
				n++
			}
		}
		return n
	}
	// An overflowing shift moves the base's bits through the sign, one by one.
	window := min(first+15, last)
	lately := series[0].waits()[min(max(first-9, 0), last):min(first-1, last)]
	sudden := !slices.Contains(lately, 0) // unlike a schedule with zeros in it
	overflowed := first > 8 && sudden && 4*count(first, window) > window-first && (count(first, window) > 1 || first == last)
	collapsed := count(last-longTail+1, last) == longTail || sudden && first < last && count(first, last) == last-first+1
	if len(series) < longRuns || !overflowed && !collapsed {
		return unsure(fmt.Sprintf("wait %d was zero in every series, by design or by overflow; a least wait above zero would settle it", first))
	}
	example := *series[0]
	example.attempts, example.returned = example.attempts[:min(first+1, len(example.attempts))], false
	before := time.Duration(0)
	if waits := example.waits(); len(waits) > 1 {
		before = waits[len(waits)-2]
	}
	return finding{
		outcome: Fail, broken: len(series), trials: len(series), example: &example,
		what: fmt.Sprintf("after a wait of %v, wait %d collapsed to zero, as did %d later ones", before, first, len(zeros)-1),
	}
}

func noGoroutineLeft(e *evidence) finding {
	records := filter(e.records, func(r *record) bool { return r.returned && !r.is(tieBySlowDone) })
	f := tally(records, notReached, func(r *record) string {
		return when(r.left != "", "a goroutine was still there after the loop returned")
	})
	if f.outcome == Pass && !slices.ContainsFunc(records, func(r *record) bool { return r.ended }) {
		return unsure(notReached)
	}
	return f
}
