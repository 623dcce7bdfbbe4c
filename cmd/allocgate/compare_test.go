package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func allocgate(ctx context.Context, stdin string, args ...string) (exit int, output string) {
	var out strings.Builder
	exit = console{strings.NewReader(stdin), &out, &out}.main(ctx, args)
	return exit, out.String()
}

func expect(t *testing.T, stdin, command string, wantExit int, wants ...string) string {
	t.Helper()
	exit, out := allocgate(t.Context(), stdin, strings.Fields(command)...)
	if exit != wantExit {
		t.Errorf("allocgate %s: exit %d, want %d\n%s", command, exit, wantExit, out)
	}
	for _, want := range wants {
		if !strings.Contains(out, want) {
			t.Errorf("allocgate %s: no %q in\n%s", command, want, out)
		}
	}
	return out
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestCompare(t *testing.T) {
	t.Chdir(t.TempDir())
	const a27, a28 = "BenchmarkA 9 5 ns/op 27 allocs/op\n", "BenchmarkA 9 5 ns/op 28 allocs/op\n"
	const b = "BenchmarkB 9 5 ns/op 0 allocs/op\n"
	write(t, "old", a27+b)

	expect(t, a27+b, "compare old -", exitPass, "PASS", "Reproduce: allocgate compare old -")
	if out := expect(t, a28+b, "compare old -", exitRegression, "FAIL", "27 → 28"); strings.Contains(out,
		"BenchmarkB") {
		t.Errorf("an unchanged row is listed:\n%s", out)
	}
	expect(t, a28+b, "compare - old", exitPass, "improved")
	expect(t, a28+b, "compare old - -tolerance 5%", exitPass)
	expect(t, a28+b, "compare -filter B$ old -", exitPass)
	expect(t, a27, "compare old -", exitUnusable, "old:2: BenchmarkB is missing")
	expect(t, a27, "compare -allow-removed BenchmarkB old -", exitPass, "removed")
	expect(t, "", "compare -format json old -", exitUnusable, `"verdict":"unusable"`, "no benchmark results")
	expect(t, "", "compare old absent", exitUnusable, "absent")
	expect(t, "", "compare old .", exitUnusable, "directory")

	expect(t, a28+b, "compare -format json -o verdict old -", exitRegression, "FAIL")
	if saved, err := os.ReadFile("verdict"); !strings.Contains(string(saved), `"verdict":"regression"`) {
		t.Errorf("saved %q, %v", saved, err)
	}
	expect(t, a27+b, "compare -o absent/verdict old -", exitUnusable, "absent/verdict")
}

func TestUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "old", "")
	expect(t, "", "-h", exitPass, "allocgate run -base origin/main", "-allow-removed", "-locate")
	expect(t, "", "run -h", exitPass, "-benchtime")
	for command, want := range map[string]string{
		"":                            "want a command",
		"judge":                       "unknown command",
		"compare old":                 "two files",
		"compare - -":                 "only one",
		"compare -format xml a b":     "-format",
		"compare -filter ( a b":       "-filter",
		"compare -tolerance NaN a b":  "percentage",
		"compare -o ./old old b":      "overwrite",
		"compare -allow-removed= a b": "empty pattern",
		"compare -col /impl a b":      "-format markdown",
		"run -base=":                  "want a ref",
		"run -base a -count 0":        "-count",
		"run -base a -benchtime 5":    "-benchtime",
	} {
		expect(t, "", command, exitUnusable, want)
	}
}

func TestOutputDamagesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	const log = "BenchmarkA 9 5 ns/op 27 allocs/op\n"
	for _, name := range []string{"old", "new", "m.go", "summary"} {
		write(t, name, log)
	}
	expect(t, log, "compare -o new old -", exitUnusable, "may be the input")
	expect(t, "", "run -base HEAD -o m.go", exitUnusable, "overwrite an input")
	t.Setenv("GITHUB_STEP_SUMMARY", "summary")
	expect(t, "", "compare -o summary old new", exitPass)
	for name, want := range map[string]string{"new": log, "m.go": log, "summary": log + "PASS"} {
		if got, err := os.ReadFile(name); !strings.HasPrefix(string(got), want) {
			t.Errorf("%s is now %q, %v", name, got, err)
		}
	}
}

func TestCompareReadsTheAcceptFileAtTheTop(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, ".git", "")
	write(t, "sub/old", "BenchmarkA 9 5 ns/op 0 allocs/op\n")
	t.Chdir("sub")
	const risen = "BenchmarkA 9 5 ns/op 1 allocs/op\n"
	write(t, "../.allocgate-accept", "\xff\xfe"+strings.Join(strings.Split("BenchmarkA in UTF-16", ""), "\x00")+"\x00")
	expect(t, risen, "compare old -", exitPass, "but for 1 accepted", "BenchmarkA: in UTF-16 (the line has no ceiling)")
	write(t, "../.allocgate-accept", strings.Repeat("#\n", 1<<20))
	expect(t, risen, "compare old -", exitUnusable, "limit of 1 MB")
}
