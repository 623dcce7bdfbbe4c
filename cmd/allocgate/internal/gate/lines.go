package gate

// Once a rise is proven, profiles name its lines. They change no verdict.

import (
	"math"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

const (
	// Recording an allocation takes about this long, and more if its stack is deep.
	recordingTime = 6 * time.Microsecond
	// So many allocations are quick to record, and steady the lines' amounts.
	cheapToRecord = 10_000
)

// Naming is a profile that would name the lines of a rise.
type Naming struct {
	Step
	Cost time.Duration // an estimate, for one side
	Rise allocsite.Rise
}

// NextNaming returns the profile that is still wanted of a benchmark, if any: first
// one that is just long enough to hold the rise, and longer ones if that missed it.
func NextNaming(c *Counted, policy Policy) (naming Naming, wanted bool) {
	if !c.needsCounts(policy) || c.Lines.OverBudget {
		return naming, false
	}
	l := c.deciding(policy.Tolerance)
	m := allocsMetric
	if l.status(m) != Regressed {
		m = bytesMetric
	}
	if l.status(m) != Regressed {
		return naming, false
	}
	proof := l.compare(l.confirming, m)
	rise := proof.rise() / proof.n
	allocs := math.Max(c.New.Samples[l.confirming].PerOp().Allocs, c.Old.Samples[l.confirming].PerOp().Allocs)

	n := math.Max(4*proof.margin()/(3*rise), min(cheapToRecord/max(allocs, 1), 20_000, float64(operationsIn(time.Second/10, c.pace()))))
	if done := float64(c.Lines.ProfiledN); done > 0 {
		if done >= proof.n || c.Lines.Sites != nil && m.of(c.Lines.Rise) >= rise/2 {
			return naming, false
		}
		n = 8 * done
	}
	naming.Step = Step{Stage: Profile, N: inThousands(int(math.Ceil(min(n, proof.n)))), Times: 1, Natural: !l.isNear()}
	naming.Cost = time.Duration(float64(naming.N+2) * (float64(c.pace()) + allocs*float64(recordingTime)))
	naming.Rise = allocsite.Rise{InBytes: m.kind != allocsMetric.kind, PerOp: rise, Strays: strays / float64(naming.N)}
	return naming, true
}
