package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// The two tools name a fault alike, and what one writes the other proves, the tie included.
func TestFixedLoopsPassRaceCheck(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := newModule(t, map[string]string{
		"go.work":       fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root),
		"loops.go":      readFile(t, "testdata/proved/loops.go"),
		"loops_test.go": readFile(t, "testdata/proved/loops_test.go"),
	})
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	runIn(t, dir, "go", "test", "-vet=off", ".").expect(t, 1, "FAIL: TestSleeps/cancel-ends-wait", "FAIL: TestSleeps/no-wait-after-last",
		"FAIL: TestBreaks/no-attempt-after-cancel", "FAIL: TestRecurses/cancel-ends-wait")
	runIn(t, dir, retryvet, "-fix", ".").expect(t, 0, "fixed 5 findings in loops.go")
	runIn(t, dir, "go", "test", "-vet=off", ".").expect(t, 0)
}

func TestDiffShowsWhatFixDoes(t *testing.T) {
	before := readFile(t, "testdata/upload/upload.go")
	dir := newModule(t, map[string]string{"upload.go": before})
	diff := runIn(t, dir, retryvet, "-diff", ".")
	if diff.expect(t, 3); readFile(t, dir, "upload.go") != before {
		t.Fatal("-diff changed the file")
	}
	patched := newModule(t, map[string]string{"upload.go": before, "fixes.diff": diff.stdout})
	runIn(t, patched, "git", "apply", "fixes.diff").expect(t, 0)
	runIn(t, dir, retryvet, "-fix", ".").expect(t, 0)
	if got, want := readFile(t, patched, "upload.go"), readFile(t, dir, "upload.go"); got != want || got == before {
		t.Errorf("the diff gives\n%s\nand -fix\n%s", got, want)
	}
}

func TestFixKeepsHowAFileIsSaved(t *testing.T) {
	asOnWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	text := readFile(t, "testdata/upload/upload.go")
	text = strings.Replace(text, "time.Second)", "time.Second) // Rest.", 1)
	dir := newModule(t, map[string]string{"plain/upload.go": text, "windows/upload.go": asOnWindows(text)})
	runIn(t, dir, retryvet, "-fix", "./...").expect(t, 0)
	if got, want := readFile(t, dir, "windows/upload.go"), asOnWindows(readFile(t, dir, "plain/upload.go")); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
