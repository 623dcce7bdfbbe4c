package gate

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// offer returns the line that accepts the row as it is now, and nothing else.
func (r *Row) offer(lost bool) Acceptance {
	b := r.Benchmark()
	a := Acceptance{Name: strings.TrimSuffix(b.FullName(), r.suffix), Reason: reasonToWrite, Removed: lost}
	a.Ceilings, a.NoBase = map[string]float64{}, r.Old == nil
	measures := r.Deciding()
	isMemory := func(m Measure) bool { return m.Unit == benchlog.AllocsUnit || m.Unit == benchlog.BytesUnit }
	memoryRose := slices.ContainsFunc(measures, func(m Measure) bool { return isMemory(m) && m.Status == Regressed })
	for _, m := range measures {
		// The gate stops at the first of the two that it proves, and the next run may prove the other.
		if m.Status == Regressed || memoryRose && isMemory(m) {
			a.Ceilings[m.Unit] = m.AtMost
		}
	}
	return a
}

// covers reports whether a line that names the row allows all that happened to it.
func (a Acceptance) covers(r *Row, lost bool, tolerance float64) bool {
	if !a.bounded() {
		return true
	}
	tooHigh := func(m Measure) bool {
		ceiling, given := a.Ceilings[m.Unit]
		return m.Status == Regressed && (!given || m.AtLeast > ceiling+allowance(benchlog.KindOf(m.Unit), ceiling, tolerance))
	}
	return (a.Removed || !lost) && (a.NoBase || r.Old != nil) && !slices.ContainsFunc(r.Deciding(), tooHigh)
}

// acceptances finds lines by name, and remembers which were used.
type acceptances struct {
	all       []Acceptance
	byName    map[string][]int
	used      map[int]bool
	tolerance float64
}

func indexAcceptances(p Policy) acceptances {
	a := acceptances{p.Accepted, map[string][]int{}, map[int]bool{}, p.Tolerance}
	for i, line := range slices.Backward(p.Accepted) { // The last line speaks first.
		if !line.Reworded {
			a.byName[line.Name] = append(a.byName[line.Name], i)
		}
	}
	return a
}

// settle gives the row the reason of the line that names it most exactly and covers
// it. If there is none, it gives the row a line to offer.
func (a acceptances) settle(r *Row, lost bool) {
	for _, name := range a.namesOf(r) {
		for _, i := range a.byName[name.text] {
			line := a.all[i]
			if line.bounded() && !name.exact {
				continue
			}
			if a.used[i] = true; line.covers(r, lost, a.tolerance) {
				r.Reason, r.AnyRise, r.Exceeds = line.Reason, !line.bounded(), 0
				return
			}
			r.Exceeds = line.Line
		}
	}
	r.Offer = r.offer(lost).String()
}

// settleAny reports whether a line covers one of the rows. If not, the first offers one.
func (a acceptances) settleAny(rows []*Row) (accepted bool) {
	for _, r := range rows {
		a.settle(r, false)
		accepted = accepted || r.Reason != ""
	}
	for i, r := range rows {
		if accepted || i > 0 {
			r.Offer, r.Exceeds = "", 0
		}
	}
	return accepted
}

type rowName struct {
	text  string
	exact bool // it is not a parent's, and cannot be a sibling's
}

func (a acceptances) namesOf(r *Row) (names []rowName) {
	if len(a.all) == 0 {
		return nil
	}
	b := r.Benchmark()
	bare, _ := cutSuffix(b.Name)
	plain := []rowName{{b.Name, true}, {strings.TrimSuffix(b.Name, r.suffix), true}, {bare, false}}
	for name := b.Name; strings.Contains(name, "/"); {
		name = name[:strings.LastIndex(name, "/")]
		plain = append(plain, rowName{name, false})
	}
	if r.Old != nil && r.Old.Name != b.Name { // A rename is accepted under either name.
		oldBare, _ := cutSuffix(r.Old.Name)
		plain = append(plain, rowName{oldBare, false})
	}
	for _, name := range plain {
		for _, prefix := range []string{b.Package + ".", ShortPackage(b.Package) + ".", r.packageName + ".", ""} {
			names = append(names, rowName{prefix + name.text, name.exact})
		}
	}
	return names
}

func (a acceptances) unused() (lines []Acceptance) {
	for i, line := range a.all {
		if !a.used[i] {
			lines = append(lines, line)
		}
	}
	return lines
}
