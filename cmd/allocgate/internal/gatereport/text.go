package gatereport

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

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
	b.WriteString(r.Headline() + "\n")
	paragraph(r.problemLines())
	if table, more := r.table(); table != nil {
		b.WriteString("\n" + aligned(table))
		if more > 0 {
			b.WriteString(leftOut(more) + "\n")
		}
	}
	findings, more := r.findings()
	for _, f := range findings {
		paragraph(f.text())
	}
	if more > 0 {
		paragraph([]string{leftOut(more)})
	}
	paragraph(titled("If this is meant, add to "+gate.AcceptFile+" at the top of the repository:", r.offers()))

	var notRun []string
	for _, f := range r.notRun() {
		notRun = append(notRun, fmt.Sprintf("%s:%s in %s: %s", f.File, lineRanges(f.NotRun), f.Name, howMuchRan(f)))
	}
	paragraph(titled("No benchmark's operations ran these changed lines, so they were not checked:", notRun))
	for _, s := range r.sections() {
		paragraph(titled(s.title, s.items))
	}
	paragraph(slices.DeleteFunc(append([]string{r.sides()}, r.summary()...), func(line string) bool { return line == "" }))
	b.WriteString("\nReproduce: " + Inert(r.Command) + "\n")
	return b.String()
}

func (f *finding) text() []string {
	var lines []string
	for _, s := range f.sites {
		line := where(s.Position) + ": " + s.amount()
		if len(f.rows) > 1 {
			line += " in " + nameOf(s.rows[0])
		}
		if s.Via != "" {
			line += ", through " + s.Via
		}
		lines = append(lines, line)
		if s.Source != "" {
			lines = append(lines, "    "+s.Source)
		}
		if s.Caller.File != "" && len(s.rows) == 1 {
			lines = append(lines, "    called from "+where(s.Caller))
		}
		for _, c := range s.Causes {
			lines = append(lines, fmt.Sprintf("    changed: %s:%d (%s)", c.File, c.Line, c.Why), "        "+c.Source)
		}
	}
	if f.moreSites > 0 {
		lines = append(lines, leftOut(f.moreSites))
	}
	verb := " " + verbFor(f.sites...)
	if len(f.rows) == 1 {
		verb += "s"
	}
	if !f.sites[0].isTotal() {
		verb += " more"
	}
	return titled(someNames(f.rows, nameOf)+verb+" at:", lines)
}

func where(p allocsite.Position) string {
	return fmt.Sprintf("%s:%d in %s", p.File, p.Line, shortFunction(p.Function))
}

// titled puts a title over indented lines, if there are any.
func titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	all := []string{title}
	for _, line := range lines {
		all = append(all, "  "+line)
	}
	return all
}

func aligned(table [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, line := range table {
		for _, cell := range line {
			_, _ = fmt.Fprint(w, printable(cell), "\t") // A strings.Builder cannot fail.
		}
		_, _ = fmt.Fprintln(w)
	}
	_ = w.Flush()
	lines := slices.Collect(strings.Lines(b.String()))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \n") + "\n"
	}
	return strings.Join(lines, "")
}

func leftOut(n int) string { return fmt.Sprintf("… and %d more; -format json has them all.", n) }
