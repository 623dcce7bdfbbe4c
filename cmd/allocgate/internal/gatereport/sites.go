package gatereport

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

const mostSites = 10

func shownSites(row *gate.Row) []allocsite.Site { return row.Sites[:min(len(row.Sites), mostSites)] }

// siteLines tells where a row allocates, and why.
func siteLines(row *gate.Row) []string {
	var lines []string
	for _, s := range shownSites(row) {
		lines = append(lines, where(s.Position)+": "+amountOf(row, s))
		if s.Source != "" {
			lines = append(lines, "    "+s.Source)
		}
		if s.Caller.File != "" {
			lines = append(lines, "    called from "+where(s.Caller))
		}
		for _, c := range s.Causes {
			lines = append(lines, fmt.Sprintf("    changed: %s:%d (%s)", c.File, c.Line, c.Why), "        "+c.Source)
		}
	}
	if slices.ContainsFunc(shownSites(row), func(s allocsite.Site) bool { return s.AtLeast && !s.Larger }) {
		lines = append(lines, "Objects under 16 bytes share blocks, and a profile names only the line that opens each.")
	}
	if more := len(row.Sites) - mostSites; more > 0 {
		lines = append(lines, leftOut(more))
	}
	if row.Resolution == 0 {
		return titled(nameOf(row)+" allocates at:", lines)
	}
	return titled(nameOf(row)+" allocates more at:", lines)
}

func where(p allocsite.Position) string {
	pkg, function, _ := strings.Cut(p.Function[strings.LastIndex(p.Function, "/")+1:], ".")
	if path, _, found := strings.Cut(p.Function, "/"+pkg+"."); found {
		pkg = gate.ShortPackage(path + "/" + pkg)
	}
	return fmt.Sprintf("%s:%d in %s.%s", p.File, p.Line, pkg, function)
}

// amountOf gives a rise for a row that was counted, and a total for one from a log.
func amountOf(row *gate.Row, s allocsite.Site) string {
	format := signed
	if row.Resolution == 0 {
		format = number
	}
	amount := fmt.Sprintf("%s allocs/op, %s B/op", format(rounded(s.PerOp.Allocs)), format(rounded(s.PerOp.Bytes)))
	switch {
	case s.Larger:
		amount = "a larger allocation, " + format(rounded(s.PerOp.Bytes)) + " B/op"
	case s.AtLeast:
		amount = "at least " + amount
	}
	if s.Via != "" {
		amount += ", through " + s.Via
	}
	return amount
}

// rounded hides a profile's few stray allocations.
func rounded(perOp float64) float64 {
	if math.Abs(perOp) < 0.5 {
		return perOp
	}
	return math.Round(perOp*100) / 100
}
