package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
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
	m.Run()
}

type result struct {
	stdout, stderr string
	exitCode       int
}

// run runs a command in testdata.
func run(t *testing.T, name string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "testdata", &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func readmeOutput(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/readme-output.txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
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
		{"./brokentest/...", 0, ""},
		{"./tagged", 0, ""},
		{"-tags extra ./tagged", 3, "extra.go:12:3: cancel-ends-wait"},
		{"./absent", 1, "absent"},
		{"example/absent/...", 1, "matched no packages"},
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

func TestVerdictDoesNotDependOnEarlierRuns(t *testing.T) {
	// go vet's cache is keyed by the directory too, so it has never seen this copy.
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	faulty := result{stderr: readmeOutput(t), exitCode: 3}
	t.Chdir(dir)
	for i, pkg := range []string{"./caller", "./upload", "./caller"} {
		want := map[string]result{"./upload": faulty}[pkg]
		if got := run(t, retryvet, pkg); got != want {
			t.Errorf("run %d, on %s: got %+v\nwant %+v", i+1, pkg, got, want)
		}
	}
}

// The go command refuses to install a module that has a replace directive.
func TestModuleCanBeInstalledFromAURL(t *testing.T) {
	text, err := os.ReadFile("go.mod")
	if err != nil || strings.Contains(string(text), "replace") {
		t.Errorf("go.mod: %v\n%s", err, text)
	}
}
