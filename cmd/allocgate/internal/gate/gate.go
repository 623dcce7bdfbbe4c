// Package gate judges evidence about allocations. It runs nothing and reads no
// file: [Judge] is a pure function, and so is [Next], which tells a runner what
// evidence is still wanted.
package gate

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// Judge gives the verdict.
func Judge(e Evidence, policy Policy) *Verdict {
	j := judge{Verdict: &Verdict{Gaps: slices.Clone(e.Gaps)}, policy: policy, accepted: indexAcceptances(policy)}
	if e.Old == nil {
		j.newFile = "the working tree"
		for _, c := range e.Counted {
			j.addCounted(c)
		}
		j.checkBaseFailures()
	} else {
		j.addLogs(e.Old, e.New)
	}
	if j.Problems == nil {
		j.checkSomethingWasGated()
	}
	j.Unused = j.accepted.unused()
	return j.Verdict
}

type judge struct {
	*Verdict
	policy           Policy
	accepted         acceptances
	oldFile, newFile string
}

func (j *judge) problem(file string, line int, format string, args ...any) {
	j.Problems = append(j.Problems, &benchlog.Problem{File: file, Line: line, Cause: fmt.Sprintf(format, args...)})
}

func (j *judge) addLogs(baseline, current *benchlog.Log) {
	j.oldFile, j.newFile = baseline.File, current.File
	for _, log := range []*benchlog.Log{baseline, current} {
		if p := log.CheckNotEmpty(); p != nil {
			j.Problems = append(j.Problems, p)
		}
	}
	if j.Problems != nil {
		return
	}
	for _, row := range pair(baseline, current) {
		if !j.policy.selects(row) {
			continue
		}
		lacking := row.compareColumns(j.policy.Tolerance)
		row.judgeRounding(j.policy.Tolerance)
		row.MaybeSetUp, row.MayFollowIterations = row.riseFitsSetUp(), row.riseFitsIterations()
		j.add(row, lacking)
		if row.Status != Regressed && row.Status != Accepted {
			j.checkNotPooled(row)
		}
	}
}

// add settles a row's status. lacking is a unit that only its old side has.
func (j *judge) add(row *Row, lacking string) {
	j.Rows = append(j.Rows, row)
	row.Status = row.mostPressingUnit()
	if row.Old == nil {
		row.Status = Added
		return
	}
	lost := row.New == nil || lacking != ""
	if lost || row.Status == Regressed {
		j.accepted.settle(row, lost)
	}
	if row.Status == Regressed && row.Reason != "" {
		row.Status = Accepted
	}
	if !lost {
		return
	}
	loss := Removed
	if row.Reason == "" && !row.matches(j.policy.AllowRemoved) {
		loss = Missing
		j.reportLoss(row, lacking)
	} else if row.Status != Regressed {
		row.Offer = ""
	}
	if loss.Rank() < row.Status.Rank() {
		row.Status = loss
	}
}

// checkBaseFailures takes the benchmarks that the base should have run, and could not.
// Evidence is missing, until a line accepts that. One line is enough for one failure,
// so that a base which does not build needs no line for each of its benchmarks.
func (j *judge) checkBaseFailures() {
	var failures []string
	rows := map[string][]*Row{}
	for _, row := range j.Rows {
		if row.baseFails == "" {
			continue
		}
		if rows[row.baseFails] == nil {
			failures = append(failures, row.baseFails)
		}
		rows[row.baseFails], row.Status = append(rows[row.baseFails], row), NotGated
	}
	for _, failure := range failures {
		if !j.accepted.settleAny(rows[failure]) {
			j.problem("", 0, "%s\nIf this change repairs the base, accept that with the line below.", failure)
		}
	}
}

func (j *judge) reportLoss(row *Row, lacking string) {
	const advice = "; if that is meant, accept it, or pass -allow-removed with its name"
	switch {
	case row.New == nil:
		j.problem(j.oldFile, row.Old.Line, "%s is missing from %s"+advice, row.Old.FullName(), j.newFile)
	case lacking == benchlog.AllocsUnit || lacking == benchlog.BytesUnit:
		j.problem(j.newFile, row.New.Line, "%s lacks %s, which the baseline has; run go test with -benchmem"+advice,
			row.New.FullName(), lacking)
	default:
		j.problem(j.newFile, row.New.Line, "%s lacks %s, which the baseline has"+advice, row.New.FullName(), lacking)
	}
}

// checkSomethingWasGated keeps an empty comparison from passing. Renaming the only
// benchmark leaves nothing to compare, so an accepted loss is enough.
func (j *judge) checkSomethingWasGated() {
	onBothSides := slices.IndexFunc(j.Rows, func(r *Row) bool { return r.Old != nil && r.New != nil })
	added := slices.DeleteFunc(slices.Clone(j.Rows), func(r *Row) bool { return r.Status != Added })
	switch {
	case slices.ContainsFunc(j.Rows, func(r *Row) bool { return r.Gated() || r.Reason != "" }):
	case j.Rows == nil && j.policy.Filter != nil:
		j.problem("", 0, "-filter %q matches no benchmark", j.policy.Filter)
	case onBothSides >= 0:
		j.problem(j.oldFile, j.Rows[onBothSides].Old.Line,
			"no benchmark has allocation columns on both sides; run go test with -benchmem")
	case j.oldFile == "" && j.accepted.settleAny(added): // The first benchmarks may all be of new code.
	default:
		j.problem("", 0, "no benchmark is on both sides, so nothing was gated")
	}
}

// compareColumns fills in the measures, and returns a unit that the new side lacks.
func (r *Row) compareColumns(tolerance float64) (lacking string) {
	if r.Old == nil || r.New == nil {
		return ""
	}
	r.Measures = make([]Measure, 0, len(r.Old.Units))
	for _, u := range r.Old.Units {
		if samples := r.New.Samples(u.Name); samples != nil {
			r.Measures = append(r.Measures, compare(u.Name, u.Samples, samples, tolerance))
		} else if benchlog.KindOf(u.Name) != benchlog.Time {
			lacking = u.Name
		}
	}
	return lacking
}

func (r *Row) mostPressingUnit() Status {
	if !r.Gated() {
		return NotGated
	}
	status := Unchanged
	for _, m := range r.Measures {
		if m.Status != NotGated && m.Status.Rank() < status.Rank() {
			status = m.Status
		}
	}
	return status
}

func (r *Row) measure(unit string) *Measure {
	if i := slices.IndexFunc(r.Measures, func(m Measure) bool { return m.Unit == unit }); i >= 0 {
		return &r.Measures[i]
	}
	return nil
}
