// Package gatereport puts the gate's verdict into words: text, Markdown, JSON, or
// annotations for GitHub.
package gatereport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/exercised"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// Report is a verdict with what a reader needs around it.
type Report struct {
	*gate.Verdict
	Command string // reproduces it
	Notes   []string
	// SourceURL is what a file's path is appended to, to link to it. It may be empty.
	SourceURL string

	// The rest is known only to run.
	Base, BaseRef string // the commit, and what it was called
	OldGo, NewGo  string
	Changed       []*exercised.Part
}

func (r Report) count(is func(*gate.Row) bool) (n int) {
	for _, row := range r.Rows {
		if is(row) {
			n++
		}
	}
	return n
}

func has(status gate.Status) func(*gate.Row) bool {
	return func(row *gate.Row) bool { return row.Status == status }
}

// Headline returns the verdict in one line.
func (r Report) Headline() string {
	gated := r.count((*gate.Row).Gated)
	var line string
	switch r.Outcome() {
	case gate.Unusable:
		return "UNUSABLE: the evidence shows neither a pass nor a regression"
	case gate.Regression:
		line = fmt.Sprintf("FAIL: %s regression in %d of %d gated benchmark(s)", r.whatRose(), r.count(has(gate.Regressed)), gated)
	default:
		line = fmt.Sprintf("PASS: no %s regression in %d gated benchmark(s)", r.whatWasGated(), gated)
		if accepted := r.count(has(gate.Accepted)); accepted > 0 {
			line += fmt.Sprintf(", but for %d accepted", accepted)
		}
		if others := len(r.Rows) - gated + len(r.Gaps); others > 0 {
			line += fmt.Sprintf("; %d not gated", others)
		}
	}
	if slower := r.count(func(row *gate.Row) bool { return row.Slower != nil }); slower > 0 {
		line += fmt.Sprintf("; %d slower", slower)
	}
	return line + r.howMuchOfTheChangeRan()
}

func (r Report) howMuchOfTheChangeRan() string {
	var functions, ran int
	for _, p := range r.Changed {
		if !p.Declaration {
			functions++
		}
		if !p.Declaration && p.Ran {
			ran++
		}
	}
	switch {
	case functions > 0:
		return fmt.Sprintf("; benchmarks ran %d of %d changed function(s)", ran, functions)
	case r.NewGo != "": // Only run knows of the change.
		return "; no function changed"
	}
	return ""
}

// sides names what run compared, or is empty.
func (r Report) sides() string {
	if r.OldGo == "" && r.NewGo == "" {
		return ""
	}
	with := func(goVersion string) string { return strings.TrimSuffix(" with "+goVersion, " with ") }
	base := fmt.Sprintf("%.12s", r.Base)
	if !strings.HasPrefix(r.Base, r.BaseRef) {
		base = r.BaseRef + " (" + base + ")"
	}
	return fmt.Sprintf("Base %s%s, against the working tree%s.", base, with(r.OldGo), with(r.NewGo))
}

func mostPressingFirst(rows []*gate.Row) []*gate.Row {
	slices.SortStableFunc(rows, func(a, b *gate.Row) int { return a.Status.Rank() - b.Status.Rank() })
	return rows
}

func (r Report) byUrgency() []*gate.Row { return mostPressingFirst(slices.Clone(r.Rows)) }

func (r Report) needingAttention() []*gate.Row {
	return mostPressingFirst(slices.DeleteFunc(slices.Clone(r.Rows), has(gate.Unchanged)))
}

func nameOf(row *gate.Row) string {
	b := row.Benchmark()
	name := strings.TrimPrefix(gate.ShortPackage(b.Package)+"."+b.Name, ".")
	if row.Platform != "" {
		name += " (" + row.Platform + ")"
	}
	return printable(name)
}

// someNames names the first rows, and counts the rest.
func someNames(rows []*gate.Row, name func(*gate.Row) string) string {
	switch len(rows) {
	case 1:
		return name(rows[0])
	case 2:
		return name(rows[0]) + " and " + name(rows[1])
	}
	return fmt.Sprintf("%s and %d more", name(rows[0]), len(rows)-1)
}

func (r Report) problemLines() []string {
	var lines []string
	for _, p := range r.Problems {
		lines = append(lines, strings.Split(strings.TrimSpace(p.Error()), "\n")...)
	}
	return lines
}

// notRun returns the changed functions with a changed line that no benchmark ran.
func (r Report) notRun() []*exercised.Part {
	return slices.DeleteFunc(slices.Clone(r.Changed), func(f *exercised.Part) bool { return len(f.NotRun) == 0 })
}

// lineRanges writes 3, 4, 5, 9 as "3-5, 9".
func lineRanges(lines []int) string {
	var ranges []string
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[0]+n {
			n++
		}
		if ranges = append(ranges, fmt.Sprint(lines[0])); n > 1 {
			ranges[len(ranges)-1] += fmt.Sprint("-", lines[n-1])
		}
		lines = lines[n:]
	}
	return strings.Join(ranges, ", ")
}

func howMuchRan(f *exercised.Part) string {
	switch {
	case f.Declaration:
		return "no function of its package that names it was run"
	case f.Ran:
		return "run, but not these lines"
	}
	return "not run"
}

// offers returns the lines that would accept what failed.
func (r Report) offers() (lines []string) {
	for _, row := range r.Rows {
		if row.Offer != "" {
			lines = append(lines, row.Offer)
		}
	}
	return slices.Compact(lines)
}
