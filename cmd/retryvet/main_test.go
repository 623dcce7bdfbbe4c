package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// retryvet is the path of the command under test.
var retryvet string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "retryvet")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	retryvet = filepath.Join(dir, "retryvet")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", retryvet, ".").CombinedOutput(); err != nil {
		log.Panicf("go build: %v\n%s", err, out)
	}
	// The modules under test are not in the project's workspace.
	if err := os.Setenv("GOWORK", "off"); err != nil {
		log.Panic(err)
	}
	m.Run()
}

type result struct {
	stdout, stderr string
	exitCode       int
}

// run runs a command in testdata.
func run(t *testing.T, name string, args ...string) result {
	t.Helper()
	return runIn(t, "testdata", name, args...)
}

func runIn(t *testing.T, dir, name string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func readmeOutput(t *testing.T) string {
	t.Helper()
	return readFile(t, "testdata/readme-output.txt")
}

func TestPrintsWhatTheReadmeShows(t *testing.T) {
	want := result{stderr: readmeOutput(t), exitCode: 3}
	if got := run(t, retryvet, "./upload"); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestRunsUnderGoVet(t *testing.T) {
	got := run(t, "go", "vet", "-vettool="+retryvet, "./upload", "./clean")
	if got.exitCode != 1 || !strings.Contains(got.stderr, readmeOutput(t)) || strings.Contains(got.stderr, "clean") {
		t.Errorf("got %+v, want the findings in upload alone, and exit code 1", got)
	}
}

func TestListIsOutputAndNoFailure(t *testing.T) {
	want := result{stdout: "clean/clean.go:7:2: retry loop: limit none seen; wait 1s\n" +
		"upload/upload.go:10:2: retry loop: limit 3 attempts; wait 1s; breaks cancel-ends-wait, no-wait-after-last\n"}
	if got := run(t, retryvet, "-list", "./clean", "./upload"); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestJSONHasTheFaultAsCategory(t *testing.T) {
	var byPackage map[string]map[string][]struct{ Category string }
	got := run(t, retryvet, "-json", "./upload")
	if err := json.Unmarshal([]byte(got.stdout), &byPackage); err != nil {
		t.Fatalf("%v in %+v", err, got)
	}
	if found := byPackage["example/upload"]["retryvet"]; len(found) != 2 || found[0].Category != "cancel-ends-wait" {
		t.Errorf("got %+v", got)
	}
}

func TestExitCodes(t *testing.T) {
	for _, c := range []struct {
		args     string
		exitCode int
		stderr   string
	}{
		{"./clean", 0, ""},
		{"-tests ./clean", 3, "clean_test.go:10:3: cancel-ends-wait"},
		{"./broken ./clean", 1, "undefined: missing"},
		{"./broken ./upload", 1, "no-wait-after-last"},
		{"./unloadable ./upload", 1, "no-wait-after-last"},
		{"./unloadable ./clean", 1, "not checked: example/unloadable: "},
		{"./brokentest/...", 0, ""},
		{"-tests ./brokentest/...", 1, "not checked"},
		{"upload/upload.go", 3, "cancel-ends-wait"},
		{"./tagged", 0, ""},
		{"-tags extra ./tagged", 3, "extra.go:12:3: cancel-ends-wait"},
		{"./absent", 1, "absent"},
		{"example/absent/...", 1, "matched no packages"},
		{"./clean example/absent/...", 1, "matched no packages"},
		{"-base= ./clean", 2, "want a ref"},
		{"-base no-such-ref ./clean", 1, "-base "},
		{"-list -fix ./clean", 2, "-list gives no findings"},
		{"-json -diff ./clean", 2, "only one of"},
		{"-sarif absent/file ./clean", 1, "absent/file"},
		{"", 2, "Usage"},
		{"-typo ./clean", 2, "-typo"},
		{"./clean -ties", 2, "put -ties before the packages"},
	} {
		got := run(t, retryvet, strings.Fields(c.args)...)
		if got.exitCode != c.exitCode || !strings.Contains(got.stderr, c.stderr) {
			t.Errorf("retryvet %s: got %+v, want exit code %d and %q", c.args, got, c.exitCode, c.stderr)
		}
	}
}

// newModule writes files into a new directory, beside a go.mod. No cache has seen them there.
func newModule(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "go.mod"), "module example\n\ngo 1.25\n")
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// expect fails unless the output has each text. One that starts with "!" must be absent.
func (r result) expect(t *testing.T, exitCode int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		unwanted, isUnwanted := strings.CutPrefix(text, "!")
		if r.exitCode != exitCode || strings.Contains(r.stdout+r.stderr, unwanted) == isUnwanted {
			t.Fatalf("got %+v\nwant exit code %d and %q", r, exitCode, texts)
		}
	}
}

func TestVerdictDoesNotDependOnEarlierRuns(t *testing.T) {
	dir := newModule(t, map[string]string{
		"upload/upload.go": readFile(t, "testdata/upload/upload.go"), "caller/caller.go": readFile(t, "testdata/caller/caller.go"),
	})
	runIn(t, dir, retryvet, "./caller").expect(t, 0)
	runIn(t, dir, retryvet, "./upload").expect(t, 3, readmeOutput(t))
	runIn(t, dir, retryvet, "./caller").expect(t, 0)

	runIn(t, dir, "go", "vet", "-vettool="+retryvet, "./caller")
	runIn(t, dir, "go", "vet", "-vettool="+retryvet, "./upload").expect(t, 1, readmeOutput(t))
}

func TestAMissingEmbeddedFileStopsNoOtherPackage(t *testing.T) {
	dir := newModule(t, map[string]string{
		"upload/upload.go": readFile(t, "testdata/upload/upload.go"),
		"web/web.go":       "package web\n\nimport \"embed\"\n\n//go:embed dist\nvar Files embed.FS\n",
		"main.go":          "package main\n\nimport _ \"example/web\"\n\nfunc main() {}\n",
	})
	runIn(t, dir, retryvet, "./...").expect(t, 1, readmeOutput(t), "example/web: pattern dist", "example: pattern dist")
}

func TestNestedModules(t *testing.T) {
	dir := newModule(t, map[string]string{
		"root.go":             "package root\n",
		"plugin/go.mod":       "module example/plugin\n\ngo 1.25\n",
		"plugin/upload.go":    readFile(t, "testdata/upload/upload.go"),
		"tools/go.mod":        "module tools\n\ngo 1.25\n",
		"testdata/mod/go.mod": "not read",
	})
	runIn(t, dir, retryvet, "./...").expect(t, 0, "pass -all-modules to check them: plugin, tools\n")
	runIn(t, dir, retryvet, "-all-modules", "./...").expect(t, 3, "plugin/upload.go:14:3", "!left out")
	runIn(t, dir, retryvet, "-all-modules", "./plugin/...").expect(t, 3, "plugin/upload.go:14:3")

	t.Setenv("GOWORK", "")
	writeFile(t, filepath.Join(dir, "go.work"), "go 1.25\n\nuse .\n")
	runIn(t, dir, retryvet, "-all-modules", "./...").expect(t, 3, "plugin/upload.go:14:3")

	if err := errors.Join(os.Remove(filepath.Join(dir, "go.work")), os.Remove(filepath.Join(dir, "go.mod"))); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, retryvet, "./...").expect(t, 1, "pass -all-modules")
	runIn(t, dir, retryvet, "-all-modules", "./...").expect(t, 3, "plugin/upload.go:14:3")
}

// wrapGo puts a go command first on PATH that runs some lines of shell, and then the real one, which is $GO.
func wrapGo(t *testing.T, lines string) {
	t.Helper()
	actual, err := exec.LookPath("go")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs a shell")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\n"+lines+"\nexec \"$GO\" \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GO", actual)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestOtherGoCommands(t *testing.T) {
	t.Run("reports on stderr, as Go 1.25's", func(t *testing.T) {
		wrapGo(t, `[ "$1" = vet ] && echo "# example/upload" >&2 && exec "$GO" "$@" >&2`)
		if got, want := run(t, retryvet, "./upload"), (result{stderr: readmeOutput(t), exitCode: 3}); got != want {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	})
	t.Run("silent", func(t *testing.T) {
		wrapGo(t, `[ "$1" = vet ] && exit 0`)
		run(t, retryvet, "./clean").expect(t, 1, "example/clean: it gave no report")
	})
	t.Run("newer", func(t *testing.T) {
		wrapGo(t, `[ "$1" = env ] && echo go1.999.1 && exit`)
		got := run(t, retryvet, "./clean")
		if got.expect(t, 1, "install it again with go1.999"); strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("want one line, got %q", got.stderr)
		}
	})
}

func TestSignalLeavesNoFiles(t *testing.T) {
	scratch := t.TempDir()
	wrapGo(t, `[ "$1" = vet ] && touch "$GOTMPDIR/work" && kill -TERM $PPID && exec sleep 60`)
	t.Setenv("TMPDIR", scratch)
	run(t, retryvet, "./clean").expect(t, 1, "interrupted")
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left: %v, %v", left, err)
	}
}

func TestReportsForReviews(t *testing.T) {
	dir := newModule(t, map[string]string{"up_load/upload.go": readFile(t, "testdata/upload/upload.go"), "summary.md": "Earlier.\n"})
	runIn(t, dir, "git", "init").expect(t, 0)
	t.Setenv("GITHUB_STEP_SUMMARY", "../summary.md")
	runIn(t, filepath.Join(dir, "up_load"), retryvet, "-annotations", "-sarif", "../found.sarif", "-markdown", "../summary.md", ".").
		expect(t, 3, "::error file=up_load/upload.go,line=14,col=3,title=retryvet%3A cancel-ends-wait::time.Sleep goes on")
	result{stdout: readFile(t, dir, "summary.md")}.expect(t, 0, "Earlier.\n### retryvet: 2 findings\n", "| up\\_load/upload.go:14 | `cancel-ends-wait` |")
	result{stdout: readFile(t, dir, "found.sarif")}.expect(t, 0,
		`"uri": "up_load/upload.go"`, `"startLine": 14`, `"ruleId": "no-wait-after-last"`, `"executionSuccessful": true`)
}

// The go command refuses to install a module that has a replace directive.
func TestModuleCanBeInstalledFromAURL(t *testing.T) {
	text, err := os.ReadFile("go.mod")
	if err != nil || strings.Contains(string(text), "replace") {
		t.Errorf("go.mod: %v\n%s", err, text)
	}
}
