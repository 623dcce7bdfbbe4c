package gate

import (
	"github.com/retrylab/retrylab/internal/allocsite"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// ProfiledUnit is allocations per operation as the profiles count them.
const ProfiledUnit = "profiled-allocs/op"

// ColumnsRose reports whether allocs/op or B/op regressed.
func (r *Row) ColumnsRose() bool {
	for _, m := range r.Measures {
		if kind := benchlog.KindOf(m.Unit); m.Status == Regressed && kind != benchlog.Fraction {
			return true
		}
	}
	return false
}

// AddProfiles judges the row again. The profiles can show a rise that allocs/op
// hides, and can show that a rise in the columns is set-up or noise.
func (r *Row) AddProfiles(d allocsite.Diff, policy Policy) {
	profiled := Measure{Unit: ProfiledUnit, Old: d.Old, New: d.New, Status: Unchanged}
	if d.Rise > d.Old*policy.Tolerance {
		profiled.Status, r.Sites = Regressed, d.Sites
	} else if d.UntimedRise {
		profiled.Status = SetUp
	}

	for i := range r.Measures {
		m := &r.Measures[i]
		kind := benchlog.KindOf(m.Unit)
		if m.Status != Regressed || kind == benchlog.Fraction {
			continue
		}
		column := d.Allocs
		if kind == benchlog.Bytes {
			column = d.Bytes
		}
		switch {
		case column.Rise-column.SetUp > allowance(kind, m.Old, policy.Tolerance):
			if r.Sites == nil {
				r.Sites = d.GrownSites
			}
		case kind == benchlog.Allocs && profiled.Status == Regressed:
		case column.SetUp > 0:
			m.Status = SetUp
		default:
			m.Status = Unsteady
		}
	}
	r.Measures, r.Resolution = append(r.Measures, profiled), d.Resolution
	r.settleStatus()
}
