package race

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
	"github.com/retrylab/retrylab/race/internal/shell"
)

// report runs the check, and makes a subtest of each rule and each part.
func (c check) report(t *testing.T) {
	t.Helper()
	if inBubble() {
		t.Fatal("undecided: " + insideBubble) // A bubble allows no subtests.
	}
	if len(c.rules) == 0 {
		t.Fatal("undecided: race.Except leaves no rule to check")
	}
	c.observing = testing.Verbose()
	c.run(t, func(e *record.Evidence) {
		t.Helper()
		if hindrance(e) == "" {
			c.logWhatWasSeen(t, e)
		}
		reporter{}.subtests(t, c.judge(e))
	})
}

func (c check) logWhatWasSeen(t *testing.T, e *record.Evidence) {
	t.Helper()
	if c.hasPolicy {
		t.Logf("policy:\n%v", policyOf(e.Series))
	}
	if !c.observing {
		return
	}
	seen, _ := rules.Observed(e, c.failuresToObserve)
	if source := sourceOf(seen, c.intent); source != "" {
		t.Logf("to hold the %s to what it does now, pass:\n%s", e.Subject, source)
	}
}

// reporter holds, for each doubt that has been told in full, the rule that told it.
type reporter map[string]string

func (r reporter) subtests(t *testing.T, verdicts []Verdict) {
	t.Helper()
	for _, v := range verdicts {
		t.Run(v.Rule[strings.LastIndex(v.Rule, "/")+1:], func(t *testing.T) {
			t.Helper()
			r.subtest(t, v)
		})
	}
}

func (r reporter) subtest(t *testing.T, v Verdict) {
	t.Helper()
	// Parts that are all in the same doubt are told as one.
	asOne := v.Undecided && !slices.ContainsFunc(v.Parts, func(part Verdict) bool { return part.Detail != v.Detail })
	if len(v.Parts) > 0 && !asOne {
		if r.subtests(t, v.Parts); v.gravity == rules.NotApplicable {
			t.Skip(v.Detail)
		}
		return
	}
	switch {
	case v.needsDetector && v.Outcome != Fail:
		t.Skip("not checked: " + v.Detail)
	case v.Undecided:
		t.Errorf("undecided: %s\nto leave it unchecked, pass race.Except(%q)\nrerun: %s",
			r.doubt(v), v.Rule, rerunCommand(t, v))
	case v.Outcome == Fail:
		t.Errorf("%s\nrerun: %s", v.Detail, rerunCommand(t, v))
	case v.Outcome == Inconclusive:
		t.Skip(v.Detail)
	case v.Detail != "":
		t.Log(v.Detail)
	}
}

// doubt returns why the rule is undecided, with a stack only the first time.
func (r reporter) doubt(v Verdict) string {
	if why, _, hasStack := strings.Cut(v.Detail, "\n"); hasStack && r[v.Detail] != "" {
		return fmt.Sprintf("%s (%s has the stack)", why, r[v.Detail])
	}
	r[v.Detail] = v.Rule
	return v.Detail
}

func rerunCommand(t *testing.T, v Verdict) string {
	words := []string{"go", "test", "-count=1"}
	if drive.RaceDetector || v.needsDetector {
		words = append(words, "-race")
	}
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != "" {
		pkg = strings.TrimSuffix(info.Path, ".test")
	}
	return shell.Join(append(words, "-run", shell.Exactly(t.Name()), pkg)...)
}
