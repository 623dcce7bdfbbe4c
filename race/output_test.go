package race_test

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
)

func withoutDetector(texts ...string) []string {
	if drive.RaceDetector {
		return nil
	}
	return texts
}

func TestWhatTheUserSees(t *testing.T) {
	for _, c := range []struct {
		test, specimen string
		passes, racy   bool
		shows          []string
	}{
		{test: "TestAloneChecks", specimen: "no-check-after-select", shows: []string{
			"--- FAIL: TestAloneChecks/no-attempt-after-cancel", "--- PASS: TestAloneChecks/cancel-ends-wait",
			"of 64 series", "0s  attempt 1 fails", "0s  wait 100ms", "100ms  context ends",
			"100ms  attempt 2 starts on the ended context", "usual fix: check ctx.Err()",
			"-run '^TestAloneChecks$/^no-attempt-after-cancel$/^tie$' github.com/retrylab/retrylab/race\n",
		}},
		{test: "TestAloneChecks", specimen: "plain", passes: true, shows: []string{"policy:", "100ms, 200ms"}},
		{test: "TestAloneChecks", specimen: "jitter-panics-on-tiny-range", shows: []string{
			"the loop panics", "invalid argument to N", "loops_faulty.go", "keep that positive",
		}},
		{test: "TestAloneChecks", specimen: "blocking-drain-after-stop", shows: []string{
			"still blocked", "drainsAfterStop", "do not drain it", "--- PASS: TestAloneChecks/stops-on-success",
		}},
		{test: "TestAloneChecks", specimen: "unbuffered-result", shows: []string{
			"--- FAIL: TestAloneChecks/no-goroutine-left", "chan send", "give the channel a buffer",
		}},
		{test: "TestAloneChecks", specimen: "deadline-tie-unchecked", shows: []string{
			"treat a deadline like a cancel",
		}},
		{test: "TestAloneChecks", specimen: "never-calls-op", shows: []string{
			"never calls op", "--- FAIL: TestAloneChecks/sane-waits", "undecided: no series got that far",
		}},
		{test: "TestAloneChecks", specimen: "plain", passes: true, shows: withoutDetector(
			"--- SKIP: TestAloneChecks/safe-to-share/no-data-race", "not checked: data races cannot be seen",
		)},
		{test: "TestAloneChecksConclusively", specimen: "plain", passes: drive.RaceDetector, shows: withoutDetector(
			"rerun: go test -count=1 -race -run '^TestAloneChecksConclusively$/^safe-to-share$/^no-data-race$'",
		)},
		{test: "TestAloneChecks", specimen: "injected-clock", shows: []string{
			"--- FAIL: TestAloneChecks/cancel-ends-wait", "undecided", "give it the real clock",
			`pass race.Except("cancel-ends-wait")`,
		}},
		{test: "TestAloneChecks", specimen: "endless", passes: true, shows: []string{
			"--- SKIP: TestAloneChecks/no-wait-after-last ", "does not apply", "still retrying at attempt 20001",
		}},
		{test: "TestAloneChecksButForTies", specimen: "no-check-after-select", passes: true},
		{test: "TestAloneChecksButForTies", specimen: "no-check-zero-wait", passes: true},
		{test: "TestAloneChecksButForTies", specimen: "never-looks-with-no-wait", shows: []string{
			"no-attempt-after-cancel/ended broke",
		}},
		// The race is in the one experiment that Except leaves out.
		{test: "TestAloneChecksUnshared", specimen: "shared-rand", passes: true, racy: true},
		{test: "TestAloneErrsInParallel", specimen: "plain", shows: []string{"the wrapper's own complaint"}},
		{test: "TestAloneChecksNoRule", specimen: "plain", shows: []string{"leaves no rule to check"}},
		{test: "TestAloneObserves", specimen: "injected-clock", shows: []string{"undecided", "give it the real clock"}},

		{test: "TestAloneChecksInParallel", specimen: "uninterruptible-sleep", shows: []string{
			"--- FAIL: TestAloneChecksInParallel/cancel-ends-wait", "went on waiting",
		}},
		{test: "TestAloneChecksInParallel", specimen: "shared-rand", racy: true, shows: []string{
			"--- FAIL: TestAloneChecksInParallel/safe-to-share", "specimen.sharedRand",
		}},

		{test: "TestAloneChecksHTTP", specimen: "hint-ignored", shows: []string{
			"--- FAIL: TestAloneChecksHTTP/retry-after", "attempt 1: POST /labels, 12 bytes, key ",
			"-> 429 with Retry-After: 1\n", "0s  wait 100ms", "usual fix: after 429 and 503, wait",
		}},
		{test: "TestAloneChecks", specimen: "nested-retries", shows: []string{
			"--- FAIL: TestAloneChecks/as-intended/attempts", "3 attempt(s) are meant, and the loop made 9", "attempt 9 fails",
		}},
		{test: "TestAloneChecks", specimen: "knows-only-the-bare-error", shows: []string{
			`attempt 1 fails with an error that wraps "unexpected EOF"`, "--- PASS: TestAloneChecks/cancel-ends-wait",
		}},
		{test: "TestAloneChecks", specimen: "backoff-never-resets", shows: []string{
			"once attempt 12 had lasted 1m0s, and wait 12 was 30s, where wait 1 of a new call is at most 100ms",
		}},
		{test: "TestAloneChecks", specimen: "plain", passes: true, shows: []string{
			"race.Expect(race.Intent{", "Attempts:     3,", "ShortestWait: 100 * time.Millisecond,",
		}},
		{test: "TestAloneChecks", specimen: "budget-looks-ahead", passes: true, shows: []string{"Budget:       12 * time.Second,"}},
		// Its timeouts bound it, but it has no budget to show.
		{test: "TestAloneChecks", specimen: "timeout-shorter-than-the-wait", passes: true, shows: []string{
			"LongestWait:  time.Minute,\n        })",
		}},
		{test: "TestAloneChecksHTTP", specimen: "careful-post", passes: true, shows: []string{
			"Retries:      []error{race.Status(503), race.Status(429)},", "StopsOn:      []error{race.Status(400), ",
		}},
		{test: "TestAloneChecksHTTP", specimen: "post-repeated-after-timeout", shows: []string{"-> the client hangs up after 10s"}},
		{test: "TestAloneChecksHTTP", specimen: "hint-in-one-date-form", shows: []string{"http.ParseTime"}},
		{test: "TestAloneChecksHTTP", specimen: "failures-left-open", shows: []string{"-> 503, never closed"}},
		{test: "TestAloneChecksHTTP", specimen: "body-used-up", shows: []string{"-> not sent", "req.GetBody"}},
		{test: "TestAloneChecksHTTP", specimen: "never-sends", shows: []string{
			"--- FAIL: TestAloneChecksHTTP/same-request", "no request came through the client",
		}},
	} {
		t.Run(c.test+"/"+c.specimen, func(t *testing.T) {
			if c.racy && !drive.RaceDetector {
				t.Skip("needs -race")
			}
			out, failed := runAlone(t.Context(), c.test, c.specimen)
			if failed == c.passes {
				t.Errorf("failed is %v, with\n%s", failed, out)
			}
			for _, want := range c.shows {
				if !strings.Contains(out, want) {
					t.Errorf("no %q in\n%s", want, out)
				}
			}
		})
	}
}
