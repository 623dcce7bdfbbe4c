package benchrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// inCurrentModule calls do for each package with benchmarks, as it is on disk.
func inCurrentModule(ctx context.Context, o Options, patterns []string, do func(*program) error) error {
	env, err := readGoEnv(ctx, proc.Command{Name: "go"})
	if err != nil {
		return err
	}
	s := &side{name: workingTree, tree: allocsite.Tree{Root: filepath.Dir(env.GOMOD), Trimmed: map[string]string{}}}
	if s.flags, err = o.Build.flags(env.GOFLAGS, ""); err != nil {
		return err
	}
	return inScratch(s.tree.Root, func(scratch string) error {
		b, err := s.builderIn(ctx, "", scratch)
		if err != nil {
			return err
		}
		found, err := b.list(ctx, patterns)
		if err != nil {
			return err
		}
		for _, p := range found.packages {
			program := p.newProgram()
			if err := program.build(ctx); err != nil {
				return err
			}
			if err := do(program); err != nil {
				return err
			}
		}
		return nil
	})
}

// PrintInstructions counts the current module's benchmarks, and writes them as go test would.
func PrintInstructions(ctx context.Context, o Options, out io.Writer) error {
	if err := callgrind.Check(ctx); err != nil {
		return err
	}
	w, benchmarks := benchfmt.NewWriter(out), 0
	err := inCurrentModule(ctx, o, o.Packages, func(p *program) error {
		if err := p.survey(ctx, o); err != nil || p.leaves == nil {
			return err
		}
		benchmarks += len(p.leaves)
		for seed := 1; seed <= o.Effort.Count; seed++ {
			o.Progress(fmt.Sprintf("counting %s, round %d of %d", p.ImportPath, seed, o.Effort.Count))
			if err := p.printRound(ctx, o, seed, w); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && benchmarks == 0 {
		err = fmt.Errorf("no benchmark matches -bench %q in %s", o.Bench, strings.Join(o.Packages, " "))
	}
	if err == nil {
		_, err = io.WriteString(out, "PASS\n") // A log without it was cut short.
	}
	return err
}

func (p *program) printRound(ctx context.Context, o Options, seed int, w *benchfmt.Writer) error {
	todo := harness.GatePlan{Seed: seed, Steps: map[string]harness.GateStep{}}
	for _, l := range p.leaves {
		todo.Steps[l.id] = countingStep(gate.RoundLength(l.pace, 0, o.Effort))
	}
	all, err := p.execute(ctx, o, todo)
	if err != nil {
		return err
	}
	work, err := p.readWork(ctx, o, all)
	if err := cmp.Or(err, p.checkAllRan(todo, all)); err != nil {
		return err
	}
	setting := func(key, value string) benchfmt.Config {
		return benchfmt.Config{Key: key, Value: []byte(value), File: true}
	}
	for _, l := range p.leaves {
		if err := w.Write(&benchfmt.Result{
			Config: []benchfmt.Config{setting("goos", runtime.GOOS), setting("goarch", runtime.GOARCH), setting("pkg", p.ImportPath)},
			Name:   benchfmt.Name(strings.TrimPrefix(nameOf(l.id), "Benchmark")),
			Iters:  gate.RoundLength(l.pace, 0, o.Effort),
			Values: []benchfmt.Value{{Value: gate.RoundInstructions(work[l.id].Total()), Unit: gate.InstructionsUnit}},
		}); err != nil {
			return err
		}
	}
	return nil
}
