package race

import (
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// check is one call of Check, Observe, CheckHTTP or their like.
type check struct {
	config
	subject drive.Subject
	rules   []rules.Rule
}

func newCheck(subject drive.Subject, cfg config) check {
	leftOut := func(r rules.Rule) bool { return r.Strict && !cfg.strict || slices.ContainsFunc(cfg.except, r.Is) }
	return check{cfg, subject, slices.DeleteFunc(rules.For(subject.Kind), leftOut)}
}

const insideBubble = "the check makes its own synctest bubble; call it outside synctest.Test"

func inBubble() bool { return goroutines.Current().Bubble != "" }

// run drives the subject, and hands the records to use.
func (c check) run(t *testing.T, use func(*record.Evidence)) {
	t.Helper()
	if inBubble() {
		use(&record.Evidence{Subject: c.subject.Kind, Obstacle: insideBubble})
		return
	}
	cfg := drive.Config{Patience: c.patience, More: c.wanted}
	if c.subject.Kind == record.Loop {
		cfg.Needs = slices.Clone(policyNeeds)
	}
	for _, rule := range c.rules {
		cfg.Needs = append(cfg.Needs, rule.Needs...)
	}
	evidence, awaitSleepers := drive.Gather(t, c.subject, cfg)
	if use(evidence); !t.Failed() {
		awaitSleepers() // A test that passes leaves nothing behind. One that fails says so at once.
	}
}

// wanted returns the series that would settle what is still in doubt.
func (c check) wanted(e *record.Evidence) (batches []record.Batch) {
	for _, rule := range c.rules {
		batches = append(batches, rule.Judge(e).Wants...)
	}
	if c.subject.Kind == record.Loop {
		batches = append(batches, samplesForPolicy(e)...)
	}
	return batches
}

func (c check) evaluate(t *testing.T) (verdicts []Verdict) {
	t.Helper()
	c.run(t, func(e *record.Evidence) { verdicts = c.judge(e) })
	return verdicts
}
