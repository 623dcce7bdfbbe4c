package gate

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// countedUnit is allocations per operation, untruncated and without set-up.
const countedUnit = "counted-allocs/op"

func (m Measure) isRegressedColumn() bool {
	return m.Status == Regressed && benchlog.KindOf(m.Unit) != benchlog.Fraction
}

// ColumnsRose reports whether allocs/op or B/op regressed.
func (r *Row) ColumnsRose() bool { return slices.ContainsFunc(r.Measures, Measure.isRegressedColumn) }

// AddProfiles judges the row again. The profiled runs can show a rise that
// allocs/op hides, and can show that a rise in a column is set-up or noise.
func (r *Row) AddProfiles(d allocsite.Diff, policy Policy) {
	counted := Measure{Unit: countedUnit, Old: d.Allocs.Old, New: d.Allocs.New, Status: Unchanged}
	if d.Allocs.Sure > d.Allocs.Old*policy.Tolerance {
		counted.Status, r.Sites = Regressed, d.Allocs.Sites
	}

	for i, m := range r.Measures {
		kind, change, noise := benchlog.KindOf(m.Unit), d.Allocs, d.Resolution
		if kind == benchlog.Bytes {
			change, noise = d.Bytes, 0.5
		}
		switch confirmed := change.Least > max(allowance(kind, change.Old, policy.Tolerance), min(noise, 0.5)); {
		case !m.isRegressedColumn():
		case confirmed || kind == benchlog.Allocs && counted.Status == Regressed:
			if r.Sites == nil {
				r.Sites = change.Sites
			}
		case change.SetUpGrew:
			r.Measures[i].Status = SetUp
		default:
			r.Measures[i].Status = Unsteady
		}
	}
	r.Measures, r.Resolution = append(r.Measures, counted), d.Resolution
	r.settleStatus()
}
