package drive

import (
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// A hint is a Retry-After header. These experiments send it in every form.

var hintStatuses = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}

func (c clientLab) tryHints(failures []httprecord.Reply) {
	c.tryValidHints()
	// A client may go by an earlier response's hint, or by its lack of one.
	later := httprecord.Reply{Status: http.StatusTooManyRequests, Delay: 12 * time.Second}
	for _, first := range failures {
		c.once(record.Plan{Experiment: httprecord.ValidHint, SucceedAt: 3, Failure: later, Odd: record.FailingAt(1, first)})
	}
	c.tryCancelsInHints()
	for _, status := range hintStatuses {
		c.tryOddHints(status)
	}
}

// tryValidHints tries seconds before dates, so that a failure shows the simplest case.
func (c clientLab) tryValidHints() {
	for _, layout := range append([]string{"", http.TimeFormat}, httprecord.ObsoleteDates...) {
		for _, status := range hintStatuses {
			for _, delay := range []time.Duration{time.Second, 30 * time.Second} {
				hint := httprecord.Reply{Status: status, Delay: delay, DateLayout: layout}
				plan := record.Plan{Experiment: httprecord.ValidHint, SucceedAt: c.hintWaits + 1, Failure: hint}
				if slices.Contains(httprecord.ObsoleteDates, layout) {
					plan.SucceedAt = 2 // Only the reading of it is new.
				} else {
					c.repeat(c.hintRuns-1, plan)
				}
				// The date is then 0.3 s past a whole number of seconds away, and any rounding but up is early.
				plan.StartDelay = 700 * time.Millisecond
				c.once(plan)
			}
		}
	}
}

// tryCancelsInHints cancels early and late in a long hint, since each kind of hint
// may be waited out by code of its own.
func (c clientLab) tryCancelsInHints() {
	const delay = 20 * time.Second
	plan := record.Plan{Experiment: record.CancelInWait, N: 1, SucceedAt: 2}
	for _, status := range hintStatuses {
		for _, layout := range []string{"", http.TimeFormat} {
			plan.Failure = httprecord.Reply{Status: status, Delay: delay, DateLayout: layout}
			for _, plan.After = range []time.Duration{0, delay - time.Second} {
				c.once(plan)
			}
		}
	}
}

// unusableHints are malformed, or overflow a Duration: to a negative one, and to -1 s.
var unusableHints = []string{"soon", "-5", "9223372037", "9223372036854775807"}

// tryOddHints gives hints that ask for no wait, and hints that cannot be obeyed.
func (c clientLab) tryOddHints(status int) {
	// The horizon ends a series that takes a huge hint at its word.
	plan := func(e record.Experiment, hint httprecord.Reply) record.Plan {
		hint.Status = status
		return record.Plan{Experiment: e, SucceedAt: 2, Horizon: time.Hour, Failure: hint}
	}
	plain := plan(httprecord.NoHint, httprecord.Reply{})
	c.once(plain)
	for _, hint := range []httprecord.Reply{
		{RetryAfter: "0"}, {DateLayout: http.TimeFormat}, {DateLayout: http.TimeFormat, Delay: -2 * time.Hour},
	} {
		c.once(plan(httprecord.ElapsedHint, hint))
	}

	// Only a client that came back sooner than with no hint needs more series, to rule out jitter.
	notSooner := func(s *record.Series) bool {
		return !s.RetriedBefore(httprecord.SoonestRetry(c.evidence.Series.Following(plain)))
	}
	for _, text := range unusableHints {
		hinted := plan(httprecord.UnusableHint, httprecord.Reply{RetryAfter: text})
		if notSooner(c.once(hinted)) {
			continue
		}
		c.repeat(httprecord.HintRuns-len(c.evidence.Series.Following(plain)), plain)
		c.repeatUntil(httprecord.HintRuns, hinted, notSooner)
	}
}
