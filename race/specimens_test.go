package race

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	saved "github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/race/internal/specimen"
)

var specimenRuns = flag.Int("specimen.runs", 1, "times to check each specimen")

const (
	specimenVariable = "RETRYLAB_SPECIMEN"
	verdictsMark     = "verdicts: "
)

func specimenInChild(t *testing.T) Loop {
	for _, s := range specimen.Loops() {
		if s.Name == os.Getenv(specimenVariable) {
			return s.New()
		}
	}
	t.Skip("run by other tests, in a process of its own")
	return nil
}

// Faulty loops leave goroutines and data races behind, so each gets a process.
func inChild(t *testing.T, test, name string) (output string, failed bool) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=1m", "-test.run=^"+test+"$")
	cmd.Env = append(os.Environ(), specimenVariable+"="+name, "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	return string(out), err != nil
}

func TestChildEvaluates(t *testing.T) {
	start := time.Now()
	text, err := json.Marshal(Evaluate(t, specimenInChild(t), Strict()))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Printf("%s%s\ntook: %v\n", verdictsMark, text, time.Since(start))
}

func TestChildChecks(t *testing.T) { Check(t, specimenInChild(t)) }

func evaluateInChild(t *testing.T, s specimen.Loop) []Verdict {
	out, failed := inChild(t, "TestChildEvaluates", s.Name)
	_, text, _ := strings.Cut(out, verdictsMark)
	var verdicts []Verdict
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&verdicts); err != nil || failed != s.NeedsDetector {
		t.Fatalf("the child's test failed: %v; decoding: %v\n%s", failed, err, out)
	}
	_, took, _ := strings.Cut(out, "took: ")
	t.Log("took", strings.Fields(took)[0])
	return verdicts
}

func TestSpecimens(t *testing.T) {
	var catches saved.LoopCatches
	for _, s := range specimen.Loops() {
		t.Run(s.Name, func(t *testing.T) {
			if s.NeedsDetector && !raceDetector {
				t.Skip("needs -race")
			}
			var verdicts []Verdict
			for range *specimenRuns {
				verdicts = evaluateInChild(t, s)
				for i, v := range verdicts {
					if want := wantOutcomes(s, rules[i]); !slices.Contains(want, v.Outcome) {
						t.Errorf("%s: %s, want %v\n%s", v.Rule, v.Outcome, want, v.Detail)
					}
				}
			}
			catches = append(catches, catchOf(s, verdicts))
		})
	}
	saved.Save(t, catches)
}

func wantOutcomes(s specimen.Loop, r rule) []Outcome {
	breaksDefault := slices.ContainsFunc(rules, func(r rule) bool { return r.name == s.Breaks && !r.strict })
	switch {
	case r.name == s.Breaks:
		return []Outcome{Fail}
	case r.strict && s.Name != "executor" && s.Name != "plain":
		return []Outcome{Pass, Fail, Inconclusive}
	case breaksDefault:
		// One fault should be one failure.
		return []Outcome{Pass, Inconclusive}
	case slices.Contains(s.Unsure, r.name) || r.name == "safe-to-share" && !raceDetector:
		return []Outcome{Inconclusive}
	}
	return []Outcome{Pass}
}

func catchOf(s specimen.Loop, verdicts []Verdict) saved.Catch {
	catch := saved.Catch{Specimen: s.Name, Breaks: s.Breaks}
	for i, v := range verdicts {
		switch {
		case rules[i].strict && v.Rule != s.Breaks:
		case v.Outcome == Fail:
			catch.CaughtBy = append(catch.CaughtBy, v.Rule)
		case v.Outcome == Inconclusive:
			catch.Unsure = append(catch.Unsure, v.Rule)
		}
	}
	return catch
}

func TestEveryRuleHasASpecimen(t *testing.T) {
	for _, r := range rules {
		if !slices.ContainsFunc(specimen.Loops(), func(s specimen.Loop) bool { return s.Breaks == r.name }) {
			t.Errorf("no specimen breaks %s", r.name)
		}
	}
}

func TestFailureReadsLikeAReview(t *testing.T) {
	for name, wants := range map[string][]string{
		"no-check-after-select": {
			"--- FAIL: TestChildChecks/no-attempt-after-cancel", "--- PASS: TestChildChecks/cancel-ends-wait",
			"of 64 series", "0s  attempt 1 fails", "0s  wait 100ms", "100ms  context ends", "100ms  attempt 2 starts on the ended context",
			"usual fix: check ctx.Err()", "-run '^TestChildChecks$/^no-attempt-after-cancel$' github.com/retrylab/retrylab/race\n",
		},
		"jitter-panics-on-tiny-range": {"the loop panics", "invalid argument to N", "loops_faulty.go"},
		"blocking-drain-after-stop":   {"still blocked", "drainsAfterStop", "--- PASS: TestChildChecks/stops-on-success"},
		"unbuffered-result":           {"--- FAIL: TestChildChecks/no-goroutine-left", "chan send"},
		"never-calls-op":              {"never calls op", "--- SKIP: TestChildChecks/sane-waits", "inconclusive: no series got that far"},
	} {
		out, failed := inChild(t, "TestChildChecks", name)
		missing := slices.DeleteFunc(wants, func(want string) bool { return strings.Contains(out, want) })
		if !failed || len(missing) > 0 {
			t.Errorf("%s: failed %v, missing %q in\n%s", name, failed, missing, cmp.Or(out, "no output"))
		}
	}
}
