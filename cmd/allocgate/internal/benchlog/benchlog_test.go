package benchlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = "goos: linux\ngoarch: arm64\npkg: post/label\ncpu: Ampere\n" +
	"BenchmarkPrint-4   \t    5000\t       210.5 ns/op\t      48 B/op\t       3 allocs/op\n" +
	"BenchmarkPrint-4   \t    5000\t       199.0 ns/op\t      48 B/op\t       3 allocs/op\n" +
	"BenchmarkScan/wait-100-4   \t100000000\t         9.1 ns/op\t       0 B/op\t       0 allocs/op\n" +
	"PASS\nok  \tpost/label\t1.204s\n"

func describe(log *Log) string {
	var b strings.Builder
	for _, bench := range log.Benchmarks {
		fmt.Fprintln(&b, bench.Package, bench.Name, bench.Units)
	}
	return b.String()
}

func eachLine(text string, prefix func(i int) string) string {
	var b strings.Builder
	for i, line := range strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n") {
		b.WriteString(prefix(i) + line)
	}
	return b.String() + "\n"
}

func asJSON(text string) string {
	var b strings.Builder
	for _, piece := range regexp.MustCompile(`[^\t\n]*[\t\n]`).FindAllString(text, -1) {
		for _, event := range []testEvent{{Action: "output", Package: "post/label", Output: piece},
			{Action: "output", Package: "post/other", Output: "x\n"}} {
			line, _ := json.Marshal(event)
			fmt.Fprintf(&b, "%s\n", line)
		}
	}
	return b.String()
}

func afterNames(inserted string) string {
	return strings.ReplaceAll(clean, "-4   \t", "-4   \t"+inserted)
}

func beforeResults(inserted string) string {
	return strings.Replace(clean, "Benchmark", inserted+"Benchmark", 1)
}

func savedForms() map[string]string {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	timestamp := func(i int) string { return fmt.Sprintf("2031-01-09T08:00:%02d.%dZ ", i, 7*i) }
	logged := afterNames("dialling\n")
	return map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"trailing spaces":  strings.ReplaceAll(clean, "\n", "  \n"),
		"tabs as spaces":   strings.ReplaceAll(logged, "\t", "    "),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"Latin-1 log":      beforeResults("caf\xe9\n"),
		"timestamps":       eachLine(logged, timestamp),
		"a job called Benchmark": eachLine(logged,
			func(i int) string { return "Benchmark\tRun BenchmarkAll\t" + timestamp(i) }),
		"padded prefix": eachLine(logged,
			func(i int) string { return fmt.Sprintf("[%5.1f] ", 15*float64(i)) }),
		"docker build":               eachLine(logged, func(i int) string { return fmt.Sprintf("#12 %d.25 ", i) }),
		"compose":                    eachLine(logged, func(int) string { return "bench-1  | " }),
		"prefix with no gap":         eachLine(logged, func(int) string { return "bench|" }),
		"indented":                   eachLine(logged, func(int) string { return "    " }),
		"prefix that changes shape":  eachLine(clean, func(i int) string { return strings.Repeat("1:", i/4) + "00 " }),
		"colour":                     regexp.MustCompile(`\S+`).ReplaceAllString(clean, "\x1b[1;32m$0\x1b[0m"),
		"-v":                         beforeResults("BenchmarkPrint\n    label_test.go:9: BenchmarkPrint 10 5 ns/op\n"),
		"-json":                      asJSON(logged),
		"-json with timestamps":      eachLine(asJSON(clean), timestamp),
		"log in the line":            afterNames("3 workers\nretry 1 2 times\nrecovered from panic: x\nPASS\n"),
		"log with no newline":        afterNames("warming up..."),
		"log that names a benchmark": afterNames("in BenchmarkOther\nBenchmarkOther is next\n"),
		"JSON log":                   beforeResults(`{"Action":"login","user":1}` + "\n"),
		"stray configuration":        beforeResults("seed: 42\nBenchmarking now\n"),
		"numbers logged in the line": afterNames("100 4096 bytes/op\nsize\t100\t4096 bytes\n"),
		"event-like log in the line": afterNames(`{"Action":"run","Package":"x"}` + "\n"),
		"a recovered panic":          afterNames("panic: recovered\n"),
		"tput colour":                strings.ReplaceAll(clean, "\n", "\x1b(B\x1b[m\n"),
		"another container's line": eachLine(strings.Replace(logged, "goarch", "ready\ngoarch", 1),
			func(int) string { return "db-1 | " }),
		"a CI step's env block":    "  goos: linux\n  goarch: amd64\n" + clean,
		"an env block, then -json": "  goos: linux\n  goarch: amd64\n" + asJSON(clean),
		"other JSON after -json":   asJSON(clean) + `  "Action": "s3:PutObject",`,
		"long line":                beforeResults(strings.Repeat("x ", 1<<20) + "\n"),
		"long log in the line":     afterNames(strings.Repeat("x", 1<<17)),
	}
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	const want = "post/label BenchmarkPrint-4 [{ns/op [210.5 199]} {B/op [48 48]} {allocs/op [3 3]}]\n" +
		"post/label BenchmarkScan/wait-100-4 [{ns/op [9.1]} {B/op [0]} {allocs/op [0]}]\n"
	forms := savedForms()
	forms["clean"] = clean
	for name, text := range forms {
		log, err := Read(strings.NewReader(text), "f")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(log); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestUnusableInputNamesCauseAndLine(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }
	for _, c := range []struct{ text, want string }{
		{edit("PASS", "--- FAIL: BenchmarkScan-4\nPASS"), "f:8: the run failed"},
		{afterNames("--- FAIL: BenchmarkPrint-4\n"), "f:5: the run failed"},
		{afterNames("panic: boom\n\ngoroutine 7 [running]:\n"), "f:5: the run failed"},
		{edit("PASS\nok  \tpost/label\t1.204s", "fatal error: out of memory"), "f:8: the run failed"},
		{"FAIL\tpost/api [build failed]\n" + clean, "f:1: the run failed"},
		{eachLine("FAIL\tpost/api\t0.01s\n"+clean, func(int) string { return "[ci] " }), "f:1: the run failed"},
		{eachLine(clean+"panic: late\n", func(int) string { return "[ci] " }), "f:10: the run failed"},
		{asJSON(clean) + `{"Action":"fail","Package":"post/api"}`, "the run failed in post/api"},
		{asJSON(clean) + `{"Action":"output","Pack`, "damaged or cut off"},
		{asJSON(clean) + `{"Action":"start","Package":"post/api"}`, "post/api starts and never ends"},
		{edit("3 allocs/op", "NaN allocs/op"), "f:5: BenchmarkPrint-4: NaN allocs/op"},
		{edit("199.0", "+Inf"), "f:6: BenchmarkPrint-4: +Inf ns/op"},
		{edit("48 B/op", "-48 B/op"), "f:5: BenchmarkPrint-4: -48 B/op"},
		{edit("210.5", "210,5"), "f:5: BenchmarkPrint-4: the result line is damaged"},
		{edit("\t      48 B/op\t       3 allocs/op", ""), "f:6: BenchmarkPrint-4: only some of its results"},
		{edit("BenchmarkPrint-4   \t", ""), "f:5: these measurements have no benchmark name"},
		{edit("PASS\nok  \tpost/label\t1.204s\n", "") + clean, "f:9: cut off"},
	} {
		if _, err := Read(strings.NewReader(c.text), "f"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, from\n%.600s", err, c.want, c.text)
		}
	}
}

func TestNoCutOffRunIsAccepted(t *testing.T) {
	for _, text := range []string{clean, asJSON(clean)} {
		for end := range strings.Index(text, "PASS") {
			if log, err := Read(strings.NewReader(text[:end]), "f"); err == nil && log.CheckNotEmpty() == nil {
				t.Fatalf("accepted:\n%s", text[:end])
			}
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	p[0] = '\n'
	return len(p), nil
}

func TestInputPastTheLimitIsRefused(t *testing.T) {
	sparse, err := os.Create(filepath.Join(t.TempDir(), "huge"))
	if err != nil {
		t.Fatal(err)
	}
	if err := sparse.Truncate(MaxSize + 1); err != nil {
		t.Fatal(err)
	}
	for _, r := range []io.Reader{sparse, endless{}} {
		if _, err := Read(r, "f"); err == nil || !strings.Contains(err.Error(), "limit of 256 MB") {
			t.Errorf("%T: got %v", r, err)
		}
	}
	if at, _ := sparse.Seek(0, io.SeekCurrent); at != 0 || sparse.Close() != nil {
		t.Errorf("read %d bytes of a file whose size was known", at)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text[:min(len(text), 4000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text), "f")
		if err != nil {
			if p, ok := errors.AsType[*Problem](err); !ok || p.Line == 0 {
				t.Fatalf("an error with no line: %v", err)
			}
			return
		}
		for _, b := range log.Benchmarks {
			if !strings.HasPrefix(b.Name, "Benchmark") || len(strings.Fields(b.Name)) != 1 || len(b.Units) == 0 {
				t.Fatalf("bad benchmark %+v", b)
			}
			for _, u := range b.Units {
				for _, x := range u.Samples {
					if math.IsNaN(x) || math.IsInf(x, 0) {
						t.Fatalf("let %v through", x)
					}
				}
			}
		}
	})
}
