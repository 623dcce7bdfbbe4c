package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func filesUnder(t *testing.T, dir string) string {
	var list strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&list, path, info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list.String()
}

func TestRunFailsEachKindOfRise(t *testing.T) {
	r := newRepo(t)
	const rarely = "if i%1000 == 0 { "
	change := r.writeOps(".",
		op{"Rare", allocate, rarely + allocate + " }\n" + allocate},
		op{"Tiny", "var Small *int8|", "var Small *int8|" + rarely + "Small = new(int8) }"},
		op{"Late", "N += i", "if i >= 1<<16 { " + allocate + " }"},
		op{"Grows", rarely + allocate + " }", rarely + "Sink = make([]byte, 640) }"},
		op{"Larger", allocate, "Sink = make([]byte, 80)"},
		op{"Leaks", "var kept []int|", "var kept []int|kept = append(kept, i)"},
		op{"Twin", "for range 10 { " + allocate + " }", "for range 10 { " + allocate + " }"},
		op{"Gone", "", ""})
	r.write("x_test.go", "package m_test\nimport (\"testing\"; \"example.com/m\")\n"+
		"func BenchmarkTwin(b *testing.B) { for b.Loop() { m.N++ } }\n")
	r.write(".gitattributes", "*_test.go export-ignore\n")
	r.commit()
	change()
	r.replace("x_test.go", "m.N++", "m."+allocate)
	r.replace("m_test.go", "func BenchmarkGone", "func benchmarkGone")

	before := filesUnder(t, r.top)
	r.gate(exitUnusable, quick).says(
		"rare.go:4 in m.Rare: +0.001 allocs/op", "tiny.go:4 in m.Tiny: ", "late.go:4", "leaks.go:4",
		"grows.go:4 in m.Grows: a larger allocation, +0.58 B/op",
		"larger.go:4 in m.Larger: a larger allocation, +16 B/op",
		"m_test.BenchmarkTwin-2 allocates more at:", "BenchmarkGone-2 is missing", "m.BenchmarkRare <the reason>",
	).never("rare.go:5", "m.BenchmarkTwin")
	if after := filesUnder(t, r.top); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}
}

func TestRunLooksPastItsSamplesForALateRise(t *testing.T) {
	r := newRepo(t)
	// An operation takes a millisecond or more, so a sample ends before the 100th.
	const waits = `import "time"|time.Sleep(time.Millisecond)`
	change := r.writeOps(".", op{"Op", waits, waits + "\nif i >= 100 { Sink = make([]byte, 1024) }"})
	r.commit()
	change()
	r.gate(exitRegression, "run -base HEAD -benchtime 100ms").says("op.go:5", "more than about 1s into a run")
}

func TestRunNamesTheChangeBehindALine(t *testing.T) {
	r := newRepo(t)
	const (
		keeps = "var buf [64]byte; N += pass(buf[:])"
		pool  = `import "sync"; var pool = sync.Pool{New: func() any { return new([64]byte) }}|` +
			`buf := pool.Get(); _ = buf`
		resize = "Sink = make([]byte, size)"
	)
	change := r.writeOps(".", op{"Escapes", keeps, keeps}, op{"Pooled", pool + "\npool.Put(buf)", pool},
		op{"Sized", resize, resize})
	r.write("keep.go", `package m

const size = 64

var last []byte

//go:noinline
func pass(p []byte) int { return keep(p) }

func keep(p []byte) int {
	_ = last
	return len(p)
}
`)
	r.commit()
	change()
	r.replace("keep.go", "_ = last", "last = p")
	r.replace("keep.go", "64", "128")
	r.gate(exitRegression, quick+" -format github", "GOFLAGS=-trimpath -json -mod=mod").says(
		"::error file=escapes.go,line=4,", "::warning file=keep.go,line=11,",
		"changed: keep.go:11 (it makes the value escape", "changed: pooled.go:5 (removed;", "pool.Put(buf)",
		"changed: keep.go:3 (it is in size,")
}

func TestRunPassesWhatIsNoRise(t *testing.T) {
	r := newRepo(t)
	const caller = `import ("os"; "runtime"; "strings"); var Text string|` +
		`_, file, _, _ := runtime.Caller(0); dir, _ := os.Getwd(); Text = strings.Repeat(file+dir, 20)`
	change := r.writeOps(".",
		op{"Moved", allocate, "grow() }\nfunc grow() {\n" + allocate},
		op{"Caller", caller, caller + "\n// A comment."})
	r.write("setup_test.go", `package m
import ("fmt"; "testing")
var table [][]byte
func BenchmarkSetUp(b *testing.B) {
	b.Run("size (a|b)-100", func(b *testing.B) {
		fmt.Print("chatter")
		// set-up
		for range b.N { N++ }
	})
}
func BenchmarkUntimed(b *testing.B) {
	// untimed
	b.ResetTimer()
	for range b.N { N++ }
}
`)
	r.commit()
	change()
	r.replace("setup_test.go", "// set-up", "for range 5000 { table = append(table, make([]byte, 99)) }")
	r.replace("setup_test.go", "// untimed", "for range b.N / 100 { "+allocate+" }")
	r.gate(exitPass, quick).says("in 4 gated benchmark(s)", "1 allocation in 1000 operations").never("improved")
}

func TestRunLeavesOutABackgroundGoroutine(t *testing.T) {
	r := newRepo(t)
	const work, moreWork = "for j := range 2000 { N += i ^ j }", "for j := range 10000 { N += i ^ j }"
	change := r.writeOps(".", op{"Slower", work, moreWork}, op{"Rises", work, work + "; " + allocate})
	r.write("background.go", `package m
import "time"
var Noise []byte
func init() {
	go func() {
		for range time.Tick(200 * time.Microsecond) { for range 20 { Noise = make([]byte, 64) } }
	}()
}
`)
	r.commit()
	change()
	r.gate(exitRegression, quick).says("in 1 of 2 gated", "rises.go:4").never("background.go")
}

func TestRunCountsOnlyWhatMayHaveChanged(t *testing.T) {
	r := newRepo(t)
	r.writeOps("still", op{"Op", allocate, allocate})
	r.writeOps(".", op{"Reads", `import "os"; var text, _ = os.ReadFile("input.md")|for range len(text) { ` + allocate +
		" }", ""})
	const embeds = "import _ \"embed\"\n//go:embed page.md\nvar page string|for range len(page) { " + allocate + " }"
	r.writeOps("embeds", op{"Op", embeds, ""})
	r.git("add", "embeds")
	r.git("mv", "embeds/op.go", "embeds/op_test.go")
	r.write("embeds/page.md", "1")
	r.write("input.md", "1")
	r.commit()
	r.write("README.md", "News.")
	r.gate(exitPass, quick).says("3 benchmark(s) needed no counting")
	r.write("embeds/page.md", "12")
	r.write("input.md", "12")
	r.gate(exitRegression, quick).says("reads.go:4", "in 2 of 3 gated", "1 benchmark(s) needed no counting")
}

func TestRunSaysWhatItDidNotCover(t *testing.T) {
	r := newRepo(t)
	r.writeOps(".", op{"Op", "", ""}, op{"Store", "", ""})
	r.replace("m_test.go", "for i := range b.N { Store(i) }", `b.Skip("no database")`)
	r.write("perf_test.go", "//go:build perf\n\npackage m\nimport \"testing\"\nfunc BenchmarkTagged(b *testing.B) {}\n")
	r.writeOps("idle", op{"Op", "", ""})
	r.write("idle/main_test.go", "package m\nimport \"testing\"\nfunc TestMain(*testing.M) {}\n")
	r.module("plugin", "m/plugin")
	change := r.writeOps("plugin", op{"Op", "", allocate})
	r.commit()
	change()
	r.gate(exitPass, quick).says("4 not gated", "m.BenchmarkStore: skipped", "no database",
		"exclude BenchmarkTagged", "example.com/m/idle: its TestMain ran no", "plugin: a nested module")
	r.gate(exitRegression, quick+" -all-modules").says("plugin/op.go:4").never("a nested module")
}

func TestRunAcceptsARiseOnce(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Op", "", allocate}, op{"Again", "", allocate}, op{"Old", "", ""})
	r.write(".allocgate-accept", "BenchmarkAgain an earlier rise\n")
	r.commit()
	change()
	r.replace("m_test.go", "BenchmarkOld", "BenchmarkNew")
	r.write(".allocgate-accept",
		"\ufeffBenchmarkAgain an earlier rise\r\n# Why\r\n"+
			"m.BenchmarkOp kept for the audit log\r\nBenchmarkOld renamed\r\n")
	r.gate(exitRegression, quick).says("in 1 of 2 gated", "m.BenchmarkAgain <the reason>",
		"m.BenchmarkOp-2: kept for the audit log", "m.BenchmarkOld-2: renamed",
		"accepted   m.BenchmarkOp-2").never("an earlier rise")
}

func TestCompareReadsRealOutputAndLocates(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Op", "", allocate})
	bench := func(flag string) string {
		return r.output("go", "test", "-vet=off", "-bench=.", "-benchmem", "-benchtime=1000x", flag)
	}
	r.write("old", bench("-v"))
	change()
	r.write("new", bench("-json"))
	r.gate(exitRegression, "compare -locate old new").says("op.go:4 in m.Op: 1 allocs/op")
}

// The README quotes this file.
func TestReadmeOutput(t *testing.T) {
	r := newRepo(t)
	r.module(".", "label")
	r.write("label.go", `package label

var Last []byte

func Print(id byte) int {
	var line [64]byte
	line[0] = id
	return send(line[:])
}

func send(p []byte) int {
	return len(p)
}
`)
	r.write("label_test.go",
		"package label\n\nimport \"testing\"\n\n"+
			"func BenchmarkPrint(b *testing.B) {\n\tfor b.Loop() {\n\t\tPrint(1)\n\t}\n}\n")
	r.commit()
	r.replace("label.go", "\treturn len(p)", "\tLast = p\n\treturn len(p)")
	quoted, err := os.ReadFile("testdata/readme-output.txt")
	if err != nil {
		t.Fatal(err)
	}
	r.gate(exitRegression, quick).says(strings.SplitAfter(string(quoted), "\n\n")...)
}
