package survey

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/story"
	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/race"
)

const (
	tie       = "no-attempt-after-cancel"
	onEnded   = "no-attempt-on-ended-context"
	outranks  = "cancel-outranks-result"
	exactly   = "exact-context-error"
	strictest = 5 // rules that race.Strict adds
)

// notHeld pins the rules that each subject does not hold to, at the version in go.mod.
var notHeld = map[string][]string{
	"retry-pool":  nil,
	"cenkalti-v4": {tie, onEnded, outranks},
	"cenkalti-v5": {tie, onEnded, outranks, exactly},
	"cenkalti-v7": {onEnded, outranks, exactly},
	"avast-v4":    {tie, outranks, exactly},
	"avast-v5":    {tie, outranks, exactly},
	"sethvargo":   {outranks, exactly},
	"failsafe":    {onEnded},
	"eapache":     {tie, onEnded, outranks},
	"kubernetes":  {outranks},
}

func TestVerdicts(t *testing.T) {
	var matrix Matrix
	for _, l := range subjects() {
		t.Run(l.Name, func(t *testing.T) {
			verdicts := race.Evaluate(t, l.loop(100*time.Millisecond), race.Strict())
			for _, v := range verdicts {
				want := race.Pass
				if slices.Contains(notHeld[l.Name], v.Rule) {
					want = race.Fail
				}
				needsDetector := v.Outcome == race.Inconclusive && strings.Contains(v.Detail, "without -race")
				if v.Outcome != want && !needsDetector {
					t.Errorf("%s is now %s, and was pinned as %s\n%s", v.Rule, v.Outcome, want, v.Detail)
				}
			}
			err := storiesStartNoGoroutine(t, l.Impl)
			if err != nil {
				t.Error(err)
			}
			split := len(verdicts) - strictest
			matrix = append(matrix, Subject{l.Name, pinned(t, l.module), verdicts[:split], verdicts[split:], err == nil})
		})
	}
	if len(matrix) > 0 {
		evidence.Save(t, matrix)
		evidence.SaveText(t, "survey-verdicts.md", "## Survey: verdicts\n\n"+matrix.Markdown())
	}
}

// pinned returns the module with its version in go.mod.
func pinned(t *testing.T, module string) string {
	if module == "" {
		return ""
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", module).Output()
	if err != nil {
		t.Fatalf("go list -m %s: %v", module, err)
	}
	return strings.TrimSpace(string(out))
}

func storiesStartNoGoroutine(t *testing.T, impl story.Impl) error {
	return leakcheck.Find(func() {
		for _, s := range story.All() {
			ctx, cancel := s.Context()
			if err := s.Series(ctx, impl)(); err != nil {
				t.Error(err)
			}
			cancel()
		}
	})
}

func BenchmarkSurvey(b *testing.B) {
	var impls []story.Impl
	for _, l := range subjects() {
		impls = append(impls, l.Impl)
	}
	story.Benchmark(b, impls)
}

func Example() {
	for _, l := range libraries()[:2] {
		attempts := 0
		err := l.loop(time.Nanosecond)(context.Background(), func(context.Context) error {
			attempts++
			return story.ErrBusy
		})
		fmt.Println(l.Name, attempts, err)
	}
	// Output:
	// cenkalti-v4 3 busy
	// cenkalti-v5 3 busy
}
