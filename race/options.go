package race

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race/internal/rules"
)

// An Option changes what a check does. One that does nothing for that kind of check
// fails the test.
type Option func(*config)

type config struct {
	strict, conclusive bool
	patience           time.Duration
	except             []string
	intents            []Intent
	http               httpConfig
}

func configure(opts []Option) config {
	cfg := config{patience: time.Second}
	for _, opt := range opts {
		opt(&cfg)
	}
	return cfg
}

// validate checks the options that loops and clients share.
func (c config) validate(k kind) error {
	if c.patience <= 0 {
		return fmt.Errorf("race.Patience(%v) must be positive", c.patience)
	}
	if len(c.intents) > 1 {
		return errors.New("race.Expect is given twice; put all the fields in one Intent")
	}
	for _, name := range c.except {
		if !slices.ContainsFunc(k.rules, func(r rules.Rule) bool { return r.Is(name) }) {
			var names []string
			for _, rule := range k.rules {
				names = append(names, rule.Name)
			}
			return fmt.Errorf("race.Except(%q) names no rule of a %s, and no part of one; they are %s",
				name, k.subject.Kind, strings.Join(names, ", "))
		}
	}
	return nil
}

// Conclusive fails a check that runs without -race, and so cannot see data races.
// With [Evaluate], it turns each undecided verdict into a [Fail].
func Conclusive() Option { return func(c *config) { c.conclusive = true } }

// Strict adds rules for a loop on which good libraries differ:
//
//	no-attempt-on-ended-context  not even a first one
//	cancel-outranks-result       even a success, or exhaustion
//	exact-context-error          the error is ctx.Err() itself
//	same-context                 op gets the caller's context object
//	no-goroutine-started         not even one that finishes
func Strict() Option { return func(c *config) { c.strict = true } }

// Except leaves out the named rules or parts, and the experiments that only they
// need, for code that breaks one on purpose. A part is named as its subtest is:
// "no-attempt-after-cancel/tie" accepts a select that may take the timer when the
// context has ended too, and still fails a loop that always tries again.
func Except(rules ...string) Option {
	return func(c *config) { c.except = append(c.except, rules...) }
}

// Patience sets how long, on the real clock, the code may go without making an
// attempt or returning before it counts as hanging. The default is one second. The
// whole check gives up, undecided, after twenty times as long, or more for a large upload.
func Patience(d time.Duration) Option { return func(c *config) { c.patience = d } }
