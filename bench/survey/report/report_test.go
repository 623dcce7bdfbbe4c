package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/story"
)

const root = "../../.."

var (
	svgText = regexp.MustCompile(`>[^<>]*</text>`)
	link    = regexp.MustCompile(`\]\(([^)#]*)[^)]*\)`)
)

func disagreements(t *testing.T, evidence string) (names []string) {
	out, err := render(t.Context(), evidence)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range out {
		got, err := os.ReadFile(filepath.Join(root, name))
		if strings.HasSuffix(name, ".svg") {
			// Coordinates can differ in the last digit between processors.
			got, want = bytes.Join(svgText.FindAll(got, -1), nil), bytes.Join(svgText.FindAll(want, -1), nil)
		}
		if err != nil || !bytes.Equal(got, want) {
			names = append(names, name)
		}
	}
	return names
}

func TestReportAgreesWithResults(t *testing.T) {
	if names := disagreements(t, root+"/results"); names != nil {
		t.Errorf("%v disagree with the evidence in results/; run make report, "+
			"or go -C bench/survey run ./report after editing a template", names)
	}
}

func editedEvidence(t *testing.T, name, old, replacement string) string {
	_, raw, err := load(root + "/results")
	if err != nil {
		t.Fatal(err)
	}
	raw["results/"+name] = bytes.Replace(raw["results/"+name], []byte(old), []byte(replacement), 1)
	dir := t.TempDir()
	for path, content := range raw {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAChangedFigureIsNoticed(t *testing.T) {
	edited := editedEvidence(t, "soak.json", `"Duplicates": 0`, `"Duplicates": 1`)
	if names := disagreements(t, edited); !slices.Contains(names, "REPORT.md") {
		t.Errorf("only %v disagree", names)
	}
}

func TestAFailedRunPublishesNothing(t *testing.T) {
	dest := t.TempDir()
	err := regenerate(t.Context(), dest, editedEvidence(t, "scale.txt", "PASS", "FAIL"))
	if written, _ := os.ReadDir(dest); err == nil || len(written) > 0 {
		t.Errorf("got %v, and wrote %v", err, written)
	}
}

func TestReportIsShortAndPlain(t *testing.T) {
	text, err := os.ReadFile(root + "/REPORT.md")
	if err != nil {
		t.Fatal(err)
	}
	if len(text) > 16_000 {
		t.Errorf("REPORT.md has %d bytes, more than 16 KB; move detail to a page in results/", len(text))
	}
	prose := link.ReplaceAll(text, nil)
	if words := regexp.MustCompile(`(?i)\b(story|stories|specimens?|kit|floor)\b`).FindAll(prose, -1); words != nil {
		t.Errorf("REPORT.md has words that a reader does not know: %q", words)
	}
	for _, target := range link.FindAllSubmatch(text, -1) {
		if _, err := os.Stat(filepath.Join(root, string(target[1]))); err != nil {
			t.Errorf("a link is broken: %v", err)
		}
	}
}

func TestTooFewRoundsGiveNoRatio(t *testing.T) {
	rounds := func(ratios ...float64) table {
		return table{[]*benchmark{{"s", "lib", map[string][]float64{story.RatioUnit: ratios}}}}
	}
	if got, err := rounds(1.3, 1.0, 1.1, 1.1, 1.2, 0.9).Against("s", "lib"); got.String() != "1.10 (0.90–1.30)" {
		t.Errorf("six rounds gave %v, %v", got, err)
	}
	if got, err := rounds(1, 1, 1).Against("s", "lib"); err == nil {
		t.Errorf("three rounds gave %v", got)
	}
}

func TestAccuracyIsSummedOverRepositories(t *testing.T) {
	a := accuracy{Unseen: []vetted{{[]labelled{{"b", true}, {"a", false}}}, {}, {[]labelled{{"b", true}}}}}
	if got, want := a.ByRule(), []precision{{"a", 0, 1}, {"b", 2, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, want := a.Total(), (precision{"", 2, 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoLossIsClaimedWhereThereIsNone(t *testing.T) {
	r, out, err := load(root + "/results")
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range r.Paired.benchmarks {
		ratios := b.samples[story.RatioUnit]
		copy(ratios, slices.Repeat([]float64{0.5}, len(ratios)))
	}
	if err := r.writePages(out); err != nil {
		t.Fatal(err)
	}
	text := string(out["REPORT.md"])
	if !strings.Contains(text, "A library is faster on 0 of") || strings.Contains(text, "lower median") {
		t.Errorf("with every ratio at 0.5, the report is\n%s", text)
	}
}
