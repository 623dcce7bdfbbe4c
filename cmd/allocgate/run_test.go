package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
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
	const rarely, many = "if i%1000 == 0 { ", "for range 30 { " + allocate + " }"
	change := r.writeOps(".",
		op{"Rare", allocate, rarely + allocate + " }\n" + allocate},
		op{"Among", many, many + "; " + rarely + "Sink = make([]byte, 32) }"},
		op{"Tiny", "var Small *int8|", "var Small *int8|" + rarely + "Small = new(int8) }"},
		op{"Late", "N += i", "if i >= 1<<16 { " + allocate + " }"},
		op{"Grows", rarely + allocate + " }", rarely + "Sink = make([]byte, 640) }"},
		op{"Larger", allocate, "Sink = make([]byte, 80)"},
		op{"Leaks", "var kept []int|", "var kept []int|kept = append(kept, i)"},
		op{"Twin", "for range 10 { " + allocate + " }", "for range 10 { " + allocate + " }"},
		op{"Gone", "", ""})
	r.write("x_test.go", "package m_test\nimport (\"testing\"; \"example.com/m\")\n"+
		"func BenchmarkTwin(b *testing.B) { for b.Loop() { m.Other() } }\n")
	r.write("other.go", "package m\nfunc Other() {}\n")
	r.write(".gitattributes", "*_test.go export-ignore\n")
	r.commit()
	change()
	r.replace("other.go", "{}", "{ "+allocate+" }")
	r.replace("m_test.go", "func BenchmarkGone", "func benchmarkGone")

	before := filesUnder(t, r.top)
	r.gate(exitUnusable, quick).says(
		"rare.go:4 in m.Rare: +0.001 allocs/op", "tiny.go:4 in m.Tiny: ", "late.go:4", "leaks.go:4",
		"grows.go:4 in m.Grows: a larger allocation, +0.58 B/op",
		"larger.go:4 in m.Larger: a larger allocation, +16 B/op",
		"m_test.BenchmarkTwin-2 allocates more at:", "BenchmarkGone-2 is missing",
		"among.go:4 in m.Among: +0.001 allocs/op", "m.BenchmarkLarger allocs/op<=1 B/op<=80 <the reason>",
	).never("rare.go:5", "m.BenchmarkTwin-2 allocates", "counted-")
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

func TestRunFailsAPoolThatCollectionsEmpty(t *testing.T) {
	r := newRepo(t)
	const garbage = "|time.Sleep(time.Millisecond); Sink = make([]byte, 1<<20); if i%24 == 0 { "
	change := r.writeOps(".", op{"Op", `import "time"; var one = new([4<<20]byte)` + garbage + "one[0]++ }",
		`import ("sync"; "time"); var pool = sync.Pool{New: func() any { return new([4<<20]byte) }}` + garbage + "pool.Put(pool.Get()) }"})
	r.commit()
	change()
	r.gate(exitRegression, "run -base HEAD -benchtime 72x").says("op.go:2")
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
	r.output("go", "build", "-trimpath", "testing") // or both sides compile it at once, on a cold cache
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
import ("expvar"; "fmt"; "runtime"; "testing")
func TestMain(m *testing.M) { runtime.GOMAXPROCS(3); m.Run() }
func BenchmarkAsUnderGoTest(b *testing.B) {
	hits := expvar.NewInt("hits") // panics the second time
	for b.Loop() {
		if hits.Add(1); runtime.GOMAXPROCS(0) != 3 { b.Fatal("GOMAXPROCS") }
	}
}
func BenchmarkSetUp(b *testing.B) {
	b.Run("size (a|b)-100", func(b *testing.B) {
		fmt.Print("chatter")
		setUp()
		for range b.N { N++ }
	})
}
func BenchmarkUntimed(b *testing.B) {
	untimed(b.N)
	b.ResetTimer()
	for range b.N { N++ }
}
`)
	r.write("setup.go", "package m\nvar table [][]byte\nfunc setUp() {}\nfunc untimed(n int) {}\n")
	r.commit()
	change()
	r.replace("setup.go", "setUp() {}", "setUp() { for range 5000 { table = append(table, make([]byte, 99)) } }")
	r.replace("setup.go", "int) {}", "int) { for range n / 100 { "+allocate+" } }")
	r.gate(exitPass, quick).says("in 5 gated benchmark(s)", "1 allocation in 1000 operations", "setup.go:3 in m.setUp: not run").
		never("improved")
}

func TestRunLeavesOutABackgroundGoroutine(t *testing.T) {
	r := newRepo(t)
	const work, moreWork = "for j := range 2000 { N += i ^ j }", "for j := range 10000 { N += i ^ j }"
	change := r.writeOps(".", op{"Slower", work, moreWork}, op{"Rises", work, work + "; Log()"})
	r.write("background.go", `package m
import "time"
var Noise []byte
func Log() { format() }
func format() {
	Noise = make([]byte, 64)
}
func init() {
	go func() {
		for range time.Tick(200 * time.Microsecond) { for range 20 { Log() } }
	}()
}
`)
	r.commit()
	change()
	r.replace("background.go", "Noise = make([]byte, 64)", "Noise = make([]byte, 64) // edited")
	r.gate(exitRegression, quick).says("in 1 of 2 gated", "m.BenchmarkRises-2 allocates more", "m.format: +1 allocs/op")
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
	r.write("plain/plain.go", "package plain\nfunc Encode() {\n}\n")
	r.commit()
	change()
	r.replace("plain/plain.go", "{\n", "{\nprintln()\n")
	r.replace("op.go", "{\n", "{\nN++\nif i < 0 {\n"+allocate+"\n}")
	r.gate(exitPass, quick).says("4 not gated", "m.BenchmarkStore: skipped", "no database",
		"exclude BenchmarkTagged", "example.com/m/idle: its TestMain ran no", "plugin: a nested module",
		"benchmarks ran 1 of 3 changed function(s)", "plain/plain.go:3 in plain.Encode: not run",
		"op.go:6 in m.Op: run, but not these lines", "Base HEAD (", "working tree with "+runtime.Version())
	r.gate(exitRegression, quick+" -all-modules").says("plugin/op.go:4").never("a nested module")
}

func TestRunAcceptsARiseOnce(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Op", "", allocate}, op{"Again", "", allocate}, op{"Old", "", ""},
		op{"Reworded", "", allocate}, op{"Beyond", "", allocate + ";" + allocate})
	r.write(".allocgate-accept", "BenchmarkAgain an earlier rise\nBenchmarkReworded a reason\n")
	r.commit()
	change()
	r.replace("m_test.go", "BenchmarkOld", "benchmarkOld")
	r.write(".allocgate-accept",
		"\ufeffBenchmarkAgain an earlier rise\r\n# Why\r\nBenchmarkReworded the reason\r\n"+
			"example.com/m.BenchmarkBeyond allocs/op<=1 B/op<=64 just one\r\n"+
			"example.com/m.BenchmarkOp allocs/op<=1 B/op<=64 kept for the audit log\r\nBenchmarkOld dropped\r\n"+
			"BenchmarkElsewhere instructions/op<=90 more work\r\n")
	r.gate(exitRegression, quick).says("in 3 of 4 gated", "m.BenchmarkAgain allocs/op<=1 B/op<=64 <the reason>",
		"m.BenchmarkOp-2: kept for the audit log", "m.BenchmarkOld-2: dropped", "accepted   m.BenchmarkOp-2",
		"m.BenchmarkBeyond-2: line 4", "line 3: BenchmarkReworded, which only rewords",
		"line 7: BenchmarkElsewhere, which is for a run with -instructions").never("an earlier rise")

	r.write(".allocgate-accept", "BenchmarkOp allocs/op <= 1 kept for the audit log\n")
	r.gate(exitUnusable, quick).says(".allocgate-accept:1", "would accept any rise")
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
	r.gate(exitRegression, quick).says(strings.Split(string(quoted), "\n\n")...)
}
