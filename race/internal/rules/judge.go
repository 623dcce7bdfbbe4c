package rules

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// judge decides one rule.
type judge func(view) Finding

// view is the part of the evidence that one judge may read.
type view struct {
	*record.Evidence
	// series stands for Evidence.Series, which holds other experiments too.
	series record.List
	shape  record.Shape
}

// Judge decides the rule. A breach that was seen stands whatever else went wrong,
// but the rule holds only if nothing kept the experiments from running.
func (r Rule) Judge(e *record.Evidence) Finding {
	needed := e.Series.Of(slices.Concat(needs(record.Long, record.Control), r.Needs)...)
	hindrance := cmp.Or(e.Obstacle, Hindrance(e.Subject, needed))
	v := view{Evidence: e}
	v.series = needed.Where(func(s *record.Series) bool { return !outsideVirtualTime(s) })
	if len(v.series.Of(record.Long)) == 0 {
		return undecided(cmp.Or(hindrance, notReached.What))
	}
	v.shape = v.under(nil).shape

	f := r.judge(v)
	switch {
	case f.Outcome == Fail:
		f.Fix = cmp.Or(f.Fix, r.Fix)
	case hindrance != "":
		return undecided(hindrance)
	case f.lacksRetry && e.Intent.Attempts == 1 && v.madeOneAttempt():
		return notApplicable("one attempt is meant, and " + v.name() + " made no more")
	case f.What == notReached.What && v.madeOneAttempt():
		f.What = v.name() + " never retried; if it retries only some failures, name one in race.Expect(race.Intent{Retries: ...}), " +
			"and if none, pass race.Expect(race.Intent{Attempts: 1})"
	}
	return f
}

// madeOneAttempt reports whether the subject returned after one, however that failed.
func (v view) madeOneAttempt() bool {
	return v.series.Of(record.Long).All(func(s *record.Series) bool { return s.GaveUp() && !s.Retried() })
}

// Hindrance says why the series cannot show how the subject behaves, and what
// would let them. It is empty if they can.
func Hindrance(subject record.Subject, series record.List) string {
	for _, s := range series {
		switch {
		case s.NeverWoke():
			return "the " + string(subject) + " hears its context, but time does not end its wait, as with an " +
				"injected clock; give it the real clock, which is virtual here"
		case s.Trouble == record.TimeStopped:
			return "virtual time stopped, because the " + string(subject) + " polls the clock, or waits on a real socket, " +
				"a held mutex, or a timer or channel made outside the call; make that inside the function that is " +
				"checked, and use net.Pipe or race.CheckHTTP for a socket\n" + s.Stack
		}
	}
	return ""
}

// outsideVirtualTime reports whether the series waited for something that the
// check does not control. That is no fault, so nothing in it counts as evidence.
func outsideVirtualTime(s *record.Series) bool {
	return s.Trouble == record.TimeStopped || s.NeverWoke()
}

func attempted(s *record.Series) bool { return len(s.Attempts) > 0 }

// under narrows the view to one kind of failure.
func (v view) under(failure record.Failure) view {
	v.series = v.series.Under(failure)
	v.shape = record.ShapeOf(v.Probed[failure], v.series.Of(record.Long, record.Control))
	return v
}

// first returns the first series of all, which is a long one.
func (v view) first() *record.Series { return v.series.Of(record.Long)[0] }

// usual returns the first long series in which the subject retried, or else the first of all.
func (v view) usual() *record.Series {
	return append(v.series.Of(record.Long).Where((*record.Series).Retried), v.first())[0]
}

// missing returns the series that are still to be run, for so many of each plan.
func (v view) missing(times int, plans ...record.Plan) (wants []record.Batch) {
	for _, plan := range plans {
		wants = append(wants, plan.Times(times-len(v.series.Following(plan)))...)
	}
	return wants
}

// name returns "the loop" or "the client".
func (v view) name() string { return "the " + string(v.Subject) }

var notReached = Finding{Outcome: Undecided, lacksRetry: true, What: "no series got that far; mend any other failure first, " +
	"and build any budget or breaker inside the function that is checked, so that earlier series cannot use it up"}
