package gatereport

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// mostRows keeps a terminal readable. JSON has every row.
const mostRows = 1000

// Text returns the report for a terminal.
func (r Report) Text() string {
	var b strings.Builder
	paragraph := func(lines []string) {
		if len(lines) > 0 {
			b.WriteString("\n")
		}
		for _, line := range lines[:min(len(lines), mostRows)] {
			b.WriteString(printable(line) + "\n")
		}
		if len(lines) > mostRows {
			b.WriteString(leftOut(len(lines)-mostRows) + "\n")
		}
	}
	b.WriteString(r.headline() + "\n")
	paragraph(r.problemLines())

	rows := r.needingAttention()
	shown := rows[:min(len(rows), mostRows)]
	if len(rows) > 0 {
		b.WriteString("\n")
		table := []cells{heading}
		for _, row := range shown {
			table = append(table, cellsOf(row)...)
		}
		b.WriteString(aligned(table))
	}
	if len(rows) > len(shown) {
		b.WriteString(leftOut(len(rows)-len(shown)) + "\n")
	}
	for _, row := range shown {
		paragraph(siteLines(row))
	}
	paragraph(r.acceptanceLines())
	paragraph(r.gapLines())
	paragraph(r.summary())
	b.WriteString("\nReproduce: " + Inert(r.Command) + "\n")
	return b.String()
}

func aligned(table []cells) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, line := range table {
		line[2] = printable(line[2])
		_, _ = fmt.Fprintln(w, strings.Join(line[:], "\t")) // A strings.Builder cannot fail.
	}
	_ = w.Flush()
	lines := slices.Collect(strings.Lines(b.String()))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \n") + "\n"
	}
	return strings.Join(lines, "")
}

func leftOut(n int) string { return fmt.Sprintf("… and %d more; -format json has them all.", n) }
