package gatereport

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// A GitHub comment holds 65,536 characters. The parts' budgets, in bytes, add up
// to less, with room for what a workflow adds.
const (
	problemsBudget = 4_000
	findingsBudget = 10_000
	tableBudget    = 8_000
	offersBudget   = 4_000
	notRunBudget   = 5_000
	sectionBudget  = 1_500 // for each of five
	summaryBudget  = 2_500
	commandBudget  = 1_500
	foldsBudget    = 12_000
)

// Fold is preformatted text that a reader can open.
type Fold struct {
	Title string
	Text  string
}

// Markdown returns the report for a review comment or a job summary. The verdict, the
// lines and their causes come first, and what only some readers want is folded.
func (r Report) Markdown(folds []Fold) string {
	var b strings.Builder
	verdict, rest, _ := strings.Cut(r.Headline(), "; ")
	b.WriteString("## " + verdict + "\n")
	if intro := strings.TrimSpace(sentence(rest) + " " + prose(r.sides())); intro != "" {
		b.WriteString("\n" + intro + "\n")
	}
	b.WriteString(r.markdownProblems() + r.markdownFindings() + r.markdownBenchmarks())
	if offers := r.offers(); offers != nil {
		b.WriteString("\nIf this is meant, add to " + code(gate.AcceptFile) + " at the top of the repository:\n")
		b.WriteString(block(offers, offersBudget))
	}
	b.WriteString(r.markdownNotRun())
	for _, s := range r.sections() {
		b.WriteString("\n**" + prose(s.title) + "**\n" + list(s.items, sectionBudget))
	}
	for _, f := range folds {
		b.WriteString(folded(f.Title, block(strings.Split(strings.TrimRight(f.Text, "\n"), "\n"), foldsBudget/len(folds))))
	}
	details := list(r.summary(), summaryBudget)
	if len(r.Command) <= commandBudget {
		details += "\nReproduce: " + codeOfAnyLength(Inert(r.Command)) + "\n"
	}
	b.WriteString(folded("Resolution, limits, and how to reproduce this", details))
	return b.String()
}

func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}

// markdownProblems sets a program's output, which follows a problem's first line, as a block.
func (r Report) markdownProblems() string {
	var parts []string
	for _, p := range r.Problems {
		lines := strings.Split(strings.TrimSpace(p.Error()), "\n")
		parts = append(parts, "\n"+prose(lines[0])+"\n"+block(lines[1:], problemsBudget/2))
	}
	return fit(parts, problemsBudget, 0)
}

// markdownFindings keeps to two columns, since source text is wide and a comment is narrow.
func (r Report) markdownFindings() string {
	findings, more := r.findings()
	rows := [][]string{{"Line, and the change behind it", "Rise"}}
	for _, f := range findings {
		more += f.moreSites
		for _, s := range f.sites {
			line := "**" + r.link(s.File, s.Line) + "** " + code(s.Source)
			if s.Via != "" {
				line += "<br>through " + code(s.Via)
			}
			for _, c := range s.Causes {
				line += "<br>↳ " + r.link(c.File, c.Line) + " " + code(c.Source) + " (" + prose(c.Why) + ")"
			}
			if s.toldAbove {
				line += "<br>↳ as above"
			}
			amount := "**" + s.amount() + "**<br>in " + code(nameOf(s.rows[0]))
			if len(s.rows) > 1 {
				amount += fmt.Sprintf(", and %d more benchmark(s)", len(s.rows)-1)
			}
			if rows = append(rows, []string{line, amount}); s.isTotal() {
				rows[0][1] = "Allocates"
			}
		}
	}
	return markdownTable(rows, findingsBudget, more)
}

func (r Report) markdownBenchmarks() string {
	table, more := r.table()
	for i, line := range table {
		switch {
		case i == 0:
			for unit := 2; unit < len(line); unit++ {
				line[unit] = prose(line[unit])
			}
			continue
		case line[0] == string(gate.Regressed) || line[0] == string(gate.Missing):
			line[0] = "**" + line[0] + "**"
		}
		line[1] = code(line[1])
	}
	return markdownTable(table, tableBudget, more)
}

func (r Report) markdownNotRun() string {
	const mostUnfolded = 8
	rows := [][]string{{"Changed lines", "In", "Benchmarks' operations"}}
	for _, f := range r.notRun() {
		label := f.File + ":" + lineRanges(f.NotRun)
		rows = append(rows, []string{r.linkAs(label, f.File, f.NotRun[0]), code(f.Name), howMuchRan(f)})
	}
	title := fmt.Sprintf("Not checked: no benchmark ran the changed lines in %d place(s)", len(rows)-1)
	table := markdownTable(rows, notRunBudget, 0)
	switch {
	case table == "":
		return ""
	case len(rows) > 1+mostUnfolded:
		return folded(title, table)
	}
	return "\n**" + title + "**\n" + table
}

func (r Report) link(file string, line int) string {
	return r.linkAs(fmt.Sprint(file, ":", line), file, line)
}

func (r Report) linkAs(label, file string, line int) string {
	if inDependency := !filepath.IsLocal(file) || strings.Contains(file, "@"); inDependency || r.SourceURL == "" {
		return code(label)
	}
	path := strings.ReplaceAll(url.PathEscape(file), "%2F", "/")
	return fmt.Sprintf("[%s](%s/%s#L%d)", code(label), r.SourceURL, path, line)
}
