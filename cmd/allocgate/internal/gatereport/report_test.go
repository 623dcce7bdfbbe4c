package gatereport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/internal/benchlog"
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
	return Report{Verdict: gate.Judge(gate.Evidence{Old: logs[0], New: logs[1]}, gate.Policy{}), Command: "allocgate compare a b"}, logs[1]
}

// Stored verdicts must keep their meaning: this text may gain fields, and no more.
func TestJSONVersion1(t *testing.T) {
	r, _ := judged(t, "pkg: p\nBenchmarkA-2 1 0 allocs/op\nBenchmarkB-2 1 0 allocs/op\n", "pkg: p\nBenchmarkA-4 1 1 allocs/op\n")
	r.Problems[0].Cause = "gone"
	r.Rows[0].Resolution = 0.0005
	r.Rows[0].Sites = []allocsite.Site{{
		Origin: allocsite.Origin{
			Position: allocsite.Position{Function: "p.f", File: "f.go", Line: 3, Source: "x()"},
			Via:      "fmt.Sprint", Caller: allocsite.Position{Function: "p.g", File: "g.go", Line: 4}, AtLeast: true,
		},
		PerOp: allocsite.Amount{Allocs: 1, Bytes: 16},
	}}
	const want = `{"formatVersion":1,"verdict":"unusable","problems":[{"file":"f","line":3,"cause":"gone"}],"benchmarks":[` +
		`{"package":"p","name":"BenchmarkA-4","oldName":"BenchmarkA-2","status":"regressed",` +
		`"measures":[{"unit":"allocs/op","old":0,"new":1,"status":"regressed"}],` +
		`"sites":[{"function":"p.f","file":"f.go","line":3,"source":"x()","via":"fmt.Sprint",` +
		`"caller":{"function":"p.g","file":"g.go","line":4},"atLeast":true,"perOp":{"allocs":1,"bytes":16}}],"resolution":0.0005},` +
		`{"package":"p","name":"BenchmarkB-2","status":"missing"}],"command":"allocgate compare a b"}` + "\n"
	if got, err := r.JSON(); got != want {
		t.Errorf("got %v\n%swant\n%s", err, got, want)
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
	if len(got) > 65_536 || !strings.HasPrefix(got, "## UNUSABLE") || !strings.Contains(got, "more; -format json") || !strings.HasSuffix(got, "</details>\n") {
		t.Errorf("%d bytes:\n%.2000s", len(got), got)
	}
}

func TestBenchstatPairsAcrossMachines(t *testing.T) {
	r, current := judged(t, strings.Repeat("cpu: one\nBenchmarkA/impl=x-2 1 2 allocs/op\n", 6), strings.Repeat("cpu: two\nBenchmarkA/impl=x-8 1 3 allocs/op\n", 6))
	folds := Benchstat(t.Context(), r.Verdict, current, "/impl")
	if len(folds) != 2 || !strings.Contains(folds[0].Text, "+50.00%") || !strings.Contains(folds[1].Text, " x ") {
		t.Errorf("got %s", folds)
	}

	t.Setenv("PATH", t.TempDir())
	if folds := Benchstat(t.Context(), r.Verdict, current, ""); len(folds) != 1 || !strings.Contains(folds[0].Text, "go install") {
		t.Errorf("without benchstat, got %s", folds)
	}
}
