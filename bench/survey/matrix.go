package survey

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/race"
)

// Matrix is the verdicts of the executor, then of each library.
type Matrix []Subject

// Subject is one column of the matrix.
type Subject struct {
	Name, Module string
	Default      []race.Verdict
	Policy       []race.Verdict // the rules that race.Strict adds
	// Leakcheck says that no benchmark story started or left a goroutine.
	Leakcheck bool
}

// FileName names the matrix among the saved evidence.
func (Matrix) FileName() string { return "survey.json" }

// Ties returns the verdict on attempts after cancellation.
func (s Subject) Ties() race.Verdict { return s.Default[0] }

// Markdown returns the matrix as a table. A strict rule is a choice of policy, so
// a library that does not follow it differs, and does not fail.
func (m Matrix) Markdown() string {
	var b strings.Builder
	row := func(label string, cell func(Subject) string) {
		b.WriteString("| " + label + " |")
		for _, s := range m {
			b.WriteString(" " + cell(s) + " |")
		}
		b.WriteString("\n")
	}
	row("Rule", func(s Subject) string { return s.Name })
	row("---", func(Subject) string { return ":-:" })
	for i, v := range m[0].Default {
		row("`"+v.Rule+"`", func(s Subject) string {
			if v := s.Default[i]; v.Outcome == race.Fail {
				return fmt.Sprintf("**fail** %d/%d", v.Broken, v.Trials)
			}
			return string(s.Default[i].Outcome)
		})
	}
	row("leakcheck", func(s Subject) string { return map[bool]string{true: "pass", false: "**fail**"}[s.Leakcheck] })
	row("**Policy**", func(Subject) string { return "" })
	words := map[race.Outcome]string{race.Pass: "yes", race.Fail: "differs", race.Inconclusive: "inconclusive"}
	for i, v := range m[0].Policy {
		row("`"+v.Rule+"`", func(s Subject) string { return words[s.Policy[i].Outcome] })
	}
	return b.String()
}
