// Package gatereport puts the gate's verdict into words: text, Markdown or JSON.
package gatereport

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// Report is a verdict with what a reader needs around it.
type Report struct {
	*gate.Verdict
	Command string // reproduces it
	Notes   []string
}

// promisedResolution is one allocation in 1,000 operations. A benchmark that was
// profiled less finely is listed.
const promisedResolution = 0.001

func (r Report) headline() string {
	gated, regressed := 0, 0
	for _, row := range r.Rows {
		if row.Gated() {
			gated++
		}
		if row.Status == gate.Regressed {
			regressed++
		}
	}
	switch r.Outcome() {
	case gate.Unusable:
		return "UNUSABLE: the evidence shows neither a pass nor a regression"
	case gate.Regression:
		return fmt.Sprintf("FAIL: allocation regression in %d of %d gated benchmark(s)", regressed, gated)
	default:
		pass := fmt.Sprintf("PASS: no allocation regression in %d gated benchmark(s)", gated)
		if others := len(r.Rows) - gated; others > 0 {
			pass += fmt.Sprintf("; %d not gated", others)
		}
		return pass
	}
}

// byUrgency returns the rows, the most pressing first.
func (r Report) byUrgency() []*gate.Row {
	rows, order := slices.Clone(r.Rows), gate.Statuses()
	slices.SortStableFunc(rows, func(a, b *gate.Row) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	return rows
}

func (r Report) needingAttention() []*gate.Row {
	return slices.DeleteFunc(r.byUrgency(), func(row *gate.Row) bool { return row.Status == gate.Unchanged })
}

// cells is one line of the table: status, benchmark, unit, old, new, difference.
type cells [6]string

var heading = cells{"Status", "Benchmark", "Unit", "Old", "New", "Difference"}

func cellsOf(row *gate.Row) []cells {
	var table []cells
	for _, m := range row.Measures {
		if m.Status != gate.Unchanged && m.Status != gate.NotGated {
			table = append(table, cells{string(m.Status), "", m.Unit, number(m.Old), number(m.New), difference(m)})
		}
	}
	if len(table) == 0 || row.Status == gate.Missing || row.Status == gate.Removed {
		table = slices.Insert(table, 0, cells{0: string(row.Status)})
		if row.Old == nil && row.New.Samples(benchlog.AllocsUnit) != nil {
			table[0][2], table[0][4] = benchlog.AllocsUnit, number(slices.Max(row.New.Samples(benchlog.AllocsUnit)))
		}
	}
	if m, ok := timeOf(row); ok {
		table = append(table, cells{"", "", m.Unit, number(m.Old), number(m.New), difference(m)})
	}
	table[0][1] = nameOf(row)
	return table
}

func nameOf(row *gate.Row) string {
	b := row.Benchmark()
	return printable(strings.TrimPrefix(b.Package[strings.LastIndex(b.Package, "/")+1:]+"."+b.Name, "."))
}

func timeOf(row *gate.Row) (gate.Measure, bool) {
	for _, m := range row.Measures {
		if m.Unit == benchlog.TimeUnit && m.Old > 0 && m.New > 0 {
			return m, true
		}
	}
	return gate.Measure{}, false
}

func number(x float64) string {
	if math.Abs(x) >= 1e15 {
		return strconv.FormatFloat(x, 'g', 4, 64)
	}
	return strconv.FormatFloat(math.Round(x*1e5)/1e5, 'f', -1, 64)
}

func signed(x float64) string {
	if x > 0 {
		return "+" + number(x)
	}
	return number(x)
}

func difference(m gate.Measure) string {
	if m.Old == 0 || m.New == m.Old {
		return signed(m.New - m.Old)
	}
	return fmt.Sprintf("%s (%+.1f%%)", signed(m.New-m.Old), 100*(m.New/m.Old-1))
}

const mostSites = 10

// siteLines tells where a row allocates.
func siteLines(row *gate.Row) []string {
	if len(row.Sites) == 0 {
		return nil
	}
	lines := []string{nameOf(row) + " allocates at:"}
	format := number
	if row.Resolution > 0 {
		format = signed
		lines[0] = nameOf(row) + " allocates more at:"
	}
	where := func(p allocsite.Position) string {
		return fmt.Sprintf("%s:%d in %s", p.File, p.Line, p.Function[strings.LastIndex(p.Function, "/")+1:])
	}
	for _, s := range row.Sites[:min(len(row.Sites), mostSites)] {
		amount := fmt.Sprintf("%s allocs/op, %s B/op", format(s.PerOp.Allocs), format(s.PerOp.Bytes))
		if s.AtLeast {
			amount = "at least " + amount
		}
		if s.Via != "" {
			amount += ", through " + s.Via
		}
		lines = append(lines, "  "+where(s.Position)+": "+amount)
		if s.Source != "" {
			lines = append(lines, "      "+s.Source)
		}
		if s.Caller.File != "" {
			lines = append(lines, "      called from "+where(s.Caller))
		}
	}
	if more := len(row.Sites) - mostSites; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more lines; -format json has them all", more))
	}
	return lines
}

// summary says how time moved, and how finely allocations were resolved.
func (r Report) summary() []string {
	var lines, coarse []string
	logSum, timed, fine, resolution := 0.0, 0.0, 0, 0.0
	for _, row := range r.Rows {
		if m, ok := timeOf(row); ok {
			logSum, timed = logSum+math.Log(m.New)-math.Log(m.Old), timed+1
		}
		if row.Resolution > promisedResolution {
			coarse = append(coarse, fmt.Sprintf("Resolution for %s, which is slow or noisy: %s.", nameOf(row), inWords(row.Resolution)))
		} else if row.Resolution > 0 {
			fine, resolution = fine+1, max(resolution, row.Resolution)
		}
	}
	if timed > 0 {
		lines = append(lines, fmt.Sprintf("Time, which never gates: %+.1f%% (geometric mean).", 100*math.Expm1(logSum/timed)))
	}
	if resolution > 0 {
		lines = append(lines, fmt.Sprintf("Resolution for %d benchmark(s): %s or finer.", fine, inWords(resolution)))
	}
	return slices.Concat(lines, r.Notes, coarse)
}

func inWords(resolution float64) string {
	if resolution > 0.5 {
		return number(math.Ceil(resolution)) + " allocation(s) per operation"
	}
	return fmt.Sprintf("1 allocation in %d operations", int(1/resolution+1e-6))
}

const longestText = 500

// printable keeps a user's text on one line of bounded length, and keeps it from
// steering a terminal.
func printable(text string) string {
	if len(text) > longestText {
		text = text[:longestText/2] + "…" + text[len(text)-longestText/2:]
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsGraphic(r):
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func (r Report) problemLines() []string {
	var lines []string
	for _, p := range r.Problems {
		lines = append(lines, strings.Split(strings.TrimSpace(p.Error()), "\n")...)
	}
	return lines
}
