package output

import (
	"fmt"
	"regexp"
	"strings"
)

// mostBytes leaves room below GitHub's limit of 65,536 characters for a comment.
const mostBytes = 25_000

// Markdown is a summary for a job's page or a pull request's comment.
func (r Report) Markdown() string {
	noun := "finding"
	if r.Base != "" {
		noun = "new finding"
	}
	verdict := Count(len(r.Findings), noun)
	if len(r.Problems) > 0 {
		verdict += ", but not everything was checked"
	}
	text := fmt.Sprintf("### retryvet: %s\n\nChecked %s.", verdict, Count(r.Checked, "package"))
	if r.Old > 0 {
		text += fmt.Sprintf(" Not shown: %s that %s has too.", Count(r.Old, "finding"), plain(r.Base))
	}
	var rows, problems []string
	fixable := 0
	for _, f := range r.Findings {
		rows = append(rows, fmt.Sprintf("| %s:%d | `%s` | %s |", plain(r.Path(f.File)), f.Line, f.Category, plain(advice(f))))
		fixable += len(f.Fixes)
	}
	if fixable > 0 {
		text += fmt.Sprintf(" `retryvet -fix` mends %s.", Count(fixable, "finding"))
	}
	for _, problem := range r.Problems {
		problems = append(problems, "- "+plain(problem))
	}
	if len(r.LeftOut) > 0 {
		problems = append(problems, "- Nested modules, which need `-all-modules`: "+plain(strings.Join(r.LeftOut, ", ")))
	}
	return text + "\n" + section("| Where | Rule | What happens, and the mend |\n|---|---|---|", rows) + section("Not checked:\n", problems)
}

func section(head string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	text := "\n" + head + "\n"
	for i, line := range lines {
		if len(text)+len(line) > mostBytes {
			return text + fmt.Sprintf("\nAnd %d more, which are in the log.\n", len(lines)-i)
		}
		text += line + "\n"
	}
	return text
}

var markup = regexp.MustCompile("[][\\\\`*_<>|&#~!$@]")

// plain keeps text from being read as Markdown or HTML.
func plain(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

// Count puts a number before a noun, as in "no findings" and "1 finding".
func Count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
