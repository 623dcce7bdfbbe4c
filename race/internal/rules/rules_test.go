package rules_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Users name rules in race.Except and in -run, so none of these may go or be renamed.
func TestRulesOfEachSubject(t *testing.T) {
	for _, c := range []struct {
		subject record.Subject
		strict  bool
		want    []string
	}{
		{record.Loop, false, []string{
			"no-attempt-after-cancel", "cancel-ends-wait", "cancel-is-reported", "attempt-sees-cancel",
			"stops-on-success",
			"no-wait-after-last", "sane-waits", "no-goroutine-left", "safe-to-share",
		}},
		{record.Loop, true, []string{
			"no-attempt-on-ended-context", "cancel-outranks-result", "exact-context-error", "same-context",
			"no-goroutine-started",
		}},
		{record.Client, false, []string{
			"same-request", "same-idempotency-key", "no-unsafe-repeat", "retry-after", "bodies-closed",
			"stops-on-final-status", "cancel-ends-wait", "cancel-is-reported", "stops-on-success", "no-wait-after-last",
			"no-goroutine-left",
		}},
	} {
		for _, name := range c.want {
			if got := ruleFor(t, c.subject, name).Strict; got != c.strict {
				t.Errorf("%s: got strict %t, want %t", name, got, c.strict)
			}
		}
	}
}

func TestRuleIsOnlyForItsSubject(t *testing.T) {
	for subject, name := range map[record.Subject]string{record.Loop: "same-request", record.Client: "sane-waits"} {
		if slices.ContainsFunc(rules.For(subject), func(r rules.Rule) bool { return r.Is(name) }) {
			t.Errorf("a %s has the rule %s", subject, name)
		}
	}
}

func TestEveryRowIsComplete(t *testing.T) {
	wellNamed := regexp.MustCompile(`^[a-z]+(-[a-z]+)+(/[a-z0-9-]+)?$`)
	for _, subject := range []record.Subject{record.Loop, record.Client} {
		seen := map[string]bool{}
		for _, rule := range rules.For(subject) {
			if seen[rule.Name] || !wellNamed.MatchString(rule.Name) {
				t.Errorf("%q is taken, or is not lower-case words with hyphens", rule.Name)
			}
			seen[rule.Name] = true
			if rule.Holds == "" || rule.Fix == "" {
				t.Errorf("%s must say what holds, and how to mend it", rule.Name)
			}
		}
	}
}

func TestExists(t *testing.T) {
	for name, want := range map[string]bool{
		"sane-waits/no-hang": true, "tie": false, "retry-after": true, "safe": false, "": false,
	} {
		if got := rules.Exists(name); got != want {
			t.Errorf("Exists(%q) = %t", name, got)
		}
	}
}

// Leaving the rule out must leave out the experiment, or its data race fails the test all the same.
func TestOnlySafeToShareRunsSeriesTogether(t *testing.T) {
	for _, rule := range slices.Concat(rules.For(record.Loop), rules.For(record.Client)) {
		if got := slices.Contains(rule.Needs, record.Together); got != rule.Is("safe-to-share") {
			t.Errorf("%s needs series together: %t", rule.Name, got)
		}
	}
}
