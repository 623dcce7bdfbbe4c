// Package rules judges the records of a loop or an HTTP client. Each judge is a
// pure function of them: nothing here runs the code under test.
//
// Only the files named http_* know of HTTP. They have a table of their own, which
// borrows rules from the loop's. Another kind of subject would do the same.
package rules

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Rule is something that a subject must do. One that bundles several faults has a
// row for each part, named like "sane-waits/no-hang".
type Rule struct {
	Name string
	// Strict rules are those on which good libraries differ.
	Strict bool
	// Holds says what the rule demands, and Fix how a breach is usually mended.
	Holds, Fix string
	// Needs lists the experiments that the judge reads, besides Long and Control.
	// It sees no others, and one that no chosen rule needs is not run.
	Needs []record.Experiment

	judge judge
	// stated, if set, says whether an intent has the field that the rule is about.
	stated func(record.Intent) bool
}

// Groups of experiments.
var (
	endings = needs(record.CancelBeforeStart, record.CancelInAttempt, record.CancelInWait,
		record.DeadlineInAttempt, record.DeadlineInWait)
	ties = needs(record.TieByClock, record.TieByDeadline, record.TieByExpiry,
		record.TieByDeafSelect, record.TieBySlowDone, record.TieAtNextCheck, record.FindDoneCall, record.CountTimers)
	liveRuns = needs(record.Success, record.Sample, record.Slow)
)

func needs(experiments ...record.Experiment) []record.Experiment { return experiments }

// Whole returns the name of the rule that this is a part of, or its own.
func (r Rule) Whole() string {
	whole, _, _ := strings.Cut(r.Name, "/")
	return whole
}

// Is reports whether the name is that of this part, or of the whole rule.
func (r Rule) Is(name string) bool { return name == r.Name || name == r.Whole() }

// AppliesTo is false of a rule about a field that the intent does not set.
func (r Rule) AppliesTo(intent record.Intent) bool { return r.stated == nil || r.stated(intent) }

// borrow returns a loop's rule for another kind of subject, with that one's judge and
// further experiments.
func borrow(name string, decide judge, more ...record.Experiment) Rule {
	rule := loopTable[slices.IndexFunc(loopTable, func(r Rule) bool { return r.Name == name })]
	rule.judge, rule.Needs = decide, slices.Concat(rule.Needs, more)
	return rule
}
