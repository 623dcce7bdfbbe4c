package race

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/shell"
	"github.com/retrylab/retrylab/race/internal/child"
	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/render"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Outcome is how a rule was decided.
type Outcome string

const (
	// Pass means that the rule was put to the test and held.
	Pass Outcome = "pass"
	// Fail means that the code was seen to break the rule. Under [Conclusive], an
	// undecided rule fails too, with Broken zero.
	Fail Outcome = "fail"
	// Inconclusive means that the evidence shows neither, or that the rule does not
	// apply. Under [Conclusive] it means only the second.
	Inconclusive Outcome = "inconclusive"
)

// Verdict is the result for one rule.
type Verdict struct {
	Rule    string
	Outcome Outcome
	// Broken of Trials series broke the rule. For a failure, Trials counts the
	// series of the experiment that exposed it.
	Broken, Trials int
	// Detail is for people, and its wording may change. It holds a failure's
	// timeline and usual fix, or what would settle an inconclusive rule.
	Detail string
}

func (c check) verdict(rule rules.Rule, f rules.Finding) Verdict {
	v := Verdict{Rule: rule.Name, Broken: f.Broken, Trials: f.Trials}
	switch f.Outcome {
	case rules.Pass:
		v.Outcome, v.Detail = Pass, f.What
	case rules.Fail:
		v.Outcome, v.Detail = Fail, render.Failure(c.subject.Kind, rule, f)
	case rules.NotApplicable:
		v.Outcome, v.Detail = Inconclusive, "does not apply: "+f.What
	case rules.Undecided:
		v.Outcome, v.Detail = Inconclusive, f.What
		if c.conclusive {
			v.Outcome, v.Detail = Fail, undecidedLead+f.What
		}
	}
	return v
}

const undecidedLead = "undecided, which race.Conclusive fails: "

// report runs the check, and makes a subtest of each verdict.
func (c check) report(t *testing.T) {
	t.Helper()
	if inBubble() {
		c.endUndecided(t, insideBubble) // A bubble allows no subtests.
	}
	if len(c.rules) == 0 {
		c.endUndecided(t, "race.Except leaves no rule to check")
	}
	result := c.run(t)
	if child.IsChild() {
		return
	}
	if result.Policy != nil {
		t.Logf("policy:\n%v", result.Policy)
	}
	for _, v := range result.Verdicts {
		t.Run(v.Rule, func(t *testing.T) {
			t.Helper()
			switch {
			case v.Outcome == Fail:
				t.Errorf("%s\nrerun: %s", v.Detail, rerunCommand(t, v.Rule))
			case v.Outcome == Inconclusive:
				t.Skip("inconclusive: " + v.Detail)
			case v.Detail != "":
				t.Log(v.Detail)
			}
		})
	}
}

// endUndecided ends a test in which nothing could be checked.
func (c check) endUndecided(t *testing.T, why string) {
	t.Helper()
	if c.conclusive {
		t.Fatal(undecidedLead + why)
	}
	t.Skip("inconclusive: " + why)
}

func rerunCommand(t *testing.T, rule string) string {
	words := []string{"go", "test", "-count=1"}
	if drive.RaceDetector || rule == rules.SafeToShare {
		words = append(words, "-race")
	}
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != "" {
		pkg = strings.TrimSuffix(info.Path, ".test")
	}
	return shell.Join(append(words, "-run", shell.Exactly(t.Name()), pkg)...)
}
