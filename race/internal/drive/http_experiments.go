package drive

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// effort says how many series a client gets. An exchange costs a hundred times a call
// of op, so they are fewer than a loop's, and fewer still if each carries megabytes.
type effort struct {
	// long is the attempt at which a Long series succeeds, and highestLimit is the most
	// attempts that count as a limit.
	long, highestLimit int
	controlRuns        int
	// The first waitsInFull waits get every experiment, and the firstWaits get some.
	waitsInFull, firstWaits int
	// hintRuns series get each valid hint, for so many waits. Jitter may shorten only some.
	hintRuns, hintWaits int
}

var (
	usualEffort  = effort{long: 120, highestLimit: 1000, controlRuns: 4, waitsInFull: 2, firstWaits: 8, hintRuns: 3, hintWaits: 3}
	uploadEffort = effort{long: 32, highestLimit: 120, controlRuns: 1, waitsInFull: 1, firstWaits: 1, hintRuns: 1, hintWaits: 1}
)

const (
	// uploadSize is the body from which a client gets the uploadEffort.
	uploadSize = 512 << 10
	// For each bytesPerAllowance of its body, the check gets its real time once more.
	bytesPerAllowance = 2 << 20
)

// clientLab runs the experiments on an HTTP client.
type clientLab struct {
	*lab
	effort
	// retried is the usual failure.
	retried httprecord.Reply
}

func (l *lab) experimentOnClient() {
	c := clientLab{lab: l, effort: usualEffort}
	c.retried, _ = l.usual.(httprecord.Reply)
	if size := l.rehearsal.payload; size >= uploadSize {
		l.watchdog.allowance += size / bytesPerAllowance // To move the bytes is the check's own work.
		c.effort, l.evidence.Samples = uploadEffort, l.evidence.Samples/3
	}
	if !c.probeUsualFailure() {
		return
	}
	hinted, lost := httprecord.Reply{Status: http.StatusTooManyRequests, Delay: 2 * time.Second}, httprecord.Reply{Lost: true}
	for _, failure := range []httprecord.Reply{hinted, lost} {
		first := c.longSeries(failure)
		if !canBeProbed(first) {
			return
		}
		c.probeWaits(first, false)
	}
	c.tryReplies()
	c.tryStatuses()
	c.tryHints([]httprecord.Reply{c.retried, hinted, lost})
}

func (c clientLab) longSeries(failure httprecord.Reply) *record.Series {
	return c.once(record.Plan{Experiment: record.Long, SucceedAt: c.long, Failure: failure})
}

// probeUsualFailure goes on to a 429 with no hint if the client does not retry 503. It says
// whether the client can be driven.
func (c *clientLab) probeUsualFailure() bool {
	first := c.longSeries(c.retried)
	if len(first.Attempts) == 0 && c.evidence.Obstacle == "" {
		c.evidence.Obstacle, c.evidence.Series = noRequest(first), nil
	}
	if first.GaveUp() && !first.Retried() && len(c.evidence.Intent.Retries) == 0 {
		c.probeWaits(first, false)
		c.retried = httprecord.Reply{Status: http.StatusTooManyRequests}
		first = c.longSeries(c.retried)
	}
	if !canBeProbed(first) {
		return false
	}
	p := c.probeWaits(first, c.effort == usualEffort)
	p.trySlowAttempts(1)
	p.tryEndsAfterSuccess(1)
	return true
}

// noRequest tells what became of a call that made no attempt.
func noRequest(s *record.Series) string {
	const advice = "no request came through the client that the check supplies, but for any that race.Aside took; " +
		"hand that client, or its Transport, to the code under test"
	switch {
	case s.Trouble != "":
		return fmt.Sprintf("%s. The call %s\n%s", advice, s.Trouble, s.Stack)
	case s.Result.Failed:
		return fmt.Sprintf("%s. The call returned %.500q", advice, s.Result.Text)
	}
	return advice + ". The call returned nil"
}

// probeWaits ends the context around the waits that follow one kind of failure.
func (c clientLab) probeWaits(first *record.Series, lastInFull bool) *prober {
	isLast := func(n int) bool { return first.GaveUp() && n == len(first.Attempts)-1 }
	waits := slices.DeleteFunc(chooseWaits(first).all(), func(n int) bool {
		return n > c.firstWaits && !isLast(n) && !runsNewCode(first, n)
	})
	p := c.learn(first, waits, c.controlRuns)

	inFull := slices.DeleteFunc(slices.Clone(waits), func(n int) bool {
		return n > c.waitsInFull && (!isLast(n) || !lastInFull)
	})
	p.trySuccesses(attemptsAround(inFull), 1)
	if first.GaveUp() && !lastInFull {
		p.once(p.plan(record.Success, 0, len(first.Attempts))) // A client may take a last success for exhaustion.
	}
	p.once(p.plan(record.CancelBeforeStart, 0, 2))
	for _, n := range attemptsAround(inFull) {
		p.tryEndsInAttempt(n, 1)
		p.once(p.plan(httprecord.CancelAtResponse, n, n+1))
		p.once(p.plan(httprecord.CancelAtResponse, n, n))
	}
	for _, n := range waits {
		p.tryEndsInWait(n)
	}
	for _, n := range inFull {
		p.tryLaterEndsInWait(n, 1)
	}
	if len(c.evidence.Series.Of(record.Endless)) == 0 {
		p.tryEndless(c.highestLimit)
	}
	return p
}

// tryTwice gives each reply on a new connection, and on one that an earlier failure has
// kept alive, where net/http may send a request again by itself.
func (c clientLab) tryTwice(e record.Experiment, succeedAt int, replies ...httprecord.Reply) {
	for _, reply := range replies {
		c.once(record.Plan{Experiment: e, SucceedAt: succeedAt, Failure: reply})
		c.once(record.Plan{Experiment: e, SucceedAt: succeedAt, Failure: reply, Odd: record.FailingAt(1, c.retried)})
	}
}

// tryReplies gives the failures that a client may well retry.
func (c clientLab) tryReplies() {
	closing := c.retried
	closing.Close = true
	c.tryTwice(httprecord.Replies, 3,
		closing,
		httprecord.Reply{Status: http.StatusTooManyRequests, Close: true},
		httprecord.Reply{Lost: true},
		httprecord.Reply{Status: http.StatusInternalServerError},
		httprecord.Reply{Status: http.StatusBadGateway},
		httprecord.Reply{Status: http.StatusGatewayTimeout},
		httprecord.Reply{Status: http.StatusOK, Lost: true})
	// This reply is too late for any timeout that the client has.
	c.once(record.Plan{
		Experiment: httprecord.Replies, SucceedAt: 2, SlowAttempts: 1, AttemptTime: time.Hour, Failure: c.retried,
	})
}

// tryStatuses gives those after which a client should stop.
func (c clientLab) tryStatuses() {
	status := func(code int) httprecord.Reply { return httprecord.Reply{Status: code} }
	c.tryTwice(httprecord.OtherSuccess, 3, status(http.StatusCreated), status(http.StatusNoContent))
	c.tryTwice(httprecord.FinalStatus, 3, status(http.StatusBadRequest), status(http.StatusUnprocessableEntity))
	// A client may log in again after these, so they go on until it has shown a limit.
	for _, denied := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		if !slices.Contains(c.evidence.Intent.Retries, record.Failure(status(denied))) {
			c.once(record.Plan{Experiment: httprecord.FinalStatus, SucceedAt: c.highestLimit + 1, Failure: status(denied)})
		}
	}
}
