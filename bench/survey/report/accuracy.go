package main

import (
	"maps"
	"slices"
)

// accuracy is retryvet's record on public code. The findings in it were each read in
// the source, so make report keeps it and does not measure it again.
type accuracy struct {
	Labels string
	// Unseen has the first run on repositories that the rules were not tuned on.
	Unseen []vetted
	// Fixes and Census were known while the rules were written.
	Fixes  struct{ Commits, Decidable, Found int }
	Census struct{ Repositories, Loops, Faulty, FaultyFound, CleanFlagged int }
}

// vetted is what retryvet found in one repository.
type vetted struct{ Findings []labelled }

type labelled struct {
	Rule string
	True bool
}

// precision is the record of one rule, or of all.
type precision struct {
	Rule           string
	True, Findings int
}

func (accuracy) FileName() string { return "retryvet-accuracy.json" }

// ByRule sums the repositories for each rule that had a finding.
func (a accuracy) ByRule() (rows []precision) {
	byRule := map[string]precision{}
	for _, repository := range a.Unseen {
		for _, finding := range repository.Findings {
			row := byRule[finding.Rule]
			row.Rule, row.Findings = finding.Rule, row.Findings+1
			if finding.True {
				row.True++
			}
			byRule[finding.Rule] = row
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		rows = append(rows, byRule[rule])
	}
	return rows
}

// Total sums the rules.
func (a accuracy) Total() (total precision) {
	for _, row := range a.ByRule() {
		total.True, total.Findings = total.True+row.True, total.Findings+row.Findings
	}
	return total
}
