package race

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/render"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Outcome is how a rule was decided.
type Outcome string

const (
	// Pass means that the rule was put to the test and held.
	Pass Outcome = "pass"
	// Fail means that the code was seen to break the rule. Under [Conclusive], an
	// undecided rule fails too.
	Fail Outcome = "fail"
	// Inconclusive means that the rule is undecided, or that it does not apply.
	// [Verdict.Undecided] tells which.
	Inconclusive Outcome = "inconclusive"
)

// Verdict is the result for one rule, or for one part of a rule.
type Verdict struct {
	// Rule is the name that [Except] takes, such as "retry-after" or "retry-after/date".
	Rule    string
	Outcome Outcome
	// Undecided says that the rule applies, and that the evidence shows neither that
	// it holds nor that it is broken.
	Undecided bool
	// Broken of Trials series broke the rule. For a failure, Trials counts the
	// series of the experiment that exposed it.
	Broken, Trials int
	// Detail is for people, and its wording may change. It holds a failure's
	// timeline and usual fix, or what would settle an undecided rule.
	Detail string
	// Parts has a verdict for each part of a rule that bundles several faults. The
	// rule's own is then that of its gravest part.
	Parts []Verdict

	gravity       rules.Outcome
	needsDetector bool
}

// judge returns a verdict for each rule.
func (c check) judge(e *record.Evidence) (verdicts []Verdict) {
	for _, rule := range c.rules {
		v := c.verdict(rule, rule.Judge(e))
		if rule.Name == rule.Whole() {
			verdicts = append(verdicts, v)
			continue
		}
		var parts []Verdict
		if last := len(verdicts) - 1; last >= 0 && verdicts[last].Rule == rule.Whole() {
			parts, verdicts = verdicts[last].Parts, verdicts[:last]
		}
		parts = append(parts, v)
		whole := slices.MaxFunc(parts, func(a, b Verdict) int { return cmp.Compare(a.gravity, b.gravity) })
		whole.Rule, whole.Parts = rule.Whole(), parts
		verdicts = append(verdicts, whole)
	}
	return verdicts
}

func (c check) verdict(rule rules.Rule, f rules.Finding) Verdict {
	v := Verdict{
		Rule: rule.Name, Broken: f.Broken, Trials: f.Trials, Detail: f.What,
		gravity: f.Outcome, needsDetector: f.NeedsDetector,
	}
	switch f.Outcome {
	case rules.Pass:
		v.Outcome = Pass
	case rules.Fail:
		v.Outcome, v.Detail = Fail, render.Failure(c.subject.Kind, rule, f)
	case rules.NotApplicable:
		v.Outcome, v.Detail = Inconclusive, "does not apply: "+f.What
	case rules.Undecided:
		v.Outcome, v.Undecided = Inconclusive, true
		if c.conclusive {
			v.Outcome = Fail
		}
	}
	return v
}
