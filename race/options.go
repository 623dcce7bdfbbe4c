package race

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// An Option changes what a check does.
type Option func(*config)

type config struct {
	strict, conclusive bool
	patience           time.Duration
	except             []string
	bodies             drive.Bodies
}

func configure(t *testing.T, opts []Option) config {
	t.Helper()
	cfg := config{
		patience: time.Second,
		bodies:   drive.Bodies{Success: `{}`, Failure: `{"error":{"message":"the check failed this attempt"}}`},
	}
	for _, opt := range opts {
		opt(&cfg)
	}
	if cfg.patience <= 0 {
		t.Fatalf("race: Patience(%v) must be positive", cfg.patience)
	}
	for _, name := range cfg.except {
		if !rules.Exists(name) {
			t.Fatalf("race: Except(%q) names no rule, and no part of one", name)
		}
	}
	return cfg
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
// whole check gives up, undecided, after twenty times as long.
func Patience(d time.Duration) Option { return func(c *config) { c.patience = d } }

// ResponseBodies sets the JSON that [CheckHTTP] sends with a 200 and with any other
// status, for an SDK that needs a shape of its own. A success is {} by default.
func ResponseBodies(success, failure string) Option {
	return func(c *config) { c.bodies = drive.Bodies{Success: success, Failure: failure} }
}
