package race_test

import (
	"encoding/json"
	"flag"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/race"
	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/rules"
	"github.com/retrylab/retrylab/race/internal/specimen"
)

var specimenRuns = flag.Int("specimen.runs", 1, "times to check each specimen")

// expectation is what the verdicts on a specimen must be.
type expectation struct {
	name, breaks, part string
	unsure             []string
	undecidable        bool
	// racy says that package testing fails the specimen's test, for a data race.
	racy bool
}

func TestSpecimens(t *testing.T) {
	var catches evidence.LoopCatches
	for _, s := range specimen.Loops() {
		t.Run(s.Name, func(t *testing.T) {
			if s.NeedsDetector && !drive.RaceDetector {
				t.Skip("needs -race")
			}
			want := expectation{s.Name, s.Breaks, s.Part, s.Unsure, s.Undecidable, s.NeedsDetector}
			catches = append(catches, want.hold(t, "TestAloneEvaluates"))
		})
	}
	evidence.Save(t, catches)
}

func TestClientSpecimens(t *testing.T) {
	var catches evidence.ClientCatches
	for _, s := range specimen.Clients() {
		t.Run(s.Name, func(t *testing.T) {
			want := expectation{name: s.Name, breaks: s.Breaks, part: s.Part, unsure: s.Unsure, undecidable: s.Undecidable}
			catches = append(catches, want.hold(t, "TestAloneEvaluatesHTTP"))
		})
	}
	evidence.Save(t, catches)
}

// hold runs the test on the specimen, and holds its verdicts to the expectation.
func (e expectation) hold(t *testing.T, test string) evidence.Catch {
	var verdicts []race.Verdict
	for range *specimenRuns {
		verdicts = verdictsAlone(t, test, e.name, e.racy)
		for _, v := range verdicts {
			if want := e.outcomes(v.Rule); !slices.Contains(want, v.Outcome) {
				t.Errorf("%s: %s, want %v\n%s", v.Rule, v.Outcome, want, v.Detail)
			}
			partFails := func(p race.Verdict) bool { return p.Rule == e.breaks+"/"+e.part && p.Outcome == race.Fail }
			if v.Rule == e.breaks && len(v.Parts) > 0 && !slices.ContainsFunc(v.Parts, partFails) {
				t.Errorf("%s/%s did not fail:\n%s", e.breaks, e.part, v.Detail)
			}
		}
	}

	catch := evidence.Catch{Specimen: e.name, Breaks: e.breaks}
	for _, v := range verdicts {
		switch {
		case isStrict(v.Rule) && v.Rule != e.breaks:
		case v.Outcome == race.Fail:
			catch.CaughtBy = append(catch.CaughtBy, v.Rule)
		case v.Outcome == race.Inconclusive:
			catch.Unsure = append(catch.Unsure, v.Rule)
		}
	}
	return catch
}

func verdictsAlone(t *testing.T, test, name string, wantFailure bool) (verdicts []race.Verdict) {
	t.Helper()
	out, failed := runAlone(t.Context(), test, name)
	_, text, _ := strings.Cut(out, verdictsMark)
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&verdicts); err != nil || failed != wantFailure {
		t.Fatalf("%s failed: %v; decoding its verdicts: %v\n%s", test, failed, err, out)
	}
	return verdicts
}

func (e expectation) outcomes(rule string) []race.Outcome {
	keepsStrictRules := e.name == "executor" || e.name == "plain"
	needsDetector := rule == "safe-to-share" && !drive.RaceDetector
	switch {
	case rule == e.breaks:
		return []race.Outcome{race.Fail}
	case isStrict(rule) && !keepsStrictRules:
		return []race.Outcome{race.Pass, race.Fail, race.Inconclusive}
	case e.breaks != "" && !isStrict(e.breaks):
		// One fault should be one failure.
		return []race.Outcome{race.Pass, race.Inconclusive}
	case e.undecidable, needsDetector, slices.Contains(e.unsure, rule):
		return []race.Outcome{race.Inconclusive}
	}
	return []race.Outcome{race.Pass}
}

func isStrict(rule string) bool {
	return slices.ContainsFunc(rules.ForLoop(), func(r rules.Rule) bool { return r.Is(rule) && r.Strict })
}

func TestEveryRuleHasASpecimen(t *testing.T) {
	for _, r := range rules.ForLoop() {
		if !slices.ContainsFunc(specimen.Loops(), func(s specimen.Loop) bool { return path.Join(s.Breaks, s.Part) == r.Name }) {
			t.Errorf("no loop breaks %s", r.Name)
		}
	}
	for _, r := range rules.ForClient() {
		if !slices.ContainsFunc(specimen.Clients(), func(s specimen.Client) bool { return path.Join(s.Breaks, s.Part) == r.Name }) {
			t.Errorf("no client breaks %s", r.Name)
		}
	}
}
