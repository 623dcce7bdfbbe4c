package race

import (
	"slices"
	"strings"
	"time"
)

const (
	controlRuns = 16
	longRuns    = 32
	// coinTosses of an even chance all go one way once in 10^19 times.
	coinTosses    = 64
	confirmations = 7
	// Goroutines are counted for the whole process, so a start must recur.
	startRecounts = 4
)

func (l *lab) runExperiments() {
	first := l.repeat(1, plan{experiment: long, succeedAt: longSeries}, nil)
	if len(first.attempts) == 0 {
		return
	}
	probed := waitsToProbe(first)
	learn := func() { l.shape = shapeOf(probed, l.of(long, control)) }
	learn()
	controlPlan := plan{experiment: control, succeedAt: l.shape.reach + 1}
	if first.trouble != "" && len(first.attempts) == l.shape.reach {
		controlPlan.succeedAt-- // stops short of the trouble
	}
	l.repeat(controlRuns, controlPlan, nil)
	learn()

	l.trySuccesses()
	l.tryEndsInAttempts()
	for _, w := range l.shape.waits {
		l.tryEndsInWait(w)
		l.tryTies(w)
	}
	l.tryLongSeries()
	l.trySlowAttempt()
	l.trySharing()

	// A loop with a retry budget or a breaker may have changed by now.
	l.repeat(1, controlPlan, nil)
	learn()
}

func (l *lab) trySuccesses() {
	for _, n := range l.shape.attempts() {
		l.repeat(startRecounts, plan{experiment: success, succeedAt: n}, nil)
	}
}

func (l *lab) tryEndsInAttempts() {
	l.repeat(startRecounts, plan{experiment: cancelBeforeStart, succeedAt: 2}, nil)
	for _, n := range l.shape.attempts() {
		l.repeat(startRecounts, plan{experiment: cancelInAttempt, n: n, succeedAt: n + 1}, nil)
		l.repeat(1, plan{experiment: cancelInAttempt, n: n, succeedAt: n}, nil)
	}
	l.repeat(1, plan{experiment: deadlineInAttempt, n: 1, after: l.shape.firstAttempt + time.Millisecond, succeedAt: 2}, nil)
}

func (l *lab) tryEndsInWait(w wait) {
	if w.longest == 0 {
		return
	}
	p := plan{experiment: cancelInWait, n: w.n, succeedAt: w.n + 1}
	l.repeat(coinTosses, p, (*record).endedAsPlanned) // Jitter can make a wait zero.
	l.repeat(startRecounts, p, nil)
	for _, p.after = range []time.Duration{w.shortest / 2, max(w.shortest-1, 0)} {
		l.repeat(1, p, nil)
	}
	// A deadline 1 ns away leaves a tiny range to jitter that looks at it.
	for _, into := range []time.Duration{1, w.shortest / 2} {
		l.repeat(1, plan{experiment: deadlineInWait, after: w.begins + max(into, 1), succeedAt: w.n + 2}, nil)
	}
}

func (l *lab) tryTies(w wait) {
	tie := func(e experiment, after time.Duration, doneCall callSite) plan {
		return plan{experiment: e, n: w.n, succeedAt: w.n + 1, after: after, doneCall: doneCall}
	}
	if tiesConvict(&l.evidence).outcome == Fail {
		return
	}
	if w.shortest == 0 {
		// With no wait, cancelling in the attempt is itself the tie.
		l.repeat(coinTosses, tie(cancelInAttempt, 0, callSite{}), nil)
	}
	if w.longest == 0 {
		return
	}
	if w.steady() {
		l.repeat(coinTosses, tie(tieByClock, w.longest, callSite{}), (*record).declined)
	}
	// These need one series each, but one in which jitter did not make the wait zero.
	waited := func(r *record) bool { return r.ended || len(r.attempts) > w.n && r.waits()[w.n-1] > 0 }
	l.repeat(coinTosses, tie(tieAtNextCheck, 0, callSite{}), waited)
	seen := l.repeat(coinTosses, tie(inspection, 0, callSite{}), waited)
	switch call := seen.lastDoneCall; {
	case seen.doneInSelect:
		l.repeat(coinTosses, tie(tieByDeafSelect, 0, call), waited)
		l.repeat(confirmations, tie(tieByDeafSelect, 0, call), nil)
	case call.line > 0 && !strings.HasPrefix(call.function, "context."):
		l.repeat(coinTosses, tie(tieBySlowDone, 2*w.longest, call), nil)
	}
}

// tryLongSeries repeats the long series where one run leaves a doubt.
func (l *lab) tryLongSeries() {
	l.repeat(longRuns, plan{experiment: long, succeedAt: longSeries}, func(r *record) bool {
		return r.hurried || r.trouble != "" || len(alwaysZeroWaits(l.of(long, control))) == 0
	})
}

// trySlowAttempt makes the first attempt outlast the loop's own timeouts: one for
// each attempt, which may strand a goroutine, or one for the series.
func (l *lab) trySlowAttempt() {
	p := plan{experiment: slowOp, succeedAt: 2, opTime: time.Hour}
	if i := slices.IndexFunc(l.of(long, control), (*record).waitedAfterLast); i >= 0 {
		r := l.of(long, control)[i]
		p.succeedAt, p.opTime = min(len(r.attempts), lastWaitProbed)+1, min(max(p.opTime, r.returnedAt), year)
	}
	l.repeat(1, p, nil)
}

const sharingRounds = 4

// trySharing runs each plan alone, then all together, then alone again.
func (l *lab) trySharing() {
	troubled := func(r *record) bool { return r.trouble != "" && !merelyLong(r) }
	if slices.ContainsFunc(l.records, troubled) {
		return
	}
	var plans []plan
	for i := range 8 {
		p := plan{experiment: alone, opTime: time.Microsecond, succeedAt: min(l.shape.reach, 4) + 1}
		switch i % 4 {
		case 2:
			p.succeedAt = 1 + i/4
		case 3:
			p.n = 1 + i/4
		}
		if i >= 4 && len(l.shape.waits) > 0 {
			p.startDelay = l.shape.waits[0].longest / 2
		}
		plans = append(plans, p)
	}
	eachAlone := func() {
		for _, p := range plans {
			l.run(p)
		}
	}
	together := slices.Clone(plans)
	for i := range together {
		together[i].experiment = shared
	}
	eachAlone()
	for range sharingRounds {
		l.run(together...)
	}
	eachAlone()
}
