package gatereport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

const (
	// More than this would not fit a comment, and would make benchstat slow.
	mostBenchstatRows    = 200
	mostBenchstatSamples = 200

	benchstatMissing = "benchstat was not found; the verdict does not depend on it. To get its tables, run:\n" +
		"go install golang.org/x/perf/cmd/benchstat@latest"
)

// Benchstat runs the real benchstat on the verdict's benchmarks, old against
// new. If col is set, it also compares the new log's benchmarks across that
// projection. A failure is told in the fold.
func Benchstat(ctx context.Context, v *gate.Verdict, current *benchlog.Log, col string) []Fold {
	// Of the benchmarks that the gate ran itself, only those that moved have enough samples.
	rows := slices.DeleteFunc(Report{Verdict: v}.byUrgency(), func(r *gate.Row) bool {
		return r.SameInputs || r.Resolution > 0 && onlyInstructionsMoved(r) || len(r.Benchmark().Units) == 0
	})
	if len(rows) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	tool := findBenchstat(ctx)
	if tool == "" {
		return []Fold{{"benchstat is not installed", benchstatMissing}}
	}
	fold := func(title string, inputs []input, flags ...string) Fold {
		text, err := runBenchstat(ctx, tool, inputs, flags)
		if err != nil {
			text = fmt.Sprintf("benchstat failed, which does not change the verdict: %v\n%s", err, text)
		}
		if strings.Contains(text, "? (p=") {
			text += "\n? is a significant change from 0, which has no percentage."
		}
		return Fold{title, text}
	}

	old, cur := input{label: "old"}, input{label: "new"}
	for _, row := range rows[:min(len(rows), mostBenchstatRows)] {
		// Under one name and package, with no other configuration, the tables pair up.
		before, after := samplesOf(row)
		old.add(row.Benchmark(), before, row.Platform)
		cur.add(row.Benchmark(), after, row.Platform)
	}
	title := "benchstat: old against new"
	if len(rows) > mostBenchstatRows {
		title += fmt.Sprintf(", first %d of %d benchmarks", mostBenchstatRows, len(rows))
	}
	folds := []Fold{fold(title, []input{old, cur})}
	if col != "" {
		all := input{label: "new"}
		for _, b := range current.Benchmarks[:min(len(current.Benchmarks), mostBenchstatRows)] {
			all.add(b, b, b.Platform)
		}
		folds = append(folds, fold("benchstat: the new run, side by side", []input{all}, "-col="+col))
	}
	return folds
}

func onlyInstructionsMoved(r *gate.Row) bool {
	return r.Gated() && !slices.ContainsFunc(r.Deciding(), func(m gate.Measure) bool {
		return m.Status != gate.Unchanged && m.Unit != gate.InstructionsUnit
	})
}

// samplesOf returns a log's columns, or the exact samples that the gate judged.
func samplesOf(row *gate.Row) (old, current *benchlog.Benchmark) {
	if row.Resolution == 0 {
		return row.Old, row.New
	}
	old, current = new(benchlog.Benchmark), new(benchlog.Benchmark)
	for _, m := range row.Deciding() {
		if m.Unit == gate.InstructionsUnit { // Its samples are too few for benchstat, which does not know that they are paired.
			continue
		}
		if m.OldSamples == nil {
			m.OldSamples, m.NewSamples = row.Old.Samples(m.Unit), row.New.Samples(m.Unit)
		}
		old.Units = append(old.Units, benchlog.Unit{Name: m.Unit, Samples: m.OldSamples})
		current.Units = append(current.Units, benchlog.Unit{Name: m.Unit, Samples: m.NewSamples})
	}
	return old, current
}

// findBenchstat prefers the version that the current module pins as a tool.
func findBenchstat(ctx context.Context) string {
	if path, err := (proc.Command{Name: "go"}).Output(ctx, "tool", "-n", "benchstat"); err == nil {
		return strings.TrimSpace(string(path))
	}
	path, _ := exec.LookPath("benchstat")
	return path
}

type input struct {
	label   string
	results []*benchfmt.Result
}

func (in *input) add(named, b *benchlog.Benchmark, platform string) {
	if b == nil {
		return
	}
	for i := range mostBenchstatSamples {
		r := &benchfmt.Result{
			Config: []benchfmt.Config{{Key: "pkg", Value: []byte(printable(named.Package)), File: true}},
			Name:   benchfmt.Name(printable(strings.TrimPrefix(named.Name, "Benchmark"))), Iters: 1,
		}
		r.Config = append(r.Config, benchfmt.Config{Key: "platform", Value: []byte(printable(platform)), File: true})
		for _, u := range b.Units {
			if i < len(u.Samples) {
				r.Values = append(r.Values, benchfmt.Value{Value: u.Samples[i], Unit: u.Name})
			}
		}
		if r.Values == nil {
			return
		}
		in.results = append(in.results, r)
	}
}

func runBenchstat(ctx context.Context, tool string, inputs []input, flags []string) (output string, err error) {
	dir, err := os.MkdirTemp("", "allocgate-benchstat-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	args := slices.Clone(flags)
	for _, in := range inputs {
		var text bytes.Buffer
		w := benchfmt.NewWriter(&text)
		for _, r := range in.results {
			if err := w.Write(r); err != nil {
				return "", err
			}
		}
		path := filepath.Join(dir, in.label)
		if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
			return "", err
		}
		args = append(args, in.label+"="+path)
	}
	var out strings.Builder
	err = proc.Command{Name: tool}.Run(ctx, &out, &out, args...)
	return out.String(), err
}
