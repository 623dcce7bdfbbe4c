package race

import (
	"fmt"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// kind is what sets a check of a loop apart from one of a client.
type kind struct {
	subject drive.Subject
	rules   []rules.Rule
	// failuresOf returns the ways in which attempts are failed, for an error in an Intent.
	failuresOf func(error) ([]record.Failure, error)
	// failuresToObserve are each tried for the Intent that is shown under -v.
	failuresToObserve []record.Failure
	// hasPolicy says that a [Policy] describes the subject.
	hasPolicy bool
}

// check is one call of Check, Observe, CheckHTTP or their like.
type check struct {
	config
	kind
	intent record.Intent
	// observing says that the check is to show an Intent.
	observing bool
}

func newCheck(k kind, cfg config) (check, error) {
	c := check{config: cfg, kind: k}
	if err := cfg.validate(k); err != nil {
		return c, err
	}
	for _, intent := range cfg.intents {
		var err error
		if c.intent, err = intent.recorded(k.failuresOf); err != nil {
			return c, fmt.Errorf("race.Intent: %w", err)
		}
	}
	c.rules = slices.DeleteFunc(k.rules, func(r rules.Rule) bool {
		return r.Strict && !cfg.strict || !r.AppliesTo(c.intent) || slices.ContainsFunc(cfg.except, r.Is)
	})
	return c, nil
}

// mustBeValid ends the test if the check could not be set up.
func mustBeValid(t *testing.T, c check, err error) check {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return c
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
	cfg := drive.Config{Intent: c.intent, Patience: c.patience, More: c.wanted}
	if c.hasPolicy {
		cfg.Needs = slices.Clone(policyNeeds)
	}
	if c.observing {
		cfg.Needs = append(cfg.Needs, rules.ObservingNeeds...)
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
		batches = record.Union(batches, rule.Judge(e).Wants)
	}
	if c.hasPolicy {
		batches = record.Union(batches, rules.Samples(e))
	}
	if c.observing && len(batches) == 0 { // The verdicts come first.
		_, batches = rules.Observed(e, c.failuresToObserve)
	}
	return batches
}

func (c check) evaluate(t *testing.T) (verdicts []Verdict) {
	t.Helper()
	c.run(t, func(e *record.Evidence) { verdicts = c.judge(e) })
	return verdicts
}
