package gatereport

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

const (
	// mostRows keeps a terminal readable. JSON has every row.
	mostRows = 1000
	// Where run names the lines, they tell the story, and a few benchmarks show its size.
	mostCountedRows = 12
	mostUnits       = 6
)

// table returns a heading, and a line for each benchmark that needs attention: its
// status, its name, and a cell for each unit that moved in any of them.
func (r Report) table() (lines [][]string, leftOut int) {
	var rows []*gate.Row
	var units []string
	shown := map[gate.Status]int{}
	for _, row := range r.needingAttention() {
		if shown[row.Status]++; len(rows) == mostRows || r.Base != "" && shown[row.Status] > mostCountedRows {
			leftOut++
			continue
		}
		rows = append(rows, row)
		for _, m := range measuresOf(row) {
			if m.Status != gate.Unchanged && !slices.Contains(units, m.Unit) && len(units) < mostUnits {
				units = append(units, m.Unit)
			}
		}
	}
	if rows == nil {
		return nil, 0
	}
	slices.SortFunc(units, gate.ByUnit)
	lines = [][]string{append([]string{"Status", "Benchmark"}, units...)}
	for _, row := range rows {
		line := append([]string{string(row.Status), nameOf(row)}, make([]string, len(units))...)
		for _, m := range measuresOf(row) {
			if i := slices.Index(units, m.Unit); i >= 0 {
				line[2+i] = cell(row, m)
			}
		}
		lines = append(lines, line)
	}
	return lines, leftOut
}

// measuresOf adds, for a new benchmark of a log, what it allocates.
func measuresOf(row *gate.Row) []gate.Measure {
	if row.Old == nil && row.New.Samples(benchlog.AllocsUnit) != nil {
		return []gate.Measure{{Unit: benchlog.AllocsUnit, New: slices.Max(row.New.Samples(benchlog.AllocsUnit))}}
	}
	return row.Deciding()
}

func cell(row *gate.Row, m gate.Measure) string {
	if m.Unit == benchlog.BytesUnit && min(m.Old, m.New) >= 100 {
		m.Old, m.New = math.Round(m.Old), math.Round(m.New)
	}
	if row.Old == nil || m.Old == m.New {
		return number(m.New)
	}
	// A percentage says nothing next to zero, or far from it.
	if percent := 100 * (m.New/m.Old - 1); m.Old >= 1 && math.Abs(percent) >= 0.05 && percent < 1000 {
		return fmt.Sprintf("%s (%+.1f%%)", fromTo(m.Old, m.New), percent)
	}
	return fromTo(m.Old, m.New)
}

func fromTo(old, current float64) string { return number(old) + " → " + number(current) }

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

// rounded hides a profile's few stray allocations.
func rounded(perOp float64) float64 {
	switch {
	case math.Abs(perOp) < 0.5:
		return perOp
	case math.Abs(perOp) < 100:
		return math.Round(perOp*100) / 100
	}
	return math.Round(perOp)
}
