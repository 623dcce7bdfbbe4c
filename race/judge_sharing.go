package race

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

func safeToShare(e *evidence) finding {
	records := e.of(shared)
	if e.races > 0 {
		return finding{
			outcome: Fail, broken: 1, trials: 1,
			what: fmt.Sprintf("the race detector reported %d data race(s); its report names the lines", e.races),
		}
	}
	f := tally(records, "series were not run together, because one alone does not run cleanly; mend the other failure first",
		func(r *record) string { return disturbance(e, r) })
	switch {
	case f.outcome != Pass:
		return f
	case carriesOver(e):
		return unsure("the first series waited otherwise than all later ones, so the backoff outlives a call; reset it for each call to settle it")
	case !raceDetector:
		return unsure("concurrent series did not disturb each other, but data races cannot be seen without -race; run go test -race")
	case e.earlierRaces:
		return unsure("the detector reports a race only once, and reported one earlier in this process; run this test by itself")
	}
	return f
}

func disturbance(e *evidence, r *record) string {
	if r.trouble != "" {
		return "beside other series, " + troubleIn(r)
	}
	if slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.otherSeries }) {
		return "op got the context of another series"
	}
	if slices.ContainsFunc(e.of(shared), func(other *record) bool { return other != r && errors.Is(r.err, other.failure) }) {
		return "the loop returned the error of another series"
	}

	samePlan := r.plan
	samePlan.experiment = alone
	solo := filter(e.of(alone), func(s *record) bool { return s.plan == samePlan })
	always := func(same func(*record) bool) bool {
		return len(solo) > 1 && !slices.ContainsFunc(solo, func(s *record) bool { return !same(s) })
	}
	// Compare only what never varied when the series ran alone.
	if r.ended || e.shape.fewest != e.shape.most || !always(func(s *record) bool { return len(s.attempts) == len(solo[0].attempts) }) {
		return ""
	}
	switch want := solo[0]; {
	case len(r.attempts) != len(want.attempts):
		return fmt.Sprintf("a series made %d attempt(s) beside others, and %d alone", len(r.attempts), len(want.attempts))
	case (r.err == nil) != (want.err == nil):
		return fmt.Sprintf("a series returned %s beside others, and %s alone", result(r), result(want))
	}
	for i, got := range r.waits() {
		if i < len(e.shape.waits) && isFarOutside(got, e.shape.waits[i], solo) {
			return fmt.Sprintf("a series waited %v beside others, and %v alone", r.waits(), solo[0].waits())
		}
	}
	return ""
}

// isFarOutside reports whether a wait is further from those seen alone than their
// jitter explains. Jitter as wide as the wait itself explains anything.
func isFarOutside(got time.Duration, w wait, solo []*record) bool {
	for _, s := range solo {
		w.shortest, w.longest = min(w.shortest, s.waits()[w.n-1]), max(w.longest, s.waits()[w.n-1])
	}
	spread := w.longest - w.shortest
	return spread < w.shortest/2 && (got > w.longest+4*spread || got < w.shortest-4*spread)
}

// carriesOver reports whether the first series began with another wait than all
// the later ones did.
func carriesOver(e *evidence) bool {
	if len(e.shape.waits) == 0 {
		return false
	}
	later := shapeOf([]int{1}, e.of(control)).waits[0]
	return later.steady() && !e.shape.waits[0].steady()
}
