package gatereport

// These functions set text in GitHub's Markdown, so that users' text stays text.

import (
	"fmt"
	"regexp"
	"strings"
)

// fit joins as many parts as the budget holds, and counts the rest.
func fit(parts []string, budget, alreadyLeftOut int) string {
	var text strings.Builder
	for i, part := range parts {
		if text.Len()+len(part) > budget {
			alreadyLeftOut += len(parts) - i
			break
		}
		text.WriteString(part)
	}
	if alreadyLeftOut > 0 {
		text.WriteString("\n" + leftOut(alreadyLeftOut) + "\n")
	}
	return text.String()
}

// markdownTable takes a heading and rows, whose cells are Markdown already.
func markdownTable(rows [][]string, budget, leftOut int) string {
	if len(rows) < 2 {
		return ""
	}
	var lines []string
	for _, row := range rows {
		for i := range row {
			row[i] = strings.ReplaceAll(row[i], "|", `\|`) // A table is split before its code spans are read.
		}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |\n")
	}
	lines[0] = "\n" + lines[0] + strings.Repeat("|---", len(rows[0])) + "|\n"
	return fit(lines, budget, leftOut)
}

func list(items []string, budget int) string {
	if len(items) == 0 {
		return ""
	}
	var lines []string
	for _, item := range items[:min(len(items), budget)] {
		lines = append(lines, "- "+prose(item)+"\n")
	}
	return "\n" + fit(lines, budget, len(items)-len(lines))
}

func folded(title, body string) string {
	return fmt.Sprintf("\n<details><summary>%s</summary>\n%s\n</details>\n", title, body)
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&~$!#]|^\\s*[-+=]|^\\d+[.)]|://|\\bwww\\.")
	// GitHub finds mentions and references after escapes are read. An invisible space stops that.
	reference = regexp.MustCompile(`@|\\#|\bGH-`)
)

// prose sets a sentence that may hold users' text.
func prose(text string) string {
	text = markup.ReplaceAllStringFunc(strings.TrimSpace(printable(text)), func(match string) string {
		if match == "://" {
			return `\://`
		}
		return match[:len(match)-1] + `\` + match[len(match)-1:]
	})
	return reference.ReplaceAllString(text, "$0&#8203;")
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
	fence := fenceFor(text.String(), 3)
	return "\n" + fence + "text\n" + text.String() + fence + "\n"
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string { return codeOfAnyLength(printable(text)) }

func codeOfAnyLength(text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
