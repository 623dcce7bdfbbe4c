package gatereport

import (
	"fmt"
	"regexp"
	"strings"
)

// A GitHub comment holds 65,536 characters. The parts' budgets, in bytes, add up
// to less.
const (
	problemsBudget = 5_000
	tableBudget    = 14_000
	sitesBudget    = 8_000
	summaryBudget  = 3_000
	commandBudget  = 3_000
	foldsBudget    = 28_000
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
	b.WriteString(table.String() + block(sites, sitesBudget) + block(r.summary(), summaryBudget))
	if len(r.Command) <= commandBudget {
		b.WriteString("\nReproduce:\n" + fenced(r.Command+"\n"))
	}
	for _, f := range folds {
		text := block(strings.Split(strings.TrimRight(f.Text, "\n"), "\n"), foldsBudget/len(folds))
		fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n%s\n</details>\n", f.Title, text)
	}
	return b.String()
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

func codeInCell(text string) string {
	if text == "" {
		return ""
	}
	text = strings.ReplaceAll(printable(text), "|", `\|`)
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
