// Package race checks how a retry loop behaves under cancellation, without
// touching its code or its timers.
//
// [Check] runs the loop in virtual time. It learns the loop's attempts and waits
// from control runs, then ends the context in attempts, in waits, and at the very
// instant that a wait is over. Neither -race nor goleak finds a loop
// that starts another attempt then.
//
// The loop runs in a [testing/synctest] bubble, on one processor, so some things
// cannot work:
//
//   - In a parallel test, or inside another bubble, every rule is inconclusive.
//     Nor can the test call t.Parallel afterwards.
//   - Virtual time stops while a loop waits on a real socket, a mutex, or a timer
//     or channel made outside the call. Build the loop's client inside the [Loop].
//   - A timer or channel that the loop keeps from one call to the next is a fatal
//     runtime error when used in another bubble, unless it is in a [sync.Pool].
//   - A panic on a goroutine that the loop started ends the process.
//   - A goroutine that spins or is blocked for good cannot be stopped. It stays
//     until the test binary exits.
package race

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/internal/shell"
)

// Loop is the retry loop under test. It calls op until op returns nil, or until
// it gives up. Every error from op asks for a retry.
type Loop func(ctx context.Context, op func(context.Context) error) error

// An Option changes what [Check] and [Evaluate] do.
type Option func(*config)

type config struct {
	strict   bool
	patience time.Duration
	except   []string
}

// Strict adds rules on which good libraries differ:
//
//	no-attempt-on-ended-context  not even a first one
//	cancel-outranks-result       even a success, or exhaustion
//	exact-context-error          the error is ctx.Err() itself
//	same-context                 op gets the caller's context object
//	no-goroutine-started         not even one that finishes
func Strict() Option { return func(c *config) { c.strict = true } }

// Except leaves out the named rules, for a loop that breaks one on purpose. One
// whose series share a retry budget or a rate limit, say, is not "safe-to-share".
func Except(rules ...string) Option {
	return func(c *config) { c.except = append(c.except, rules...) }
}

// Patience sets how long, on the real clock, a loop may go without calling op or
// returning before it counts as hanging. The default is one second. The whole
// check gives up, inconclusive, after twenty times as long.
func Patience(d time.Duration) Option { return func(c *config) { c.patience = d } }

// Outcome is how a rule was decided.
type Outcome string

const (
	// Pass means that the rule was put to the test and held.
	Pass Outcome = "pass"
	// Fail means that the loop was seen to break the rule.
	Fail Outcome = "fail"
	// Inconclusive means that the evidence shows neither.
	Inconclusive Outcome = "inconclusive"
)

// Verdict is the result for one rule.
type Verdict struct {
	Rule    string
	Outcome Outcome
	// Broken of Trials series broke the rule. For a failure, Trials counts the
	// series of the experiment that exposed it.
	Broken, Trials int
	// Detail is for people, and its wording may change. It holds a failure's
	// timeline and usual fix, or what would settle an inconclusive rule.
	Detail string
}

// Check runs each rule as a subtest of that name. A broken rule fails, and an
// inconclusive one is skipped with the reason. The rules are:
//
//	no-attempt-after-cancel  none starts once the context has ended
//	cancel-ends-wait         cancellation and deadline end a wait at once
//	cancel-is-reported       the error leads to the context's error or cause
//	attempt-sees-cancel      op's context ends with the caller's
//	stops-on-success         op is called, and nothing follows a success
//	no-wait-after-last       exhaustion returns at once, with an error
//	sane-waits               no wait overflows, and nothing panics or hangs
//	no-goroutine-left        on every way out
//	safe-to-share            concurrent series do not race or disturb each other
func Check(t *testing.T, loop Loop, opts ...Option) {
	t.Helper()
	if goroutines.Current().Bubble != "" {
		t.Skip("inconclusive: " + insideBubble) // A bubble allows no subtests.
	}
	for _, v := range Evaluate(t, loop, opts...) {
		t.Run(v.Rule, func(t *testing.T) {
			t.Helper()
			switch v.Outcome {
			case Fail:
				t.Errorf("%s\nrerun: %s", v.Detail, rerunCommand(t))
			case Inconclusive:
				t.Skip("inconclusive: " + v.Detail)
			case Pass:
			}
		})
	}
}

// Evaluate is [Check] as data: it returns one verdict for each rule, and does not
// fail t for a broken one. Package testing itself still fails any test in which
// the race detector reports a race.
func Evaluate(t *testing.T, loop Loop, opts ...Option) []Verdict {
	t.Helper()
	cfg := config{patience: time.Second}
	for _, opt := range opts {
		opt(&cfg)
	}
	if loop == nil {
		t.Fatal("race: the loop is nil")
	}
	if cfg.patience <= 0 {
		t.Fatalf("race: Patience(%v) must be positive", cfg.patience)
	}
	for _, name := range cfg.except {
		if !slices.ContainsFunc(rules, func(r rule) bool { return r.name == name }) {
			t.Fatalf("race: Except(%q) names no rule", name)
		}
	}
	switch {
	case goroutines.Current().Bubble != "":
		return judge(&evidence{obstacle: insideBubble}, cfg)
	case goroutines.InParallelTest(t):
		return judge(&evidence{obstacle: inParallel}, cfg)
	}
	return judge(gather(t, loop, cfg), cfg)
}

const (
	insideBubble = "the check makes its own synctest bubble; call it outside synctest.Test"
	inParallel   = "the check sets GOMAXPROCS and counts goroutines for the whole process; remove t.Parallel from this test and its parents"
)

func rerunCommand(t *testing.T) string {
	words := []string{"go", "test", "-count=1"}
	if raceDetector {
		words = append(words, "-race")
	}
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != "" {
		pkg = strings.TrimSuffix(info.Path, ".test")
	}
	return shell.Join(append(words, "-run", shell.Exactly(t.Name()), pkg)...)
}

func judge(e *evidence, cfg config) []Verdict {
	var verdicts []Verdict
	for _, r := range rules {
		if r.strict && !cfg.strict || slices.Contains(cfg.except, r.name) {
			continue
		}
		f := unsure(e.obstacle)
		if len(e.records) > 0 {
			f = r.judge(e)
		}
		if f.outcome != Fail && e.obstacle != "" {
			f = unsure(e.obstacle)
		}
		v := Verdict{Rule: r.name, Outcome: f.outcome, Broken: f.broken, Trials: f.trials, Detail: f.what}
		if f.outcome == Fail {
			v.Detail = fmt.Sprintf("%s broke in %d of %d series: %s\n%srule: %s\nusual fix: %s",
				r.name, f.broken, f.trials, f.what, timeline(f.example), r.holds, f.fixOr(r.fix))
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}
