package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	// roundsToCompare tell series that disturb each other from rare jitter.
	roundsToCompare = 64
	// samplesOfFirstWait show again a length that jitter gives once in 200 times.
	samplesOfFirstWait = 2000
)

func noInterference(v view) Finding {
	together := v.series.Of(record.Together)
	if len(together) == 0 {
		return undecided(notRunTogether)
	}
	if together.Any(func(s *record.Series) bool { return s.Trouble == record.Spinning }) {
		return undecided("a series kept running beside others, as on a spin lock, which stops virtual time")
	}
	return gravest([]Finding{tally(together, v.mixedUp), v.compareWithAlone(together), v.judgeFirstWait()})
}

const notRunTogether = "series were not run together, because one alone does not run cleanly; mend that first"

// mixedUp finds what no chance can explain.
func (v view) mixedUp(s *record.Series) breach {
	switch {
	case s.Trouble != "":
		return v.trouble("beside other series, ", s)
	case slices.ContainsFunc(s.Attempts, func(a record.Attempt) bool { return a.OtherSeries }):
		return breach{
			"op got the context of another series", "pass the context down as an argument; do not keep it in a field",
		}
	}
	return when(s.Result.FromOtherSeries, "the loop returned the error of another series")
}

// compareWithAlone fails a loop that strays from its usual attempts and waits far
// more often beside other series than alone. Rare jitter strays as often in both.
func (v view) compareWithAlone(together record.List) Finding {
	alone := v.series.Of(record.Alone)
	strays := v.strayingFrom(alone)
	f := tally(together, strays)
	if f.Outcome == Pass {
		return Finding{Outcome: Pass}
	}
	if wants := missingRounds(together, alone); len(wants) > 0 {
		return wanting(wants, "a series behaved otherwise beside others, which may be chance")
	}

	beside, apart := roundsThatStray(together, strays), roundsThatStray(alone, strays)
	// By chance, the square of the gap is about the sum.
	gapIsOver := func(timesChance int) bool {
		return beside > apart && (beside-apart)*(beside-apart) >= timesChance*(beside+apart)
	}
	switch {
	case gapIsOver(30): // 5.5 standard deviations
		return f
	case gapIsOver(16): // 4 standard deviations
		return undecided(f.What + ", but too seldom to rule out chance; turn jitter off for this test to settle it")
	}
	return Finding{Outcome: Pass}
}

// strayingFrom returns a judge of how a series differs from the first that ran its plan alone.
func (v view) strayingFrom(alone record.List) func(*record.Series) breach {
	usual := map[record.Plan]*record.Series{}
	for _, s := range slices.Backward(alone) {
		usual[s.Plan] = s
	}
	// The control runs alone can show too narrow a range, and then every series strays.
	ranges := record.ShapeOf(v.Probed[nil], v.series.Of(record.Long, record.Control, record.Sample)).Waits
	return func(s *record.Series) breach {
		plan := s.Plan
		plan.Experiment = record.Alone
		want := usual[plan]
		switch {
		case want == nil || s.Ended:
			return breach{}
		case len(s.Attempts) != len(want.Attempts):
			return breach{what: fmt.Sprintf("a series made %d attempt(s) beside others, and %d alone",
				len(s.Attempts), len(want.Attempts))}
		case s.Result.Failed != want.Result.Failed:
			return breach{what: fmt.Sprintf("a series returned %v beside others, and %v alone", s.Result, want.Result)}
		}
		return when(hasOddWait(s.Waits(), ranges),
			fmt.Sprintf("a series waited %v beside others, and %v alone", s.Waits(), want.Waits()))
	}
}

// hasOddWait reports whether a wait lies well outside its usual range.
func hasOddWait(waits []time.Duration, ranges []record.Wait) bool {
	return slices.ContainsFunc(ranges, func(w record.Wait) bool {
		if w.N > len(waits) {
			return false
		}
		margin := (w.Longest - w.Shortest) / 2
		return waits[w.N-1] > w.Longest+margin || waits[w.N-1] < w.Shortest-margin
	})
}

// missingRounds returns what is still to be run, for as many rounds together as alone.
func missingRounds(together, alone record.List) (wants []record.Batch) {
	var round record.Batch
	for _, s := range together[:min(record.SharingRound, len(together))] {
		round = append(round, s.Plan)
	}
	for i := range roundsToCompare {
		if i >= len(together)/record.SharingRound {
			wants = append(wants, round)
		}
		if i >= len(alone)/record.SharingRound {
			for _, plan := range round {
				plan.Experiment = record.Alone
				wants = append(wants, record.Batch{plan})
			}
		}
	}
	return wants
}

// roundsThatStray counts rounds, not series, since those that start together may
// draw the same jitter.
func roundsThatStray(series record.List, strays func(*record.Series) breach) (rounds int) {
	for round := range slices.Chunk(series, record.SharingRound) {
		if round.Any(func(s *record.Series) bool { return strays(s).what != "" }) {
			rounds++
		}
	}
	return rounds
}

// judgeFirstWait looks for a backoff that outlives a call: the first series then
// begins with another wait than all the later ones do.
func (v view) judgeFirstWait() Finding {
	first, later := v.first(), v.series.Of(record.Control, record.Sample)
	usual := record.WaitOf(1, later)
	firstStandsAlone := first.Retried() && usual.Steady() && first.Wait(1) != usual.Longest
	switch {
	case !firstStandsAlone || !later.Any((*record.Series).Retried):
		return Finding{Outcome: Pass}
	case len(later) < samplesOfFirstWait:
		again := record.Plan{Experiment: record.Sample, SucceedAt: 2}
		return wanting(again.Times(samplesOfFirstWait-len(later)), "the first series waited otherwise than later ones")
	}
	return undecided("the first series waited otherwise than all later ones, so the backoff outlives a call; " +
		"reset it for each call to settle it")
}

func noDataRace(v view) Finding {
	together := v.series.Of(record.Together)
	switch races := v.Races; {
	case !races.Detector:
		return Finding{Outcome: Undecided, NeedsDetector: true, What: "data races cannot be seen without -race"}
	case races.Together > 0, races.Reported > 0 && !v.Parallel:
		return failed(nil, 1, breach{what: fmt.Sprintf(
			"the race detector reported %d data race(s); its report names the lines", races.Reported)})
	case races.Earlier, races.Reported > 0:
		return undecided("the detector reports a race only once, and has reported one in this process; " +
			"mend that, or run this test by itself")
	case len(together) == 0:
		return undecided(notRunTogether)
	}
	return Finding{Outcome: Pass, Trials: len(together)}
}
