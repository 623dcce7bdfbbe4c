package drive

import (
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
)

// tryTies ends the context at the instant when wait n is over. Unless it is to be
// thorough, it uses the clock alone where that can be aimed.
func (p *prober) tryTies(n int, thorough bool) {
	if p.lostATie {
		return
	}
	w := p.wait(n)
	if w.Shortest == 0 {
		// With no wait, cancelling in the attempt is itself the tie.
		tosses := record.CoinTosses
		if !thorough {
			tosses /= 8
		}
		p.repeatUntil(tosses, p.tie(record.CancelInAttempt, n), (*record.Series).WentOn)
	}
	if w.Longest == 0 {
		return
	}
	heldBack := p.tryTiesByClock(w)
	if thorough || !heldBack {
		p.tryTiesByContext(w)
	}
}

func (p *prober) tie(e record.Experiment, n int) record.Plan { return p.plan(e, n, n+1) }

// tryTiesByClock aims a cancel, and then a deadline, at the end of the wait. It
// says whether the loop held back from the cancel.
func (p *prober) tryTiesByClock(w record.Wait) (heldBack bool) {
	byClock := p.tie(record.TieByClock, w.N)
	// Aimed at the wait's last timer, a tie needs no knowledge of its length.
	switch timers := p.first.Attempts[w.N-1].WaitTimers; {
	case timers == 1:
	case w.Steady():
		byClock.After = w.Longest
	case p.alwaysTakesTimers(w.N, timers):
		byClock.Timers = timers - 1
	default:
		return false
	}
	if !p.toss(byClock) {
		return false
	}

	byDeadline := byClock
	switch {
	case w.Punctual:
		byDeadline.Experiment, byDeadline.After = record.TieByDeadline, w.Begins+w.Longest
	case p.first.AskedDeadline:
		return true // A deadline that was never announced would be unfair to this loop.
	default:
		byDeadline.Experiment = record.TieByExpiry
	}
	p.toss(byDeadline)
	return true
}

// alwaysTakesTimers reports whether wait n is so many timers in every series, as a
// backoff and then a rate limit are. A heartbeat through a jittered wait is not.
func (p *prober) alwaysTakesTimers(n, timers int) bool {
	if timers == 0 || timers > mostStages {
		return false
	}
	differs := func(s *record.Series) bool { return len(s.Attempts) < n || s.Attempts[n-1].WaitTimers != timers }
	return !differs(p.repeatUntil(record.CoinTosses, p.tie(record.CountTimers, n), differs))
}

// toss repeats a tie until the loop holds back, or has gone on too often for chance.
// It says whether the loop held back.
func (p *prober) toss(plan record.Plan) (heldBack bool) {
	tosses, lost := 0, 0
	last := p.repeatUntil(4*record.CoinTosses, plan, func(s *record.Series) bool {
		if tosses++; s.WentOn() {
			lost++
		}
		gaveUpBeforeDeadline := s.HasDeadline() && s.GaveUp()
		enough := tosses >= record.CoinTosses && (lost == 0 || lost >= record.TiesLostBeyondChance)
		return s.HeldBack() || gaveUpBeforeDeadline || enough
	})
	p.lostATie = !last.HeldBack() && lost >= record.TiesLostBeyondChance
	return last.HeldBack()
}

// tryTiesByContext forces ties from inside the context's own methods, which works
// when the loop waits on the caller's context, and not on one derived from it.
func (p *prober) tryTiesByContext(w record.Wait) {
	if p.lostATie {
		return
	}
	// These need one series each, but one in which jitter did not make the wait zero.
	waited := func(s *record.Series) bool { return s.Ended || len(s.Attempts) > w.N && s.Wait(w.N) > 0 }
	p.repeatUntil(record.CoinTosses, p.tie(record.TieAtNextCheck, w.N), waited)
	found := p.repeatUntil(record.CoinTosses, p.tie(record.FindDoneCall, w.N), waited)

	call := found.LastDoneCall
	loopCallsDone := call.Line > 0 && !strings.HasPrefix(call.Function, "context.")
	switch {
	case found.DoneInSelect:
		const confirmations = 7
		plan := p.tie(record.TieByDeafSelect, w.N)
		plan.DoneCall = call
		p.lostATie = p.repeatUntil(record.CoinTosses, plan, waited).WentOn()
		p.repeat(confirmations, plan)
	case loopCallsDone:
		plan := p.tie(record.TieBySlowDone, w.N)
		plan.DoneCall, plan.After = call, 2*w.Longest
		p.repeat(record.CoinTosses, plan)
	}
}
