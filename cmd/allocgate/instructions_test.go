package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/pprof/profile"
)

const counting = quick + " -instructions -profile-time 0"

func newValgrindRepo(tb testing.TB) *repo {
	if _, err := exec.LookPath("valgrind"); err != nil || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		tb.Skip("counting instructions needs valgrind on linux/amd64")
	}
	r := newRepo(tb)
	compileRuntime.Do(func() {
		first := newSerialRepo(tb)
		first.writeOps(".", op{"Op", "N++", ""})
		first.gate(exitPass, "instructions")
	})
	return r
}

// Counting needs a build of its own of the standard library. On a cold cache, both sides
// of every running test would compile that at once.
var compileRuntime sync.Once

func spin(turns string) string { return "for j := range " + turns + " { N = N*31 + j }" }

func TestInstructionsFailEachKindOfRise(t *testing.T) {
	r := newValgrindRepo(t)
	const (
		buffers = "var from, to = make([]byte, 4096), make([]byte, 4096)|"
		tables  = "var list, table = [2]int{1, 2}, map[int]int{0: 1, 1: 2}|"
		library = `import "strconv"; var text = make([]byte, 0, 99)|`
	)
	change := r.writeOps(".",
		op{"Spin", spin("1000"), spin("1030")},
		op{"Copy", buffers + "copy(to, from[:len(to)/16])", buffers + "copy(to, from[:len(to)/4])"},
		op{"Map", tables + "N += list[i&1]", tables + "N += table[i&1]"},
		op{"Library", library + `strconv.AppendQuote(text, "ab")`, library + `strconv.AppendQuote(text, "abcd")`},
		op{"Accepted", spin("100"), spin("110")},
		op{"Exceeds", spin("100"), spin("500")})
	r.write("kinds_test.go", `package m
import "testing"
func BenchmarkLoop(b *testing.B) { for b.Loop() { Spin(0) } }
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(pb *testing.PB) { for pb.Next() { Spin(0) } }) }
func BenchmarkUntimedSetUp(b *testing.B) { for range 1000 { Copy(0) }; b.ResetTimer(); for range b.N { Spin(0) } }
`)
	r.commit()
	change()
	r.write(".allocgate-accept", "BenchmarkAccepted instructions/op<=2000 safer\nBenchmarkExceeds instructions/op<=2000 safer\n")

	difference := filepath.Join(t.TempDir(), "difference.pprof")
	report := r.gate(exitRegression, counting+" -pprof "+difference).says(
		"FAIL: instruction regression in 8 of 9", "m.BenchmarkAccepted-2: safer", "m.BenchmarkExceeds-2: line 2",
		"spin.go:4 in m.Spin: +", "copy.go:4 in m.Copy: +", "through runtime.memmove", "map.go:4 in m.Map: +", "through runtime.mapaccess",
		"library.go:4 in m.Library: +", "through strconv.", "example.com/m.BenchmarkCopy instructions/op<=")
	for line := range strings.Lines(report.text) {
		for _, name := range []string{"Spin", "Loop", "Parallel", "UntimedSetUp"} {
			if strings.Contains(line, " m.Benchmark"+name+"-2 ") && strings.HasPrefix(line, "regressed") && !strings.Contains(line, "(+3.0%)") {
				t.Errorf("30 more turns in 1,000 read as %s", line)
			}
		}
	}
	if more := profiledIn(t, difference, "example.com/m.BenchmarkCopy", "runtime.memmove"); more < 20_000 {
		t.Errorf("the profile has %d more instructions in 1,000 larger copies", more)
	}
}

// profiledIn adds up the samples whose stacks lead from one function to another.
func profiledIn(t *testing.T, file, root, leaf string) (total int64) {
	text, _ := os.ReadFile(file) // Nothing does not parse.
	p, err := profile.ParseData(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range p.Sample {
		if s.Location[0].Line[0].Function.Name == leaf && s.Location[len(s.Location)-1].Line[0].Function.Name == root {
			total += s.Value[0]
		}
	}
	return total
}

func TestInstructionsPassWhatIsNoRise(t *testing.T) {
	r := newValgrindRepo(t)
	const (
		garbage  = `import "strconv"|m := map[string]int{}; for j := range 200 { m[strconv.Itoa(j*7919)] = j }; N = len(m)`
		lookUp   = `var table = func() map[int]int { m := map[int]int{}; for j := range 99 { m[j] = j }; return m }()|N += table[77]`
		switches = `import "fmt"; var values = []any{1, "a", 2.5, []int{}}|for _, v := range values { if _, ok := v.(fmt.Stringer); ok { N++ } }`
		zeroes   = "Sink = make([]byte, 1<<14)"
		collects = `import "runtime"; var kept []*int|` + "if i == 1 { runtime.GC() }; " + "for j := range 100000 { N = N*31 + j }"
	)
	change := r.writeOps(".",
		op{"Garbage", garbage, garbage}, op{"LookUp", lookUp, lookUp}, op{"Switches", switches, switches}, op{"Zeroes", zeroes, zeroes},
		// The change gives the collector more to mark, and makes one more map before the others.
		op{"Collects", collects, strings.Replace(collects, "[]*int", "= make([]*int, 100_000); var _ = make(map[int]int, 99)", 1)},
		op{"Slightly", spin("1000"), spin("1004")})
	r.write("prepare.go", "package m\nfunc Prepare() { "+spin("100")+" }\n")
	r.write("untimed_test.go", `package m
import "testing"
func BenchmarkStopped(b *testing.B) { for range b.N { b.StopTimer(); Prepare(); b.StartTimer(); Garbage(0) } }
func BenchmarkReset(b *testing.B) { Prepare(); b.ResetTimer(); for range b.N { Garbage(0) } }
func BenchmarkNotReset(b *testing.B) { Prepare(); for range b.N { Garbage(0) } }
func BenchmarkBeforeLoop(b *testing.B) { Prepare(); for b.Loop() { Garbage(0) }; Prepare() }
`)
	r.commit()
	change()
	r.replace("prepare.go", "100", "50000")
	r.gate(exitPass, counting).says("PASS: no allocation or instruction regression in 10", "Resolution of instructions for 10 benchmark(s): a rise of 3%.")
}

func TestWhatFailsUnderValgrindIsNotGated(t *testing.T) {
	r := newValgrindRepo(t)
	const crashes = `import "os"|if os.Getenv("ALLOCGATE_SEED") != "" { panic("simulated") }`
	change := r.writeOps(".", op{"Crashes", crashes, crashes}, op{"Works", "N += i", "N -= i"})
	r.commit()
	change()
	r.gate(exitPass, counting).says("1 not gated", "the instructions of example.com/m.BenchmarkCrashes-2: under valgrind, ", "simulated",
		"Resolution of instructions for 1 benchmark(s)")
}

func TestInstructionsOfOneTree(t *testing.T) {
	r := newValgrindRepo(t)
	// A turn is a decrement, a test and a jump, and the assembler pads the jump for some of these.
	var ops []op
	for n := range 8 {
		ops = append(ops, op{name: "Shifted" + strings.Repeat("X", n), old: "var _ int|" + strings.Repeat("Sink = nil; N++; ", n%2) + strings.Repeat("N ^= N >> 1; ", n) + "for range Turns {}"})
	}
	r.writeOps(".", ops...)
	r.write("turns.go", "package m\nvar Turns = 100_000\n")
	if out := r.gate(exitPass, "instructions"); strings.Count(out.text, " 3000") != len(ops) {
		t.Errorf("want 300,000 instructions and a few, for each:\n%s", out.text)
	}
}

func TestWithoutAWorkingValgrind(t *testing.T) {
	r := newValgrindRepo(t)
	change := r.writeOps(".", op{"Op", "N += i", "N -= i"})
	r.commit()
	change()
	bin := t.TempDir()
	for _, tool := range []string{"go", "git"} {
		path, _ := exec.LookPath(tool)
		if err := os.Symlink(path, filepath.Join(bin, tool)); err != nil {
			t.Fatal(err)
		}
	}
	r.env = append(r.env, "PATH="+bin)
	r.gate(exitUnusable, counting).says("needs valgrind on PATH", "apt-get install valgrind")

	// This one runs the program, and counts nothing.
	const script = "#!/bin/sh\nwhile [ \"${1#--}\" != \"$1\" ]; do shift; done\nexec \"$@\"\n"
	if err := os.WriteFile(filepath.Join(bin, "valgrind"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	r.gate(exitUnusable, counting).says("did not count a known loop", "apt-get install valgrind")
}

func TestTimeIsNamedAndNeverGates(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Slower", spin("100"), spin("100_000")})
	r.commit()
	change()
	r.gate(exitPass, quick+" -format markdown").says("1 slower", "m.BenchmarkSlower-2 takes ", "95% interval").never("geomean", "instructions")
}
