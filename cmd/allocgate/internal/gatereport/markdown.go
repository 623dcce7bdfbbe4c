package gatereport

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// A GitHub comment holds 65,536 characters. The parts' budgets, in bytes, add up
// to less.
const (
	problemsBudget = 5_000
	tableBudget    = 12_000
	linksBudget    = 5_000
	acceptBudget   = 3_000
	gapsBudget     = 3_000
	sitesBudget    = 8_000
	summaryBudget  = 3_000
	commandBudget  = 3_000
	foldsBudget    = 20_000
)

// Fold is preformatted text that a reader can open.
type Fold struct {
	Title string
	Text  string
}

// Markdown returns the report for a review comment or a job summary.
func (r Report) Markdown(folds []Fold) string {
	var b strings.Builder
	b.WriteString("## " + r.headline() + "\n")
	b.WriteString(block(r.problemLines(), problemsBudget))

	rows := r.needingAttention()
	var table strings.Builder
	var sites []string
	for i, row := range rows {
		if i == 0 {
			table.WriteString("\n| " + strings.Join(heading[:], " | ") + " |\n|---|---|---|--:|--:|--:|\n")
		}
		var lines string
		for _, c := range cellsOf(row) {
			c[1], c[2] = codeInCell(c[1]), codeInCell(c[2])
			lines += "| " + strings.Join(c[:], " | ") + " |\n"
		}
		if table.Len()+len(lines) > tableBudget {
			table.WriteString("\n" + leftOut(len(rows)-i) + "\n")
			break
		}
		table.WriteString(lines)
		sites = append(sites, siteLines(row)...)
	}
	b.WriteString(table.String() + block(sites, sitesBudget) + r.links(rows))
	b.WriteString(block(r.acceptanceLines(), acceptBudget) + block(r.gapLines(), gapsBudget))
	b.WriteString(block(r.summary(), summaryBudget))
	if len(r.Command) <= commandBudget {
		b.WriteString("\nReproduce:\n" + fenced(Inert(r.Command)+"\n"))
	}
	for _, f := range folds {
		text := block(strings.Split(strings.TrimRight(f.Text, "\n"), "\n"), foldsBudget/len(folds))
		fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n%s\n</details>\n", f.Title, text)
	}
	return b.String()
}

// links lists each line that the report names, as a link to its source.
func (r Report) links(rows []*gate.Row) string {
	if r.SourceURL == "" {
		return ""
	}
	var list strings.Builder
	add := func(file string, line int) {
		if !filepath.IsLocal(file) || strings.Contains(file, "@") { // in a dependency
			return
		}
		path := strings.ReplaceAll(url.PathEscape(file), "%2F", "/")
		item := fmt.Sprintf("- [%s](%s/%s#L%d)\n", code(fmt.Sprint(file, ":", line)), r.SourceURL, path, line)
		if list.Len()+len(item) <= linksBudget && !strings.Contains(list.String(), item) {
			list.WriteString(item)
		}
	}
	for _, row := range rows {
		for _, s := range shownSites(row) {
			add(s.File, s.Line)
			for _, c := range s.Causes {
				add(c.File, c.Line)
			}
			add(s.Caller.File, s.Caller.Line)
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "\n" + list.String()
}

// block sets lines as preformatted text, as many as fit the budget.
func block(lines []string, budget int) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	for i, line := range lines {
		line = printable(line)
		if text.Len()+len(line) > budget {
			fmt.Fprintf(&text, "… and %d more lines, left out to fit a comment.\n", len(lines)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	return fenced(text.String())
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func fenced(text string) string {
	fence := fenceFor(text, 3)
	return "\n" + fence + "text\n" + text + fence + "\n"
}

func codeInCell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

func code(text string) string {
	if text == "" {
		return ""
	}
	text = printable(text)
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
