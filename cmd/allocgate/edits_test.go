package main

import (
	"regexp"
	"strings"
	"testing"
)

// These tests are about changes that touch the benchmarks too.

func TestBothSidesRunTheSameBenchmark(t *testing.T) {
	r := newRepo(t)
	const once, twice = "for range i { " + allocate + " }", "for range 2 * i { " + allocate + " }"
	change := r.writeOps(".", op{"Smaller", once, twice}, op{"Larger", once, once}, op{"Renamed", "", allocate},
		op{"Unmeasured", "", allocate}, op{"Kept", "", allocate})
	changeBare := r.writeOps("bare", op{"Op", "", allocate})
	firstBenchmark := r.read("bare/m_test.go")
	r.write("bare/m_test.go", "package m\n")
	r.write("m_test.go", `package m
import "testing"
func BenchmarkSmaller(b *testing.B) { for b.Loop() { Smaller(4) } }
func BenchmarkLarger(b *testing.B) { for b.Loop() { Larger(4) } }
func BenchmarkOldName(b *testing.B) { for b.Loop() { Renamed(1) } }
func BenchmarkKept(b *testing.B) { for b.Loop() { Kept(1) } }
`)
	r.write("testdata/other", "1")
	r.commit()
	change()
	changeBare()
	r.write("testdata/other", "2")
	r.write("bare/m_test.go", firstBenchmark)
	r.write("fresh.go", "package m\nfunc Fresh() int { return 1 }\n")
	r.write("testdata/input", "1")
	r.write("m_test.go", `package m
import ("os"; "testing")
func BenchmarkSmaller(b *testing.B) { for b.Loop() { Smaller(2) } }
func BenchmarkLarger(b *testing.B) { for b.Loop() { Larger(8) } }
func BenchmarkNewName(b *testing.B) { for b.Loop() { Renamed(1) } }
func BenchmarkKept(b *testing.B) { for b.Loop() { Kept(Fresh()) } }
func BenchmarkFresh(b *testing.B) { for b.Loop() { Fresh() } }
func BenchmarkOfOldCode(b *testing.B) {
	input, err := os.ReadFile("testdata/input")
	if err != nil { b.Fatal(err) }
	for b.Loop() { Unmeasured(len(input)) }
}
`)
	r.gate(exitRegression, quick).says("in 5 of 6 gated",
		"smaller.go:4 in m.Smaller: +2 allocs/op", "renamed.go:4", "unmeasured.go:4", "kept.go:4", "bare/op.go:4",
		"new        m.BenchmarkFresh-2", "m.BenchmarkNewName-2: renamed from BenchmarkOldName-2",
		"m.BenchmarkLarger-2: the edit itself makes it 4 → 8 allocs/op",
		"Test data changed, such as testdata/other",
		"the new version does not work on the base, so both sides ran the base's own").never("larger.go")
}

func TestTheRepairOfABaseCanMerge(t *testing.T) {
	r := newRepo(t)
	mendBuild := r.writeOps("a", op{"Op", "broken", ""}, op{"Other", "", ""})
	mendPanic := r.writeOps("b", op{"Op", `panic("boom")`, ""}, op{"Sound", "", ""})
	r.commit()
	mendBuild()
	mendPanic()
	out := r.gate(exitUnusable, quick).says("base HEAD does not build", "undefined: broken", "failed in base HEAD", "boom")
	offers := regexp.MustCompile(`.*<the reason>\n`).FindAllString(out.text, -1)
	if len(offers) != 2 {
		t.Errorf("want a line for each failure, got %q", offers)
	}
	r.write(".allocgate-accept", strings.ReplaceAll(strings.Join(offers, ""), "<the reason>", "repaired"))
	r.gate(exitPass, quick).says("in 1 gated benchmark(s); 3 not gated")
}
