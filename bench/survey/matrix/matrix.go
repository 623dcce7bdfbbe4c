// Package matrix holds the verdicts of surveyed code: one for each subject and
// rule. It learns the rules from the verdicts, and knows none by name or position.
package matrix

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/race"
)

// NotApplicable is the outcome of a rule about something that a subject does not do.
const NotApplicable race.Outcome = "n/a"

// Matrix is the verdicts of several subjects.
type Matrix struct {
	Rules    []Rule
	Subjects []Subject
}

// Libraries is the matrix of the executor and the retry libraries.
type Libraries struct{ Matrix }

// FileName names the matrix among the saved evidence.
func (Libraries) FileName() string { return "survey.json" }

// Clients is the matrix of the HTTP clients with their default settings, and that of
// the same clients tuned.
type Clients struct {
	Matrix
	Tuned Matrix
}

// FileName names the matrix among the saved evidence.
func (Clients) FileName() string { return "clients.json" }

// Rule is a row of the matrix.
type Rule struct {
	Name   string
	Strict bool `json:",omitempty"` // a choice of policy, on which good libraries differ
}

// Subject is a column of the matrix.
type Subject struct {
	Name    string
	Module  string `json:",omitempty"` // empty for our own code
	Version string `json:",omitempty"`
	SetUp   string
	Cells   map[string]Cell // by rule
	Faults  []Fault         `json:",omitempty"`
}

// Cell is one verdict.
type Cell struct {
	Outcome race.Outcome
	Seen    string `json:",omitempty"` // what broke the rule, or left it undecided
}

// Fault is a broken rule that has been confirmed in the subject's source.
type Fault struct {
	Rule  string
	Where string // file and function
	What  string
}

// CellOf keeps a verdict's outcome and first line. The rest can hold local paths.
func CellOf(v race.Verdict) Cell {
	if v.Outcome == race.Inconclusive && !v.Undecided {
		return Cell{Outcome: NotApplicable}
	}
	seen, _, _ := strings.Cut(v.Detail, "\n")
	return Cell{v.Outcome, seen}
}

// Worse joins two verdicts on one rule, from different runs of a subject. A pass in
// one run does not make up for a failure or a doubt in the other.
func Worse(a, b Cell) Cell {
	order := []race.Outcome{NotApplicable, race.Pass, race.Inconclusive, race.Fail}
	if slices.Index(order, b.Outcome) > slices.Index(order, a.Outcome) {
		return b
	}
	return a
}

// AddRule adds a row, unless the matrix has it.
func (m *Matrix) AddRule(r Rule) {
	if !slices.Contains(m.Rules, r) {
		m.Rules = append(m.Rules, r)
	}
}

// Outcome returns the subject's outcome for a rule.
func (s Subject) Outcome(rule string) race.Outcome {
	if cell, ok := s.Cells[rule]; ok {
		return cell.Outcome
	}
	return race.Inconclusive
}

// Fault returns the subject's confirmed fault on a rule, or the zero Fault.
func (s Subject) Fault(rule string) Fault {
	for _, f := range s.Faults {
		if f.Rule == rule {
			return f
		}
	}
	return Fault{}
}

// RulesWith returns the strict rules, or the others, on which s has the outcome.
func (m Matrix) RulesWith(s Subject, outcome race.Outcome, strict bool) []string {
	var names []string
	for _, r := range m.Rules {
		if r.Strict == strict && s.Outcome(r.Name) == outcome {
			names = append(names, r.Name)
		}
	}
	return names
}

// Only returns the matrix of the subjects that keep accepts.
func (m Matrix) Only(keep func(Subject) bool) Matrix {
	m.Subjects = slices.DeleteFunc(slices.Clone(m.Subjects), func(s Subject) bool { return !keep(s) })
	return m
}
