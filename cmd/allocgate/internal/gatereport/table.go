package gatereport

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// cells is one line of the table: status, benchmark, unit, old, new, difference.
type cells [6]string

var heading = cells{"Status", "Benchmark", "Unit", "Old", "New", "Difference"}

func cellsOf(row *gate.Row) []cells {
	var table []cells
	for _, m := range row.Measures {
		if m.Status != gate.Unchanged && m.Status != gate.NotGated {
			status := m.Status
			if status == gate.Regressed && row.Status == gate.Accepted {
				status = gate.Accepted
			}
			table = append(table, cells{string(status), "", m.Unit, number(m.Old), number(m.New), difference(m)})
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
