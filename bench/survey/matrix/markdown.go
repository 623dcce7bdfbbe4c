package matrix

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/race"
)

// Table returns the matrix in Markdown, with the strict rules last.
func (m Matrix) Table() string {
	var b strings.Builder
	row := func(label string, cell func(Subject) string) {
		b.WriteString("| " + label + " |")
		for _, s := range m.Subjects {
			b.WriteString(" " + cell(s) + " |")
		}
		b.WriteString("\n")
	}
	row("Rule", func(s Subject) string { return s.Name })
	row("---", func(Subject) string { return ":-:" })
	for _, strict := range []bool{false, true} {
		for _, r := range m.Rules {
			if r.Strict == strict {
				row(r.label(), func(s Subject) string { return r.word(s.Outcome(r.Name)) })
			}
		}
	}
	return b.String()
}

func (r Rule) label() string {
	if r.Strict {
		return "`" + r.Name + "` (strict)"
	}
	return "`" + r.Name + "`"
}

func (r Rule) word(outcome race.Outcome) string {
	switch {
	case outcome == race.Fail && r.Strict:
		return "differs"
	case outcome == race.Fail:
		return "**fail**"
	case outcome == race.Inconclusive:
		return "undecided"
	}
	return string(outcome)
}

// Page returns the table, then each subject's set-up, faults and undecided rules.
func (m Matrix) Page(title string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s", title, m.Table())
	for _, s := range m.Subjects {
		fmt.Fprintf(&b, "\n### %s\n\n", s.Name)
		if s.Module != "" {
			fmt.Fprintf(&b, "`%s %s`. ", s.Module, s.Version)
		}
		fmt.Fprintf(&b, "%s\n", s.SetUp)
		for _, f := range s.Faults {
			fmt.Fprintf(&b, "\n- `%s` fails, in %s: %s\n", f.Rule, f.Where, f.What)
		}
		for _, r := range m.Rules {
			if s.Outcome(r.Name) == race.Inconclusive {
				fmt.Fprintf(&b, "\n- `%s` is undecided: %s\n", r.Name, s.Cells[r.Name].Seen)
			}
		}
	}
	return b.String()
}
