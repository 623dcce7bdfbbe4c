package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// A backoff is reset by a healthy attempt: one that lasts long, or in a consumer, one
// that succeeds. To see that, attempts fail until the backoff has grown, one is healthy,
// and the waits that follow are compared with those of a new call:
//
//	a new call   1s 2s 4s
//	reset        1s 2s 4s ... 5m (healthy) 1s 2s 4s
//	never reset  1s 2s 4s ... 5m (healthy) 5m 5m 5m

const (
	// resetRuns tell a backoff that was not reset from jitter. Half of them are all longer
	// than as many first waits, by chance, once in a million times.
	resetRuns = 32
	// waitsCompared after the healthy attempt show a delay that was reset, and a count that was not.
	waitsCompared = 3
)

func resetsAsIntended(v view) Finding {
	n := v.failuresToGrow() + 1
	// A loop may test the time with > or with >=.
	healthy := record.Odd{From: n, To: n, Time: v.Intent.ResetsAfter + time.Microsecond}
	return v.judgeReset(healthy, n, fmt.Sprintf("attempt %d had lasted %v", n, v.Intent.ResetsAfter))
}

func consumerAsIntended(v view) Finding {
	const successes = 50
	steady := v.intended(successes + 1)
	steady.Odd = record.Odd{From: 1, To: successes, Succeeds: true}
	goesOn := v.judgePlans([]record.Plan{steady}, func(s *record.Series) breach {
		return when(attempted(s) && !s.Succeeded(), fmt.Sprintf(
			"it is meant to go on until its context ends, and %s stopped after %d success(es)", v.name(), len(s.Attempts)))
	})
	if goesOn.Outcome == Fail || !v.usual().Retried() {
		return goesOn
	}
	n := v.failuresToGrow() + 1
	healthy := record.Odd{From: n, To: n, Succeeds: true}
	return gravest([]Finding{goesOn, v.judgeReset(healthy, n+1, fmt.Sprintf("attempt %d had succeeded", n))})
}

// failuresToGrow returns a number of failures that the subject survives, and after which
// its backoff has grown if it ever does.
func (v view) failuresToGrow() int {
	const usually, atMost = 11, 100
	usual := v.usual()
	waits := waitsBeforeSuccess(usual)
	grown := slices.IndexFunc(waits, func(w time.Duration) bool { return w > 2*waits[0] })
	failures := min(max(usually, grown+1), atMost, len(waits))
	if fewest, steady := v.limit(); !steady {
		failures = min(failures, fewest/2)
	}
	for failures > 0 && usual.Attempts[failures].Start > record.Year {
		failures--
	}
	return failures
}

// limit returns the fewest attempts after which a control run gave up, or 0, and whether all agree.
func (v view) limit() (fewest int, steady bool) {
	var counts []int
	for _, s := range v.failing().Of(record.Long, record.Control).Under(v.usual().Failure).Where((*record.Series).GaveUp) {
		counts = append(counts, len(s.Attempts))
	}
	if len(counts) == 0 {
		return 0, true
	}
	return slices.Min(counts), slices.Min(counts) == slices.Max(counts)
}

// judgeReset takes the attempt numbered from for the first of a new series.
func (v view) judgeReset(healthy record.Odd, from int, after string) Finding {
	if !v.usual().Retried() {
		return notReached
	}
	// A reset loop is as good as new at that attempt, so it makes at least so many.
	limit, steady := v.limit()
	least := from + 1
	if limit > 0 && steady {
		least = from + limit - 1
	}
	fresh, reset := v.intended(waitsCompared+1), v.intended(max(from+waitsCompared, least))
	reset.Odd, reset.Heeds = healthy, true

	judge := func() Finding {
		series := v.series.Following(reset).Where(func(s *record.Series) bool { return len(s.Attempts) >= healthy.From })
		lasted := func(s *record.Series) bool { return healthy.Time == 0 || s.SawOut(healthy.From) }
		switch {
		case len(series) == 0:
			return notReached
		case !series.All(lasted):
			return undecided(fmt.Sprintf("%s ends an attempt before it has lasted %v; lower ResetsAfter, or raise that timeout",
				v.name(), v.Intent.ResetsAfter))
		case series.All(func(s *record.Series) bool { return len(s.Attempts) < least }):
			return failed(series[0], len(series), breach{what: fmt.Sprintf(
				"the limit is meant to start afresh once %s, and %s gave up at attempt %d", after, v.name(), len(series[0].Attempts))})
		}
		return v.compareWaits(series, from, after)
	}
	// Two series settle it for a subject that has no jitter, and that passes.
	runs := resetRuns
	if v.hasSteadyWaits(from) && (len(v.missing(2, fresh, reset)) > 0 || judge().Outcome == Pass) {
		runs = 2
	}
	if wants := v.missing(runs, fresh, reset); len(wants) > 0 {
		return wanting(wants, notYetRun)
	}
	return judge()
}

func (v view) hasSteadyWaits(upTo int) bool {
	controls := v.failing().Under(v.usual().Failure)
	for n := 1; n <= upTo; n++ {
		if !record.WaitOf(n, controls).Steady() {
			return false
		}
	}
	return true
}

// compareWaits fails series in which most waits, from that one on, are longer than a new call's ever are.
func (v view) compareWaits(series record.List, from int, after string) Finding {
	for i := range waitsCompared {
		n, fresh := from+i, record.WaitOf(1+i, v.failing().Under(v.usual().Failure))
		if len(v.usual().Attempts) <= fresh.N {
			break
		}
		longer := series.Where(func(s *record.Series) bool {
			return len(s.Attempts) > n && s.Wait(n) > fresh.Longest+fresh.Longest/10
		})
		if 2*len(longer) >= len(series) {
			f := failed(upTo(longer[0], n), len(series), breach{what: fmt.Sprintf(
				"the backoff is meant to start afresh once %s, and wait %d was %v, where wait %d of a new call is at most %v",
				after, n, longer[0].Wait(n), fresh.N, fresh.Longest)})
			f.Broken = len(longer)
			return f
		}
	}
	return Finding{Outcome: Pass, Trials: len(series)}
}
