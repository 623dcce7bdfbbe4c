package drive

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const sharingRounds = 4

// trySharing runs some plans one by one, then all together, then one by one again.
func (p *prober) trySharing() {
	broken := func(s *record.Series) bool { return s.Trouble != "" && !s.MerelyLong() && !s.Parked() }
	if p.evidence.Series.Any(broken) {
		return
	}
	alone := p.sharingPlans()
	together := slices.Clone(alone)
	for i := range together {
		together[i].Experiment = record.Together
	}
	eachAlone := func() {
		for _, plan := range alone {
			p.run(plan)
		}
	}
	eachAlone()
	for range sharingRounds {
		p.run(together...)
	}
	if !p.hung[record.Together] {
		eachAlone()
	}
}

// sharingPlans returns two groups of series, of which the second starts while the
// first is waiting. In each, two keep failing, one succeeds and one is cancelled.
func (p *prober) sharingPlans() (plans record.Batch) {
	for group := range 2 {
		failing := record.Plan{
			Experiment: record.Alone, SucceedAt: min(p.control.SucceedAt, 5),
			SlowAttempts: 1, AttemptTime: time.Microsecond,
		}
		if group > 0 && len(p.shape.Waits) > 0 {
			failing.StartDelay = p.shape.Waits[0].Longest / 2
		}
		succeeding, cancelled := failing, failing
		succeeding.SucceedAt, cancelled.N = group+1, group+1
		plans = append(plans, failing, failing, succeeding, cancelled)
	}
	return plans
}
