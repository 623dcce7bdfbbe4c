package drive

import (
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Most series have attempts that take no time, and so miss the code that reads the clock:
//
//	if rest := interval - time.Since(began); rest > 0 {
//		select { ... } // The only look at ctx, which a slow attempt skips.
//	}
//
// This file repeats the first experiments with attempts that outlast a wait, and with
// attempts of an hour, which a loop that reconnects takes for a healthy session.

// slowTrial is how many slow attempts a subject gets to show its timeouts and its budget.
const slowTrial = 6

// trySlowAttempts repeats a cancel so many times where a slow attempt leaves no wait.
func (p *prober) trySlowAttempts(tosses int) {
	overAWait := 2*max(p.wait(1).Longest, p.wait(2).Longest) + time.Millisecond
	times := []time.Duration{min(overAWait, record.Year/10), max(time.Hour, 2*p.evidence.Intent.ResetsAfter)}
	for _, attemptTime := range times {
		slow := func(e record.Experiment, n, succeedAt int) record.Plan {
			plan := p.plan(e, n, succeedAt)
			plan.SlowAttempts, plan.AttemptTime = succeedAt, attemptTime
			return plan
		}
		// The trial is twice as slow, so that jitter cannot bring a timeout into the others.
		plan := slow(record.Slow, 0, slowTrial+1)
		plan.SlowAttempts, plan.AttemptTime, plan.Heeds = slowTrial, 2*attemptTime, true
		trial := p.once(plan)
		if trial.Trouble != "" || len(trial.Attempts) < min(len(p.first.Attempts), slowTrial+1) || hasTimeout(trial) {
			continue // The rules would not know what it should do.
		}
		for n := 1; n < min(len(trial.Attempts), 3); n++ {
			p.once(slow(record.Success, 0, n))
			p.once(slow(record.CancelInWait, n, n+1))
			p.once(slow(record.CancelInAttempt, n, n+1))
		}
		if trial.Retried() && trial.Wait(1) == 0 {
			p.repeatUntil(tosses-1, slow(record.CancelInAttempt, 1, 2), (*record.Series).WentOn)
		}
	}
}

func hasTimeout(s *record.Series) bool {
	for n := range s.Attempts {
		if !s.SawOut(n + 1) {
			return true
		}
	}
	return false
}
