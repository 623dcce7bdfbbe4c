package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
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
	const a27, a28, b = "BenchmarkA 9 5 ns/op 27 allocs/op\n", "BenchmarkA 9 5 ns/op 28 allocs/op\n", "BenchmarkB 9 5 ns/op 0 allocs/op\n"
	write(t, "old", a27+b)

	expect(t, a27+b, "compare old -", exitPass, "PASS", "Reproduce: allocgate compare old -")
	if out := expect(t, a28+b, "compare old -", exitRegression, "FAIL", "27", "28", "+1"); strings.Contains(out, "BenchmarkB") {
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

func Example() {
	exit, _ := allocgate(context.Background(), "", "compare", "-", os.DevNull)
	fmt.Println("two empty logs exit with", exit)
	// Output: two empty logs exit with 2
}

// BenchmarkCompare reads two logs of the given number of lines each. process-MB
// is all the memory that the process has taken from the system so far.
func BenchmarkCompare(b *testing.B) {
	for _, lines := range []int{100_000, 1_000_000} {
		for _, samples := range []int{10, 1} {
			b.Run(fmt.Sprintf("lines=%d/samples=%d", lines, samples), func(b *testing.B) {
				name := filepath.Join(b.TempDir(), "log")
				var text strings.Builder
				for i := range lines {
					fmt.Fprintf(&text, "BenchmarkCase/n=%d-2 \t 1000000\t %d.5 ns/op\t 64 B/op\t 2 allocs/op\n", i/samples, 100+i%7)
				}
				write(b, name, text.String())
				text.Reset()
				for b.Loop() {
					if exit := (console{nil, io.Discard, os.Stderr}).main(b.Context(), []string{"compare", name, name}); exit != exitPass {
						b.Fatalf("exit %d", exit)
					}
				}
				var mem runtime.MemStats
				runtime.ReadMemStats(&mem)
				b.ReportMetric(float64(mem.Sys)/1e6, "process-MB")
			})
		}
	}
}
