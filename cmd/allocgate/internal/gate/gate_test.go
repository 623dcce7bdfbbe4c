package gate

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type samples = []float64

func TestRule(t *testing.T) {
	for _, c := range []struct {
		unit      string
		old, new  samples
		tolerance float64
		want      Status
	}{
		{"allocs/op", samples{0}, samples{1}, 0, Regressed},
		{"allocs/op", samples{27}, samples{28}, 0, Regressed},
		{"allocs/op", samples{9000, 9000}, samples{9001, 9001}, 0, Regressed},
		{"allocs/op", samples{28}, samples{27}, 0, Improved},
		{"allocs/op", samples{2, 2}, samples{2, 2}, 0, Unchanged},
		{"allocs/op", samples{2, 2, 2, 2}, samples{2, 2, 2, 9}, 0, Unsteady},
		{"allocs/op", samples{2, 2, 2, 9}, samples{3, 3, 3, 3}, 0, Regressed},
		{"allocs/op", samples{2, 2, 2, 2}, samples{2, 3, 3, 3}, 0, Regressed},
		{"allocs/op", samples{10, 12, 13, 15}, samples{14, 16, 17, 19}, 0, Unsteady},
		{"allocs/op", samples{10, 12, 13, 15}, samples{16}, 0, Unsteady},
		{"allocs/op", samples{10, 12, 13, 15}, samples{20, 22, 23, 25}, 0, Regressed},
		{"allocs/op", samples{0, 0, 0}, samples{1, 5, 9}, 0, Regressed},
		{"allocs/op", samples{100}, samples{105}, 0.05, Unchanged},
		{"allocs/op", samples{100}, samples{106}, 0.05, Regressed},
		{"allocs/op", samples{0}, samples{1}, 10, Regressed},
		{"B/op", samples{1000}, samples{1010}, 0, Unchanged},
		{"B/op", samples{1000}, samples{1011}, 0, Regressed},
		{"exact-allocs/op", samples{0}, samples{0.001}, 0, Regressed},
		{"exact-allocs/op", samples{0}, samples{0.00002}, 0, Unchanged},
		{"exact-allocs/op", samples{8}, samples{8.001}, 0, Unchanged},
		{"goroutines/op", samples{0}, samples{1}, 0, Regressed},
		{"allocs/op", samples{72, 85, 91, 96, 99, 101, 104, 109}, samples{95, 110, 116, 121, 124, 126, 129, 134}, 0,
			Regressed},
		{"allocs/op", samples{72, 85, 91, 96, 99, 101, 104, 109}, samples{75, 83, 94, 97, 100, 104, 106, 112}, 0,
			Unsteady},
		{"allocs/op", slices.Repeat(samples{73, 74, 74, 75}, 9), slices.Repeat(samples{74, 75, 75, 76}, 9), 0,
			Unsteady},
		{"ns/op", samples{1}, samples{1000}, 0, NotGated},
	} {
		if got := compare(c.unit, c.old, c.new, c.tolerance).Status; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRuleProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 30), func(n int) float64 { return float64(n) }), 1, 8)
		a, b := draw.Draw(t, "a"), draw.Draw(t, "b")
		status := func(old, current samples) Status { return compare("allocs/op", old, current, 0).Status }
		if s := status(a, a); s == Regressed || s == Improved {
			t.Fatalf("%s against itself", s)
		}
		if (status(a, b) == Regressed) != (status(b, a) == Improved) {
			t.Fatal("a regression is not the reverse of an improvement")
		}
		raised := slices.Clone(a)
		for i := range raised {
			raised[i] += slices.Max(a) - slices.Min(a) + 1
		}
		if status(a, raised) != Regressed {
			t.Fatal("a rise past the whole spread passed")
		}
	})
}

// logOf reads these words: Name=results, with allocs or bytes:allocs for each; Name
// for no columns; pkg:name; and os:name, which starts a run.
func logOf(t *testing.T, file, words string) *benchlog.Log {
	var text strings.Builder
	for word := range strings.FieldsSeq(words) {
		if pkg, ok := strings.CutPrefix(word, "pkg:"); ok {
			fmt.Fprintf(&text, "pkg: %s\n", pkg)
		} else if goos, ok := strings.CutPrefix(word, "os:"); ok {
			fmt.Fprintf(&text, "PASS\ngoos: %s\ngoarch: amd64\n", goos)
		} else if name, results, ok := strings.Cut(word, "="); ok {
			for result := range strings.SplitSeq(results, ",") {
				columns := strings.Replace(result, ":", " B/op ", 1)
				fmt.Fprintf(&text, "Benchmark%s 1 5 ns/op %s allocs/op\n", name, columns)
			}
		} else {
			fmt.Fprintf(&text, "Benchmark%s 1 5 ns/op\n", name)
		}
	}
	log, err := benchlog.Read(strings.NewReader(text.String()+"PASS\n"), file)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestJudge(t *testing.T) {
	re := regexp.MustCompile
	accept := func(name string) Policy { return Policy{Accepted: []Acceptance{{Name: name, Reason: "why"}}} }
	for _, c := range []struct {
		old, new string
		policy   Policy
		want     string
	}{
		{old: "A-2=0 B-2=1", new: "A-8=1 B-8=0", want: "regression: regressed, improved"},
		{old: "A-2=0", new: "A=0 B=5", want: "pass: unchanged, new"},
		{old: "W/wait-100=1 W/wait-200=2", new: "W/wait-100-4=2 W/wait-200-4=2",
			want: "regression: regressed, unchanged"},
		{old: "W/wait-100=1", new: "W/wait-100-4=1", want: "pass: unchanged"},
		{old: "W/wait-100-4=1", new: "W/wait-200-4=1", want: "unusable: missing, new"},
		{old: "A=0 W/wait-100=1", new: "A=0 W/wait-200=1", want: "unusable: unchanged, missing, new"},
		{old: "X/a=1 X/a-2=5", new: "X/a-2=1 X/a-2-2=5", want: "pass: unchanged, unchanged"},
		{old: "A=1 A-4=9", new: "A=2 A-4=9", want: "regression: regressed, unchanged"},
		{old: "A=1 A-4=9", new: "A-4=9", want: "unusable: missing, unchanged"},
		{old: "pkg:p A=1 pkg:q A=9", new: "pkg:q A=9 pkg:p A=2", want: "regression: regressed, unchanged"},
		{old: "pkg:p A=1", new: "pkg:q A=1", want: "unusable: missing, new"},
		{old: "A=1", new: "pkg:q A=2", want: "regression: regressed"},
		{old: "pkg:q A=1", new: "A=2", want: "regression: regressed"},
		{old: "A=1 B", new: "A=1 B", want: "pass: unchanged, not-gated"},
		{old: "B", new: "B", want: "unusable: not-gated"},
		{old: "B", new: "B=1", want: "unusable: not-gated"},
		{old: "A=1 B=1", new: "A=1 B", want: "unusable: unchanged, missing"},
		{old: "A=1 B=1", new: "A=2", want: "unusable: regressed, missing"},
		{old: "os:a A=0 os:b A=5", new: "os:a A=3 os:b A=5", want: "regression: regressed, unchanged"},
		{old: "os:a A=0", new: "os:b A=0", want: "pass: unchanged"},
		{old: "os:a A=0,0,0", new: "os:a A=0,0,0 os:a A=50,50,50", want: "unusable: unsteady"},
		{old: "os:a A=0,0,0 os:a A=0,0,0", new: "os:a A=0,0,0", want: "pass: unchanged"},
		{old: "os:a A=0,0", new: "os:a A=0,0 os:a A=0,0 os:a A=9,9", want: "unusable: unsteady"},
		{old: "os:a A=5,5", new: "os:a A=5,5 os:a A=6,6 os:a A=5,5", want: "pass: unsteady"},
		{old: "os:a A=0,0", new: "os:a A=0 os:a A=0 os:a A=9 os:a A=0", want: "pass: unsteady"},
		{old: "A=10,10,10,0,0,0", new: "A=10,10,10,3,3,3", want: "unusable: unsteady"},
		{old: "A=10,10,10,3,3,3", new: "A=10,10,10,0,0,0", want: "pass: unsteady"},
		{old: "A=8336:9,8336:10,8335:9,8335:10", new: "A=8352:10,8351:11,8351:10,8352:10",
			want: "regression: regressed"},
		{old: "A=8336:9,8336:10,8335:9,8335:10", new: "A=8336:10,8337:11,8336:10,8337:10", want: "pass: unsteady"},
		{old: "A=8336:9,8336:11,8335:9,8335:10", new: "A=8352:10,8351:11,8351:10,8352:10", want: "pass: unsteady"},
		{old: "A=8336:9,8336:8,8335:10,8335:10", new: "A=8352:10,8351:11,8351:10,8352:10", want: "pass: unsteady"},
		{old: "A=8336:9,8336:10,8335:9,8335:10", new: "A=8352:10,8351:12,8351:11,8352:10", want: "pass: unsteady"},
		{old: "A=8336:9,8336:10,8335:9,8335:10", new: "A=8352:9,8351:10,8351:10,8352:9", want: "pass: unsteady"},
		{old: "A=8336:9,8336:10,8335:9,8335:10", new: "A=8352:10,8351:11,8351:10,8352:10",
			policy: Policy{Tolerance: 0.2}, want: "pass: unsteady"},
		{old: "A=8335:9,8335:9,8335:10,8335:9", new: "A=8335:10,8335:10,8335:9,8335:10", want: "pass: unsteady"},
		{old: "A=8336:9", new: "A=8352:9", want: "pass: unchanged"},
		{old: "os:a A=5,5", new: "os:a A=5,5 os:a A=7,7", want: "unusable: unsteady"},
		{old: "os:a A=5,5", new: "os:a A=5,5,5 os:a A=5,5,5 os:a A=7,7,7", want: "unusable: unsteady"},
		{old: "os:a A=5,5", new: "os:a A=5 os:a A=5 os:a A=7 os:a A=7", want: "pass: unsteady"},
		{old: "A=5,5", new: "A=5,7", want: "pass: unsteady"},
		{old: "A=5,6,5,6,5,6", new: "A=5,6,5,8,9,8", want: "pass: unsteady"},
		{old: "A=5,5,5", new: "A=5,5,5,6,6,6", want: "pass: unsteady"},
		{old: "os:a A=0 os:b A=5", new: "os:b A=5", want: "unusable: missing, unchanged"},
		{old: "os:a A=5", new: "os:a A=5 os:b A=9", want: "pass: unchanged, new"},
		{old: "A=1 pkg:p B=1", new: "pkg:q A=1 B=1", want: "unusable: missing, missing, new, new"},
		{old: "A=1", new: "pkg:p A=1 pkg:q A=9", want: "unusable: missing, new, new"},
		{old: "pkg:p A-2=1 pkg:q B=1", new: "pkg:p A-8=1 pkg:q B=1", want: "pass: unchanged, unchanged"},
		{old: "pkg:p A-2=1 A/x-2=1 pkg:q B=1", new: "pkg:p A-8=1 A/x-8=1 pkg:q B=1",
			want: "pass: unchanged, unchanged, unchanged"},
		{old: "pkg:p W/wait-100=1 pkg:q B=1", new: "pkg:p W/wait-200=1 pkg:q B=1",
			want: "unusable: missing, unchanged, new"},
		{old: "Sum256=1", new: "Sum512=1", want: "unusable: missing, new"},
		{old: "A/x-=1", new: "A/x=1", want: "unusable: missing, new"},
		{old: "pkg:x/p/v2 A/a=1 B=1", new: "pkg:x/p/v2 A/a=2 B=2", policy: accept("p.BenchmarkA"),
			want: "regression: accepted, regressed"},
		{old: "pkg:p A=1", new: "pkg:p A=2", policy: accept("q.BenchmarkA"), want: "regression: regressed"},
		{old: "A-2=1", new: "B-2=1", policy: accept("BenchmarkA"), want: "pass: removed, new"},
		{old: "A=1", new: "", want: "unusable: "},
		{old: "A-2=1 B-2=1", new: "A-2=1", policy: Policy{AllowRemoved: re("B$")}, want: "pass: unchanged, removed"},
		{old: "A=1 B=1 C=1", new: "A=1", policy: Policy{AllowRemoved: re("B$")},
			want: "unusable: unchanged, removed, missing"},
		{old: "A=1", new: "B=1", policy: Policy{AllowRemoved: re(".")}, want: "unusable: removed, new"},
		{old: "A=1 B=1 C=1", new: "A=1 B=2", policy: Policy{Filter: re("^BenchmarkA")}, want: "pass: unchanged"},
		{old: "A=1", new: "A=1", policy: Policy{Filter: re("Typo")}, want: "unusable: "},
	} {
		v := Judge(Evidence{Old: logOf(t, "old", c.old), New: logOf(t, "new", c.new)}, c.policy)
		var statuses []string
		for _, row := range v.Rows {
			statuses = append(statuses, string(row.Status))
		}
		if got := string(v.Outcome()) + ": " + strings.Join(statuses, ", "); got != c.want {
			t.Errorf("%q against %q: got %q, want %q", c.new, c.old, got, c.want)
		}
	}
}

func TestARowNamesItsPlatformOnlyAmongSeveral(t *testing.T) {
	for words, want := range map[string]string{"os:a A=1": "", "os:a A=1 os:b A=1": "a/amd64"} {
		log := logOf(t, "log", words)
		if got := Judge(Evidence{Old: log, New: log}, Policy{}).Rows[0].Platform; got != want {
			t.Errorf("%q: got %q, want %q", words, got, want)
		}
	}
}

func TestAProblemNamesItsCause(t *testing.T) {
	filter := func(pattern string) Policy { return Policy{Filter: regexp.MustCompile(pattern)} }
	for _, c := range []struct {
		old, new   string
		policy     Policy
		file, want string
	}{
		{old: "A=1", new: "A", file: "new", want: "lacks allocs/op, which the baseline has; run go test with -benchmem"},
		{old: "A=8:1", new: "A=1", file: "new", want: "lacks B/op, which the baseline has; run go test with -benchmem"},
		{old: "A", new: "A", file: "old", want: "no benchmark has allocation columns"},
		{old: "A", new: "A", policy: filter("A"), file: "old", want: "no benchmark has allocation columns"},
		{old: "A=1", new: "A=1", policy: filter("Typo"), want: "matches no benchmark"},
		{old: "A=1", new: "B=1", policy: Policy{AllowRemoved: regexp.MustCompile(".")}, want: "on both sides, so nothing"},
		{old: "A=10,10,10,0,0,0", new: "A=3,3,3", file: "old", want: "disagree, 10 and then 0 allocs/op"},
	} {
		v := Judge(Evidence{Old: logOf(t, "old", c.old), New: logOf(t, "new", c.new)}, c.policy)
		if len(v.Problems) != 1 || v.Problems[0].File != c.file || !strings.Contains(v.Problems[0].Cause, c.want) {
			t.Errorf("%q against %q: got %v, want %q in file %q", c.new, c.old, v.Problems, c.want, c.file)
		}
	}
	if v := Judge(Evidence{}, Policy{}); !strings.Contains(fmt.Sprint(v.Problems), "nothing was gated") {
		t.Errorf("with no evidence: %v", v.Problems)
	}
}

func TestFewerIterationsMayExplainARise(t *testing.T) {
	side := func(iterations int, bytes float64) *benchlog.Log {
		return &benchlog.Log{Benchmarks: []*benchlog.Benchmark{{
			Name: "BenchmarkA", FewestIterations: iterations, MostIterations: iterations,
			Units: []benchlog.Unit{{Name: benchlog.BytesUnit, Samples: samples{bytes}}},
		}}}
	}
	for name, c := range map[string]struct {
		old, new *benchlog.Log
		want     bool
	}{
		"the same total":      {side(2000, 0), side(1000, 1), true},
		"a larger total":      {side(2000, 0), side(1000, 64), false},
		"no rise":             {side(2000, 5), side(1000, 5), false},
		"the same iterations": {side(1000, 0), side(1000, 0.5), false},
	} {
		if got := Judge(Evidence{Old: c.old, New: c.new}, Policy{}).Rows[0].MaybeSetUp; got != c.want {
			t.Errorf("%s: MaybeSetUp is %v", name, got)
		}
	}
}
