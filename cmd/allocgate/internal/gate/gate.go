// Package gate judges two benchmark logs. It is a pure function of them.
package gate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// Policy is what the user has knowingly allowed.
type Policy struct {
	Filter       *regexp.Regexp // if set, only these benchmarks are judged
	AllowRemoved *regexp.Regexp // these may be missing, or lack a unit
	Tolerance    float64        // a rise of up to this fraction passes
}

// Outcome is the verdict in one word.
type Outcome string

// The outcomes.
const (
	Pass       Outcome = "pass"
	Regression Outcome = "regression"
	Unusable   Outcome = "unusable"
)

// Status is what became of a benchmark, or of one of its units.
type Status string

// The statuses.
const (
	Regressed Status = "regressed"
	Missing   Status = "missing"
	Removed   Status = "removed" // missing, and allowed to be
	Improved  Status = "improved"
	Unsteady  Status = "unsteady"
	SetUp     Status = "set-up" // a rise that does not come from the operation
	Added     Status = "new"
	NotGated  Status = "not-gated"
	Unchanged Status = "unchanged"
)

// Statuses lists the statuses, the most pressing first.
func Statuses() []Status {
	return []Status{Regressed, Missing, Removed, Improved, Unsteady, SetUp, Added, NotGated, Unchanged}
}

// Verdict is the result of a comparison.
type Verdict struct {
	Problems []*benchlog.Problem
	Rows     []*Row
}

// Row is one benchmark. Old or New is nil if that side lacks it.
type Row struct {
	Old, New *benchlog.Benchmark
	Status   Status
	Measures []Measure
	// Sites are the lines to look at, and Resolution the fewest allocations per
	// operation that profiling would have seen. Both are unset without profiling.
	Sites      []allocsite.Site
	Resolution float64
}

// Measure is the medians of a unit that both sides report.
type Measure struct {
	Unit   string  `json:"unit"`
	Old    float64 `json:"old"`
	New    float64 `json:"new"`
	Status Status  `json:"status"`
}

// Benchmark returns the new side, or the old if there is no new.
func (r *Row) Benchmark() *benchlog.Benchmark {
	if r.New != nil {
		return r.New
	}
	return r.Old
}

// Gated reports whether any unit of the row could have failed the gate.
func (r *Row) Gated() bool {
	return slices.ContainsFunc(r.Measures, func(m Measure) bool { return m.Status != NotGated })
}

// Outcome puts unusable evidence above a regression.
func (v *Verdict) Outcome() Outcome {
	switch {
	case len(v.Problems) > 0:
		return Unusable
	case slices.ContainsFunc(v.Rows, func(r *Row) bool { return r.Status == Regressed }):
		return Regression
	}
	return Pass
}

// Judge compares the new log with the baseline.
func Judge(baseline, current *benchlog.Log, policy Policy) *Verdict {
	v := &Verdict{}
	for _, log := range []*benchlog.Log{baseline, current} {
		if p := log.CheckNotEmpty(); p != nil {
			v.Problems = append(v.Problems, p)
		}
	}
	if v.Problems != nil {
		return v
	}
	for _, row := range pair(baseline, current) {
		if policy.Filter != nil && !row.matches(policy.Filter) {
			continue
		}
		v.Rows = append(v.Rows, row)
		if p := row.judge(policy, baseline.File, current.File); p != nil {
			v.Problems = append(v.Problems, p)
		}
	}
	switch {
	case v.Rows == nil:
		v.Problems = append(v.Problems, &benchlog.Problem{Cause: fmt.Sprintf("-filter %q matches no benchmark", policy.Filter)})
	case v.Problems == nil && !slices.ContainsFunc(v.Rows, (*Row).Gated):
		v.Problems = append(v.Problems, nothingGated(v.Rows, baseline.File))
	}
	return v
}

func nothingGated(rows []*Row, baselineFile string) *benchlog.Problem {
	for _, r := range rows {
		if r.Old != nil && r.New != nil {
			return &benchlog.Problem{File: baselineFile, Line: r.Old.Line,
				Cause: "no benchmark has allocation columns on both sides; run go test with -benchmem"}
		}
	}
	return &benchlog.Problem{Cause: "no benchmark is on both sides, so nothing was gated"}
}

func (r *Row) matches(re *regexp.Regexp) bool {
	b := r.Benchmark()
	bare, _ := cutSuffix(b.Name)
	return slices.ContainsFunc([]string{b.Name, bare, b.FullName(), b.Package + "." + bare}, re.MatchString)
}

func (r *Row) judge(policy Policy, baselineFile, currentFile string) *benchlog.Problem {
	if r.Old == nil {
		r.Status = Added
		return nil
	}
	var lack *benchlog.Problem
	if r.New == nil {
		lack = &benchlog.Problem{File: baselineFile, Line: r.Old.Line, Cause: fmt.Sprintf("%s is missing from %s", r.Old.FullName(), currentFile)}
	} else if unit := r.compareUnits(policy.Tolerance); unit != "" {
		lack = &benchlog.Problem{File: currentFile, Line: r.New.Line, Cause: fmt.Sprintf("%s lacks %s, which the baseline has", r.New.FullName(), unit)}
		if unit == benchlog.AllocsUnit || unit == benchlog.BytesUnit {
			lack.Cause += "; run go test with -benchmem"
		}
	}
	r.Status = NotGated
	switch {
	case lack == nil:
	case policy.AllowRemoved != nil && r.matches(policy.AllowRemoved):
		r.Status, lack = Removed, nil
	default:
		r.Status = Missing
		lack.Cause += "; if that is meant, pass -allow-removed with its name"
	}
	r.settleStatus()
	return lack
}

// compareUnits fills in the measures, and returns a unit that the new side lacks.
func (r *Row) compareUnits(tolerance float64) (lacking string) {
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

// settleStatus gives the row the most pressing status among its gated units.
func (r *Row) settleStatus() {
	if !r.Gated() {
		return
	}
	if r.Status != Missing && r.Status != Removed {
		r.Status = Unchanged
	}
	order := Statuses()
	for _, m := range r.Measures {
		if m.Status != NotGated && slices.Index(order, m.Status) < slices.Index(order, r.Status) {
			r.Status = m.Status
		}
	}
}
