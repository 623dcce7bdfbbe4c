package drive

import (
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// An exchange costs a hundred times a call of op, so a client gets fewer series.
const (
	clientControlRuns  = 4
	clientWaitsInFull  = 2
	clientFirstWaits   = 8
	clientHighestLimit = 1000
)

// experimentOnClient runs the experiments on an HTTP client.
func (l *lab) experimentOnClient() {
	for _, failure := range record.ClientFailures() {
		first := l.once(record.Plan{Experiment: record.Long, SucceedAt: record.LongClient, Failure: failure})
		if !canBeProbed(first) {
			return
		}
		l.probeClientWaits(first)
	}
	l.tryReplies()
	l.tryValidHints()
	l.tryChangingHints()
	l.tryCancelsInHints()
	for _, status := range hintStatuses {
		l.tryUnusableHints(status)
	}
	l.once(record.Plan{
		Experiment: record.Slow, SucceedAt: 2, SlowAttempts: 1, AttemptTime: time.Hour, Failure: l.subject.failure,
	})
}

// probeClientWaits ends the context around the waits that follow one kind of failure.
func (l *lab) probeClientWaits(first *record.Series) {
	isLast := func(n int) bool { return first.GaveUp() && n == len(first.Attempts)-1 }
	waits := slices.DeleteFunc(chooseWaits(first).all(), func(n int) bool {
		return n > clientFirstWaits && !isLast(n) && !runsNewCode(first, n)
	})
	p := l.learn(first, waits, clientControlRuns)

	inFull := slices.DeleteFunc(slices.Clone(waits), func(n int) bool { return n > clientWaitsInFull && !isLast(n) })
	p.trySuccesses(attemptsAround(inFull), 1)
	p.once(p.plan(record.CancelBeforeStart, 0, 2))
	for _, n := range attemptsAround(inFull) {
		p.tryEndsInAttempt(n, 1)
		p.once(p.plan(record.CancelAtResponse, n, n+1))
		p.once(p.plan(record.CancelAtResponse, n, n))
	}
	for _, n := range waits {
		p.tryEndsInWait(n)
	}
	for _, n := range inFull {
		p.tryLaterEndsInWait(n, 1)
	}
	if len(l.evidence.Series.Of(record.Endless)) == 0 {
		p.tryEndless(clientHighestLimit)
	}
}

// tryReplies gives each reply twice: on a new connection, and on one that a 503 has
// kept alive, where net/http may send a request again by itself.
func (l *lab) tryReplies() {
	try := func(e record.Experiment, replies ...record.Reply) {
		for _, reply := range replies {
			l.once(record.Plan{Experiment: e, SucceedAt: 3, Failure: reply})
			l.once(record.Plan{Experiment: e, SucceedAt: 3, Failure: reply, FirstFailure: l.subject.failure})
		}
	}
	try(record.Replies,
		record.Reply{Status: http.StatusServiceUnavailable, Close: true},
		record.Reply{Status: http.StatusTooManyRequests, Close: true},
		record.Reply{Lost: true},
		record.Reply{Status: http.StatusInternalServerError},
		record.Reply{Status: http.StatusBadGateway},
		record.Reply{Status: http.StatusGatewayTimeout},
		record.Reply{Status: http.StatusOK, Lost: true})
	try(record.FinalStatus,
		record.Reply{Status: http.StatusBadRequest}, record.Reply{Status: http.StatusUnprocessableEntity})
}

var hintStatuses = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}

// tryValidHints tries seconds before dates, so that a failure shows the simplest case.
func (l *lab) tryValidHints() {
	const repeats = 3 // Each has three waits, and jitter may shorten only some.
	for _, layout := range append([]string{"", http.TimeFormat}, record.ObsoleteDates...) {
		for _, status := range hintStatuses {
			for _, delay := range []time.Duration{time.Second, 30 * time.Second} {
				hint := record.Reply{Status: status, Delay: delay, DateLayout: layout}
				l.repeat(repeats, record.Plan{Experiment: record.ValidHint, SucceedAt: 4, Failure: hint})
			}
		}
	}
}

// tryChangingHints finds a client that goes by an earlier response's hint, or lack of one.
func (l *lab) tryChangingHints() {
	later := record.Reply{Status: http.StatusTooManyRequests, Delay: 12 * time.Second}
	for _, first := range record.ClientFailures() {
		l.once(record.Plan{Experiment: record.ValidHint, SucceedAt: 3, FirstFailure: first, Failure: later})
	}
}

// tryCancelsInHints cancels early and late in a long hint, since each kind of hint
// may be waited out by code of its own.
func (l *lab) tryCancelsInHints() {
	const delay = 20 * time.Second
	plan := record.Plan{Experiment: record.CancelInWait, N: 1, SucceedAt: 2}
	for _, status := range hintStatuses {
		for _, layout := range []string{"", http.TimeFormat} {
			plan.Failure = record.Reply{Status: status, Delay: delay, DateLayout: layout}
			for _, plan.After = range []time.Duration{0, delay - time.Second} {
				l.once(plan)
			}
		}
	}
}

// unusableHints are malformed, or overflow a Duration: to a negative one, and to -1 s.
var unusableHints = []string{"soon", "-5", "9223372037", "9223372036854775807"}

func (l *lab) tryUnusableHints(status int) {
	// The horizon ends a series that takes a huge hint at its word.
	plan := record.Plan{
		Experiment: record.NoHint, SucceedAt: 2, Horizon: time.Hour, Failure: record.Reply{Status: status},
	}
	l.repeat(record.HintRuns, plan)
	soonest := record.SoonestRetry(l.evidence.Series.Of(record.NoHint).Under(plan.Failure))

	plan.Experiment = record.UnusableHint
	for _, plan.Failure.RetryAfter = range unusableHints {
		l.repeatUntil(record.HintRuns, plan, func(s *record.Series) bool { return !s.RetriedBefore(soonest) })
	}
}
