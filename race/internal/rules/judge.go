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
	if len(v.series.Of(record.Long)) == 0 || neverSent(e.Subject, needed) {
		return undecided(cmp.Or(hindrance, notReached))
	}
	v.shape = v.under(record.Reply{}).shape

	f := r.judgeOf(e.Subject)(v)
	switch {
	case f.Outcome == Fail:
		f.Fix = cmp.Or(f.Fix, r.Fix)
	case hindrance != "":
		return undecided(hindrance)
	}
	return f
}

// Hindrance says why the series cannot show how the subject behaves, and what
// would let them. It is empty if they can.
func Hindrance(subject record.Subject, series record.List) string {
	if neverSent(subject, series) {
		return "no request came through the client that the check supplies; " +
			"hand that client, or its Transport, to the code under test, and send to the url that comes with it"
	}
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

func neverSent(subject record.Subject, series record.List) bool {
	return subject == record.Client && len(series) > 0 && !series.Any(attempted)
}

func attempted(s *record.Series) bool { return len(s.Attempts) > 0 }

// under narrows the view to one kind of failure.
func (v view) under(failure record.Reply) view {
	v.series = v.series.Under(failure)
	v.shape = record.ShapeOf(v.Probed[failure], v.series.Of(record.Long, record.Control))
	return v
}

// first returns the first series of all, which is a long one.
func (v view) first() *record.Series { return v.series.Of(record.Long)[0] }

// name returns "the loop" or "the client".
func (v view) name() string { return "the " + string(v.Subject) }

// underEachFailure applies a loop's judge to a client, once for each kind of
// failure. The gravest finding stands.
func underEachFailure(decide judge) judge {
	return func(v view) Finding {
		var findings []Finding
		for _, failure := range record.ClientFailures() {
			kind := v.under(failure)
			if len(kind.series.Of(record.Long)) == 0 {
				continue
			}
			// Not to retry one kind of failure is a choice, and leaves no wait to probe.
			declined := kind.first().Returned && !kind.first().Retried()
			if f := decide(kind); f.Outcome == Fail || !declined {
				findings = append(findings, f)
			}
		}
		if len(findings) == 0 {
			return undecided(neverRetried)
		}
		return gravest(findings)
	}
}

// underAnyFailure is underEachFailure, and a breach under any other failure stands
// too. Those have no control runs, so they cannot show that the rule holds.
func underAnyFailure(decide judge) judge {
	return func(v view) Finding {
		f := underEachFailure(decide)(v)
		v.series = v.series.Where(func(s *record.Series) bool {
			return !slices.Contains(record.ClientFailures(), s.Failure)
		})
		if other := decide(v); other.Outcome == Fail {
			return gravest([]Finding{f, other})
		}
		return f
	}
}

const (
	notReached = "no series got that far; mend any other failure, see that the loop retries, " +
		"and build any budget or breaker inside the function that is checked, so that earlier series cannot use it up"
	neverRetried = "the client retried after none of 503, 429 and a lost connection; turn its retries on, " +
		"and if it needs an error body of its own shape, supply that with race.ResponseBodies"
)
