package gatereport

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/exercised"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

func judged(t *testing.T, old, current string) (Report, *benchlog.Log) {
	var logs []*benchlog.Log
	for _, text := range []string{old, current} {
		log, err := benchlog.Read(strings.NewReader(text), "f")
		if err != nil {
			t.Fatal(err)
		}
		logs = append(logs, log)
	}
	return Report{Verdict: gate.Judge(gate.Evidence{Old: logs[0], New: logs[1]}, gate.Policy{}),
		Command: "allocgate compare a b"}, logs[1]
}

func jsonOf(t *testing.T, r Report) string {
	var text strings.Builder
	if err := r.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// largestWrite is a writer that keeps only the size of the largest piece.
type largestWrite int

func (l *largestWrite) Write(p []byte) (int, error) {
	*l = max(*l, largestWrite(len(p)))
	return len(p), nil
}

func TestJSONIsNeverHeldWhole(t *testing.T) {
	row := &gate.Row{New: &benchlog.Benchmark{Name: "BenchmarkA"}, Status: gate.Added}
	r := Report{Verdict: &gate.Verdict{Rows: slices.Repeat([]*gate.Row{row}, 10_000)}}
	var largest largestWrite
	if err := r.WriteJSON(&largest); err != nil || largest > 64<<10 {
		t.Errorf("a write of %d bytes, and %v", largest, err)
	}
}

// Stored verdicts must keep their meaning: this text may gain fields, and no more.
func TestJSONVersion1(t *testing.T) {
	r, _ := judged(t, "pkg: p\nBenchmarkA-2 1 0 allocs/op\nBenchmarkB-2 1 0 allocs/op\n",
		"pkg: p\nBenchmarkA-4 1 1 allocs/op\n")
	r.Problems[0].Cause = "gone"
	r.Rows[0].Resolution = 0.0005
	r.Rows[0].Sites = []allocsite.Site{{
		Origin: allocsite.Origin{
			Position: allocsite.Position{Function: "p.f", File: "f.go", Line: 3, Source: "x()"},
			Via:      "fmt.Sprint", Caller: allocsite.Position{Function: "p.g", File: "g.go", Line: 4}, AtLeast: true,
		},
		PerOp: allocsite.Amount{Allocs: 1, Bytes: 16},
	}}
	const want = `{"formatVersion":1,"verdict":"unusable",` +
		`"problems":[{"file":"f","line":3,"cause":"gone"}],"benchmarks":[` +
		`{"package":"p","name":"BenchmarkA-4","oldName":"BenchmarkA-2","status":"regressed",` +
		`"measures":[{"unit":"allocs/op","old":0,"new":1,"status":"regressed"}],` +
		`"sites":[{"function":"p.f","file":"f.go","line":3,"source":"x()","via":"fmt.Sprint",` +
		`"caller":{"function":"p.g","file":"g.go","line":4},"atLeast":true,` +
		`"perOp":{"allocs":1,"bytes":16}}],"resolution":0.0005,"acceptLine":"p.BenchmarkA allocs/op\u003c=1 \u003cthe reason\u003e"},` +
		`{"package":"p","name":"BenchmarkB-2","status":"missing","acceptLine":"p.BenchmarkB [removed] \u003cthe reason\u003e"}],` +
		`"command":"allocgate compare a b"}` + "\n"
	if got := jsonOf(t, r); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestOddNamesStayText(t *testing.T) {
	const name = "BenchmarkA/x|y/`<img>`/@all/\a"
	r, _ := judged(t, name+" 1 0 allocs/op\n", name+" 1 1 allocs/op\n")
	got := r.Markdown([]Fold{{"t", "```\n</details>"}})
	for _, want := range []string{"| `` BenchmarkA/x\\|y/`<img>`/@all/\ufffd `` |", "````text\n```\n</details>\n````"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	if strings.Contains(r.Text(), "\a") {
		t.Error("a control character reached the terminal")
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	var old, current strings.Builder
	for i := range 3000 {
		name := fmt.Sprintf("Benchmark%d/%s", i, strings.Repeat("`", i%700))
		fmt.Fprintf(&old, "%s 1 0 allocs/op\n%sGone 1 0 allocs/op\n", name, name)
		fmt.Fprintf(&current, "%s 1 1 allocs/op\n", name)
	}
	r, _ := judged(t, old.String(), current.String())
	r.Notes = strings.Split(old.String(), "\n")
	for _, row := range r.Rows {
		row.Sites = make([]allocsite.Site, 50)
	}
	got := r.Markdown([]Fold{{"a", old.String()}, {"b", old.String()}})
	if len(got) > 65_536 || !strings.HasPrefix(got, "## UNUSABLE") || !strings.Contains(got, "more; -format json") ||
		!strings.HasSuffix(got, "</details>\n") {
		t.Errorf("%d bytes:\n%.2000s", len(got), got)
	}
}

func TestBenchstatPairsAcrossMachines(t *testing.T) {
	r, current := judged(t, strings.Repeat("cpu: one\nBenchmarkA/impl=x-2 1 2 allocs/op\n", 6),
		strings.Repeat("cpu: two\nBenchmarkA/impl=x-8 1 3 allocs/op\n", 6))
	folds := Benchstat(t.Context(), r.Verdict, current, "/impl")
	if len(folds) != 2 || !strings.Contains(folds[0].Text, "+50.00%") || !strings.Contains(folds[1].Text, " x ") {
		t.Errorf("got %s", folds)
	}

	t.Setenv("PATH", t.TempDir())
	if folds := Benchstat(t.Context(), r.Verdict, current, ""); len(folds) != 1 ||
		!strings.Contains(folds[0].Text, "go install") {
		t.Errorf("without benchstat, got %s", folds)
	}
}

func regressedAt(t *testing.T, file, source string) Report {
	r, _ := judged(t, "pkg: x/chi/v5\nBenchmarkMux 1 0 allocs/op\n", "pkg: x/chi/v5\nBenchmarkMux 1 1 allocs/op\n")
	r.Rows[0].Sites = []allocsite.Site{{
		Origin: allocsite.Origin{Position: allocsite.Position{Function: "x/chi/v5.route", File: file, Line: 3,
			Source: source}},
		Causes: []allocsite.Cause{{File: "keep.go", Line: 7, Source: source, Why: "why"}},
	}}
	return r
}

func TestProseStaysText(t *testing.T) {
	const want = `\<img\> @&#8203;all \#&#8203;12 \[a\](http\://b) \*c\*`
	if got := prose("<img> @all #12 [a](http://b) *c*"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLinesAreAnnotatedAndLinked(t *testing.T) {
	r := regressedAt(t, "a b/(c),%.go", "x()")
	r.SourceURL = "https://example.com/o/r/blob/abc"
	got := r.GitHub() + r.Markdown(nil)
	for _, want := range []string{
		"::error file=a b/(c)%2C%25.go,line=3,title=chi.BenchmarkMux allocates more::",
		"\n::warning file=keep.go,line=7,",
		"](https://example.com/o/r/blob/abc/a%20b/%28c%29%2C%25.go#L3)", "/abc/keep.go#L7)", " in chi.route:",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestSourceIsNoCommand(t *testing.T) {
	const planted = "::error::planted ##[error] \x1b[2J \u009b \r::error::planted"
	r := regressedAt(t, "f.go", planted)
	r.Command, r.Notes = "allocgate \n"+planted, []string{planted}
	r.Problems = []*benchlog.Problem{{Cause: "x\n" + planted}}
	asJSON := jsonOf(t, r)
	active := regexp.MustCompile(`(?m)^\s*::error::|##\[|[\x1b\x9b\r]`)
	for _, got := range []string{r.Text(), r.Markdown(nil), r.GitHub(), asJSON} {
		if found := active.FindString(got); found != "" || !strings.Contains(got, "planted") {
			t.Errorf("%q in\n%s", found, got)
		}
	}
	var decoded struct{ Notes []string }
	if err := json.Unmarshal([]byte(asJSON), &decoded); err != nil || decoded.Notes[0] != planted {
		t.Errorf("JSON changed the text to %q, %v", decoded.Notes, err)
	}
}

func TestALogNamesIterationsThatMayExplainARise(t *testing.T) {
	for want, logs := range map[string][2]string{
		"2000 and then 1000, so the rise may be set-up": {"BenchmarkA 2000 4 ns/op 0 B/op\n", "BenchmarkA 1000 8 ns/op 1 B/op\n"},
		"500 and then 600, so the rise may be work":     {"BenchmarkA 500 4 ns/op 251 allocs/op\n", "BenchmarkA 600 4 ns/op 301 allocs/op\n"},
	} {
		if r, _ := judged(t, logs[0], logs[1]); !strings.Contains(r.Text(), want) {
			t.Error(r.Text())
		}
	}
}

func TestOneCauseIsToldOnce(t *testing.T) {
	var old, current strings.Builder
	for i := range 40 {
		fmt.Fprintf(&old, "BenchmarkA/n=%d 1 0.00002 exact-allocs/op\n", i)
		fmt.Fprintf(&current, "BenchmarkA/n=%d 1 1 exact-allocs/op\n", i)
	}
	r, _ := judged(t, old.String(), current.String())
	for i, row := range r.Rows {
		row.Sites = []allocsite.Site{{
			Origin: allocsite.Origin{Position: allocsite.Position{Function: "p.f", File: "f.go", Line: 3 + i%2, Source: "alloc()"}},
			Causes: []allocsite.Cause{{File: "keep.go", Line: 7, Source: "last = p", Why: "why"}},
		}}
	}
	for _, got := range []string{r.Text(), r.Markdown(nil)} {
		if strings.Count(got, "last = p") != 1 || strings.Count(got, "alloc()") != 2 || strings.Contains(got, "%") {
			t.Error(got)
		}
	}
}

func TestEveryFormatListsWhatWasNotRun(t *testing.T) {
	r, _ := judged(t, "BenchmarkA 1 0 allocs/op\n", "BenchmarkA 1 0 allocs/op\n")
	r.Changed = []*exercised.Part{
		{Name: "p.Encode", File: "enc.go", NotRun: []int{3, 4, 5, 9}}, {Name: "p.Op", File: "op.go", Ran: true},
		{Name: "p.size", File: "op.go", Declaration: true, NotRun: []int{1}},
	}
	for got, wants := range map[string][]string{
		r.Text():        {"ran 1 of 2 changed function(s)", "enc.go:3-5, 9 in p.Encode: not run", "op.go:1 in p.size"},
		r.Markdown(nil): {"ran 1 of 2 changed function(s)", "| `enc.go:3-5, 9` | `p.Encode` | not run |"},
		r.GitHub():      {"::notice file=enc.go,line=3,"},
		jsonOf(t, r):    {`"name":"p.Encode"`, `"linesNotRun":[3,4,5,9]`},
	} {
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
}
