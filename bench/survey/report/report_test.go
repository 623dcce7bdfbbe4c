package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

var svgText = regexp.MustCompile(`>[^<>]*</text>`)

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
		t.Errorf("%v disagree with the evidence in results/; run make report, or go -C bench/survey run ./report after editing the template", names)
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
	if names := disagreements(t, editedEvidence(t, "soak.json", `"Duplicates": 0`, `"Duplicates": 1`)); !slices.Contains(names, "REPORT.md") {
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

func Example() {
	fmt.Println(ratioOf([]float64{9, 10, 30}, []float64{10, 10, 20}))
	// Output: 1.000x (0.90 to 1.50) <nil>
}
