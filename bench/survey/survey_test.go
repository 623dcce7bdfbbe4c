package survey

import (
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/story"
	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/race"
)

// leakcheckRule is the survey's own row: the timed loop starts and leaves no goroutine.
const leakcheckRule = "leakcheck"

var rulesOnOpsContext = []string{"attempt-sees-cancel", "attempt-starts-afresh", "same-context"}

func TestVerdicts(t *testing.T) {
	var m matrix.Libraries
	m.Rules = learnRules(t)
	for _, l := range subjects() {
		t.Run(l.timed.Name, func(t *testing.T) {
			subject := l.judge(t)
			if err := m.Surprises(subject, slices.Concat(l.undecided, needingDetector(subject))); err != nil {
				t.Error(err)
			}
			m.Subjects = append(m.Subjects, subject)
		})
	}
	evidence.Save(t, m)
	evidence.SaveText(t, "survey-verdicts.md", m.Page("Survey: libraries"))
}

// learnRules asks package race for its rules. A strict one is one that only
// race.Strict brings.
func learnRules(t *testing.T) []matrix.Rule {
	var rules []matrix.Rule
	always := race.Evaluate(t, story.Executor())
	for _, v := range race.Evaluate(t, story.Executor(), race.Strict()) {
		isDefault := slices.ContainsFunc(always, func(d race.Verdict) bool { return d.Rule == v.Rule })
		rules = append(rules, matrix.Rule{Name: v.Rule, Strict: !isDefault})
	}
	return append(rules, matrix.Rule{Name: leakcheckRule})
}

func (l library) judge(t *testing.T) matrix.Subject {
	cells := map[string]matrix.Cell{leakcheckRule: leakcheckCell(t, l.timed)}
	for _, v := range race.Evaluate(t, l.judgedLoop(), race.Strict()) {
		cells[v.Rule] = matrix.CellOf(v)
		if l.passesNoContext && slices.Contains(rulesOnOpsContext, v.Rule) {
			cells[v.Rule] = matrix.Cell{Outcome: matrix.NotApplicable}
		} else if v.Outcome != race.Pass {
			t.Logf("%s: %s", v.Outcome, v.Detail)
		}
	}
	return matrix.Subject{
		Name: l.timed.Name, Module: l.module, Version: matrix.VersionOf(t, l.module),
		SetUp: l.setUp, Cells: cells, Faults: l.faults,
	}
}

// needingDetector returns the rules that a run without -race left undecided.
func needingDetector(s matrix.Subject) (rules []string) {
	for rule, cell := range s.Cells {
		if cell.Outcome == race.Inconclusive && strings.Contains(cell.Seen, "-race") {
			rules = append(rules, rule)
		}
	}
	return rules
}

func leakcheckCell(t *testing.T, impl story.Impl) matrix.Cell {
	err := leakcheck.Find(func() {
		for _, s := range story.All() {
			ctx, cancel := s.Context()
			if err := s.Series(ctx, impl)(); err != nil {
				t.Error(err)
			}
			cancel()
		}
	})
	if err != nil {
		return matrix.CellOf(race.Verdict{Outcome: race.Fail, Detail: err.Error()})
	}
	return matrix.Cell{Outcome: race.Pass}
}

func BenchmarkSurvey(b *testing.B) {
	story.Benchmark(b, append([]story.Impl{story.Pooled(), story.Unpooled()}, timedLibraries()...))
}

func timedLibraries() (impls []story.Impl) {
	for _, l := range libraries() {
		impls = append(impls, l.timed)
	}
	return impls
}
