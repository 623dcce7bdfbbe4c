package matrix

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/race"
)

func TestTableFollowsTheRulesInAnyOrder(t *testing.T) {
	m := Matrix{
		Rules: []Rule{{"choice", true}, {"fault", false}, {"new-choice", true}, {"context", false}},
		Subjects: []Subject{{Name: "lib", Cells: map[string]Cell{
			"choice": {Outcome: race.Fail}, "fault": {Outcome: race.Fail}, "context": {Outcome: NotApplicable},
		}}},
	}
	want := strings.ReplaceAll(`| Rule | lib |
| --- | :-: |
| 'fault' | **fail** |
| 'context' | n/a |
| 'choice' (strict) | differs |
| 'new-choice' (strict) | undecided |
`, "'", "`")
	if got := m.Table(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAProjectCountsOnceAtItsNewestVersion(t *testing.T) {
	m := Matrix{Subjects: []Subject{
		{Name: "ours"},
		{Name: "a10", Module: "example.com/a/v10", Version: "v10.0.0"},
		{Name: "a9", Module: "example.com/a/v9", Version: "v9.1.0"},
		{Name: "a1", Module: "example.com/a", Version: "v1.5.0"},
		{Name: "b", Module: "example.com/b", Version: "v0.1.0"},
	}}
	names := func(m Matrix) (list string) {
		for _, s := range m.Subjects {
			list += s.Name + " "
		}
		return list
	}
	if newest, older := names(m.Newest()), names(m.Older()); newest != "a10 b " || older != "a9 a1 " {
		t.Errorf("the newest are %q, and the older %q", newest, older)
	}
}

func TestSurprises(t *testing.T) {
	known := []Fault{{Rule: "r"}}
	for name, c := range map[string]struct {
		strict    bool
		outcome   race.Outcome
		faults    []Fault
		undecided []string
		surprise  bool
	}{
		"a pass":                  {outcome: race.Pass},
		"not applicable":          {outcome: NotApplicable},
		"a known fault":           {outcome: race.Fail, faults: known},
		"known to be undecided":   {outcome: race.Inconclusive, undecided: []string{"r"}},
		"a strict rule differs":   {outcome: race.Fail, strict: true},
		"a new failure":           {outcome: race.Fail, surprise: true},
		"a fault that has gone":   {outcome: race.Pass, faults: known, surprise: true},
		"a rule is now undecided": {outcome: race.Inconclusive, surprise: true},
	} {
		m := Matrix{Rules: []Rule{{"r", c.strict}}}
		s := Subject{Cells: map[string]Cell{"r": {Outcome: c.outcome}}, Faults: c.faults}
		if err := m.Surprises(s, c.undecided); (err != nil) != c.surprise {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheWorseVerdictStands(t *testing.T) {
	bestToWorst := []Cell{
		{},
		CellOf(race.Verdict{Outcome: race.Inconclusive, Detail: "does not apply: no key"}),
		CellOf(race.Verdict{Outcome: race.Pass}),
		CellOf(race.Verdict{Outcome: race.Inconclusive, Undecided: true, Detail: "it never waited"}),
		CellOf(race.Verdict{Outcome: race.Fail}),
	}
	for i, worse := range bestToWorst[1:] {
		if better := bestToWorst[i]; Worse(better, worse) != worse || Worse(worse, better) != worse {
			t.Errorf("%q does not stand against %q", worse.Outcome, better.Outcome)
		}
	}
}
