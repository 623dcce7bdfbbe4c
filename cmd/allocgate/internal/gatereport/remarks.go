package gatereport

// These are the parts of a report that are the same sentences in every format.

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// section is a title over a list. One with no items is not shown.
type section struct {
	title string
	items []string
}

func (r Report) sections() []section {
	edited := section{title: "Edited benchmarks:"}
	accepted := section{title: "Accepted in " + gate.AcceptFile + ":"}
	exceeded := section{title: "Past what " + gate.AcceptFile + " allows:"}
	unused := section{title: "These lines of " + gate.AcceptFile + " accept nothing:"}
	gaps := section{title: "Not gated:"}
	edited.items = r.edits()
	for _, row := range r.Rows {
		if row.Reason != "" {
			item := nameOf(row) + ": " + row.Reason
			if row.AnyRise && row.Status == gate.Accepted {
				item += " (the line has no ceiling)"
			}
			accepted.items = append(accepted.items, item)
		}
		if row.Exceeds > 0 {
			exceeded.items = append(exceeded.items, fmt.Sprintf("%s: line %d", nameOf(row), row.Exceeds))
		}
	}
	for _, line := range r.Unused {
		item := fmt.Sprintf("line %d: %s", line.Line, line.Name)
		if line.Reworded {
			item += ", which only rewords a line of the base's"
		} else if _, has := line.Ceilings[gate.InstructionsUnit]; has && !r.countedInstructions() {
			item += ", which is for a run with -instructions"
		}
		unused.items = append(unused.items, item)
	}
	for _, gap := range r.Gaps {
		gaps.items = append(gaps.items, gap.What+": "+gap.Why)
	}
	return slices.DeleteFunc([]section{exceeded, r.slower(), edited, accepted, unused, gaps}, func(s section) bool { return s.items == nil })
}

var versionsRun = map[gate.Version]string{
	gate.WorkingTreeVersion: "both sides ran the new version",
	gate.BaseVersion:        "the new version does not work on the base, so both sides ran the base's own",
	gate.OwnVersions:        "neither version works on the other side, so each side ran its own, and the edit is in the result",
}

// edits tells together of the benchmarks to which the same happened.
func (r Report) edits() []string {
	return r.grouped(func(row *gate.Row) string {
		e := row.Edit
		if e == nil {
			return ""
		}
		var said []string
		if row.Old != nil && row.Old.Name != row.New.Name {
			said = append(said, "renamed from "+row.Old.Name)
		}
		switch {
		case e.Old == nil:
		case math.Abs(e.New.Allocs-e.Old.Allocs) <= 0.01*max(e.Old.Allocs, 1) && math.Abs(e.New.Bytes-e.Old.Bytes) <= 0.01*e.Old.Bytes+1:
			said = append(said, "the edit itself changes no count")
		default:
			said = append(said, fmt.Sprintf("the edit itself makes it %s allocs/op, %s B/op",
				fromTo(rounded(e.Old.Allocs), rounded(e.New.Allocs)), fromTo(math.Round(e.Old.Bytes), math.Round(e.New.Bytes))))
		}
		return strings.Join(append(said, versionsRun[e.Ran]), "; ")
	})
}

// grouped says each remark once, after the names of the rows that it is made of.
func (r Report) grouped(remark func(*gate.Row) string) (lines []string) {
	var remarks []string
	rows := map[string][]*gate.Row{}
	for _, row := range r.Rows {
		if text := remark(row); text != "" {
			if rows[text] == nil {
				remarks = append(remarks, text)
			}
			rows[text] = append(rows[text], row)
		}
	}
	for _, text := range remarks {
		lines = append(lines, someNames(rows[text], nameOf)+": "+text+".")
	}
	return lines
}

// summary says how finely allocations were resolved, and what else limits the verdict.
func (r Report) summary() (lines []string) {
	if fine := r.count(func(row *gate.Row) bool { return row.Resolution == gate.Promised && row.Status != gate.Regressed }); fine > 0 {
		lines = append(lines, fmt.Sprintf("Resolution for %d benchmark(s): %s.", fine, inWords(gate.Promised)))
	}
	if same := r.count(func(row *gate.Row) bool { return row.SameInputs }); same > 0 {
		lines = append(lines, fmt.Sprintf(
			"%d benchmark(s) needed no counting: nothing that they are built from or read has changed.", same))
	}
	return slices.Concat(lines, r.grouped(coarseResolution), r.instructionResolutions(), r.Notes, r.grouped(whyNoLines), r.grouped(onBackground), r.grouped(onIterations))
}

func coarseResolution(row *gate.Row) string {
	if row.Resolution > gate.Promised && row.Status != gate.Regressed {
		return "slow or noisy, so the resolution is " + inWords(row.Resolution)
	}
	return ""
}

func whyNoLines(row *gate.Row) string {
	switch {
	case row.Status != gate.Regressed || row.Resolution == 0 || len(row.Sites) > 0:
		return ""
	case row.LinesOverBudget:
		return "lines were not looked for, to keep within -profile-time"
	}
	return "no line was found. The rise is in a unit of its own, or starts too late to record"
}

func onBackground(row *gate.Row) string {
	if row.Background {
		return "goroutines that allocate while the benchmark stands still were left out"
	}
	return ""
}

func onIterations(row *gate.Row) string {
	const advice = "the iterations differ, %d and then %d, so the rise may be %s. A log cannot tell; allocgate run can"
	switch {
	case row.MaybeSetUp:
		return fmt.Sprintf(advice, row.Old.MostIterations, row.New.FewestIterations, "set-up spread over fewer of them")
	case row.MayFollowIterations:
		return fmt.Sprintf(advice, row.Old.FewestIterations, row.New.MostIterations, "work that grows with their number")
	}
	return ""
}

// inWords rounds up, so that it never claims more than the number does.
func inWords(resolution float64) string {
	if resolution > 0.5 {
		return number(math.Ceil(resolution)) + " allocation(s) per operation"
	}
	operations := int(1/resolution + 1e-6)
	digit := int(math.Pow10(len(strconv.Itoa(operations)) - 1)) // One digit lets benchmarks share a line.
	return fmt.Sprintf("1 allocation in %d operations", operations/digit*digit)
}
