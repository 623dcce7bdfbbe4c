// Package gatereport puts the gate's verdict into words: text, Markdown, JSON, or
// annotations for GitHub.
package gatereport

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// Report is a verdict with what a reader needs around it.
type Report struct {
	*gate.Verdict
	Command string // reproduces it
	Base    string // the commit that run compared with
	Notes   []string
	// SourceURL is what a file's path is appended to, to link to it. It may be empty.
	SourceURL string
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

func (r Report) headline() string {
	gated := r.count((*gate.Row).Gated)
	switch r.Outcome() {
	case gate.Unusable:
		return "UNUSABLE: the evidence shows neither a pass nor a regression"
	case gate.Regression:
		return fmt.Sprintf("FAIL: allocation regression in %d of %d gated benchmark(s)", r.count(has(gate.Regressed)),
			gated)
	}
	pass := fmt.Sprintf("PASS: no allocation regression in %d gated benchmark(s)", gated)
	if accepted := r.count(has(gate.Accepted)); accepted > 0 {
		pass += fmt.Sprintf(", but for %d accepted", accepted)
	}
	if others := len(r.Rows) - gated + len(r.Gaps); others > 0 {
		pass += fmt.Sprintf("; %d not gated", others)
	}
	return pass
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

func (r Report) problemLines() []string {
	var lines []string
	for _, p := range r.Problems {
		lines = append(lines, strings.Split(strings.TrimSpace(p.Error()), "\n")...)
	}
	return lines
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

// acceptanceLines tells what was accepted, and how to accept the rest.
func (r Report) acceptanceLines() []string {
	var accepted, toAdd, unused []string
	for _, row := range r.Rows {
		if row.Reason != "" {
			accepted = append(accepted, nameOf(row)+": "+row.Reason)
		}
		if row.Status == gate.Regressed || row.Status == gate.Missing {
			toAdd = append(toAdd, row.AcceptName()+" <the reason>")
		}
	}
	for _, line := range r.Unused {
		unused = append(unused, fmt.Sprintf("line %d: %s", line.Line, line.Name))
	}
	return slices.Concat(
		titled("If this is meant, add to "+gate.AcceptFile+" at the top of the repository:", slices.Compact(toAdd)),
		titled("Accepted in "+gate.AcceptFile+":", accepted),
		titled("These lines of "+gate.AcceptFile+" match no rise and no removal:", unused))
}

func (r Report) gapLines() []string {
	var lines []string
	for _, gap := range r.Gaps {
		lines = append(lines, gap.What+": "+gap.Why)
	}
	return titled("Not gated:", lines)
}

// summary says how time moved, and how finely allocations were resolved.
func (r Report) summary() []string {
	var lines, remarks []string
	logSum, timed, fine := 0.0, 0.0, 0
	for _, row := range r.Rows {
		if m, ok := timeOf(row); ok {
			logSum, timed = logSum+math.Log(m.New)-math.Log(m.Old), timed+1
		}
		if row.Resolution == gate.Promised {
			fine++
		}
		remarks = append(remarks, remarksOn(row)...)
	}
	if timed > 0 {
		lines = append(lines, fmt.Sprintf("Time, which never gates: %+.1f%% (geometric mean).",
			100*math.Expm1(logSum/timed)))
	}
	if fine > 0 {
		lines = append(lines, fmt.Sprintf("Resolution for %d benchmark(s): %s.", fine, inWords(gate.Promised)))
	}
	if same := r.count(func(row *gate.Row) bool { return row.SameInputs }); same > 0 {
		lines = append(lines, fmt.Sprintf(
			"%d benchmark(s) needed no counting: nothing that they are built from or read has changed.", same))
	}
	return slices.Concat(lines, r.Notes, remarks)
}

func remarksOn(row *gate.Row) (remarks []string) {
	if row.Resolution > gate.Promised {
		remarks = append(remarks,
			fmt.Sprintf("Resolution for %s, which is slow or noisy: %s.", nameOf(row), inWords(row.Resolution)))
	}
	if rose := row.Status == gate.Regressed; rose && row.Resolution > 0 && len(row.Sites) == 0 {
		remarks = append(remarks, nameOf(row)+
			": no line was found. The rise is in a unit of its own, or starts too late to record.")
	}
	if row.Background {
		remarks = append(remarks, nameOf(row)+": lines that also allocate while it stands still were not gated.")
	}
	if row.MaybeSetUp {
		remarks = append(remarks, fmt.Sprintf("%s: the iterations differ, %d and then %d, so the rise may be set-up "+
			"spread over fewer of them. A log cannot tell; allocgate run can.",
			nameOf(row), row.Old.MostIterations, row.New.FewestIterations))
	}
	return remarks
}

// inWords rounds up, so that it never claims more than the number does.
func inWords(resolution float64) string {
	if resolution > 0.5 {
		return number(math.Ceil(resolution)) + " allocation(s) per operation"
	}
	return fmt.Sprintf("1 allocation in %d operations", int(1/resolution+1e-6))
}
