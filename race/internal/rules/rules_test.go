package rules_test

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/race/internal/httprecord"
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
		{httprecord.Client, false, []string{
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
	for subject, name := range map[record.Subject]string{record.Loop: "same-request", httprecord.Client: "sane-waits"} {
		if slices.ContainsFunc(rulesFor(subject), func(r rules.Rule) bool { return r.Is(name) }) {
			t.Errorf("a %s has the rule %s", subject, name)
		}
	}
}

func TestEveryRowIsComplete(t *testing.T) {
	wellNamed := regexp.MustCompile(`^[a-z]+(-[a-z]+)+(/[a-z0-9-]+)?$`)
	for _, subject := range []record.Subject{record.Loop, httprecord.Client} {
		seen := map[string]bool{}
		for _, rule := range rulesFor(subject) {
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

// A third kind of subject is to need no change in what loops share.
func TestOnlyItsOwnFilesKnowOfHTTP(t *testing.T) {
	files, err := filepath.Glob("../*/*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("got %v, %v", files, err)
	}
	for _, file := range files {
		if regexp.MustCompile(`http|specimen|_test\.go$`).MatchString(file) {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range parsed.Imports {
			if strings.Contains(imported.Path.Value, "http") {
				t.Errorf("%s imports %s", file, imported.Path.Value)
			}
		}
	}
}

// Leaving the rule out must leave out the experiment, or its data race fails the test all the same.
func TestOnlySafeToShareRunsSeriesTogether(t *testing.T) {
	for _, rule := range slices.Concat(rules.ForLoop(), rules.ForClient()) {
		if got := slices.Contains(rule.Needs, record.Together); got != rule.Is("safe-to-share") {
			t.Errorf("%s needs series together: %t", rule.Name, got)
		}
	}
}
