package benchrun

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/cause"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/exercised"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// changedParts returns the functions and declarations that the change touches, in any package of
// the repository, and which of them the benchmarks run.
func (r *runner) changedParts(ctx context.Context) []*exercised.Part {
	root := r.sides[head].tree.Root
	code := slices.DeleteFunc(slices.Clone(r.changed), func(file string) bool {
		return path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || !r.reaches(root, filepath.Join(root, file), file)
	})
	parts := exercised.Changed(root, cause.Diff(ctx, r.sides[base].tree.Root, root, code))
	blocks := exercised.Blocks{}
	for _, p := range r.pairs {
		if err := p.cover(ctx, parts, blocks); err != nil {
			r.notes = append(r.notes, fmt.Sprintf("What the benchmarks of %s run could not be measured, so it counts as not run: %v",
				p.newest().ImportPath, err))
		}
	}
	blocks.Mark(parts)
	otherCode := slices.DeleteFunc(slices.Clone(r.changed), func(file string) bool {
		return isTestData(file) || !slices.Contains([]string{".s", ".c", ".cc", ".cpp", ".h"}, path.Ext(file))
	})
	if len(otherCode) > 0 {
		r.notes = append(r.notes, "Whether a benchmark ran a change is known only for Go, and not for "+strings.Join(otherCode, ", ")+".")
	}
	return parts
}

// cover runs the benchmarks in a binary of their own, since coverage counters change
// what is inlined, and so what is allocated.
func (p *pair) cover(ctx context.Context, parts []*exercised.Part, blocks exercised.Blocks) error {
	dirs := p.changedPackages(parts)
	one, many := map[string]harness.GateStep{}, map[string]harness.GateStep{}
	for _, b := range p.benchmarks {
		if b.own != nil && gate.Selects(p.Policy, &b.Counted) {
			one[b.own.id] = harness.GateStep{Runs: []harness.GateRun{{N: 1}}}
			many[b.own.id] = harness.GateStep{Runs: []harness.GateRun{{N: b.countedN() + 1}}}
		}
	}
	if len(dirs) == 0 || len(one) == 0 {
		return nil
	}
	p.Progress("finding what the benchmarks of " + p.newest().ImportPath + " run")
	covered := p.packages[head].newProgram()
	var packages []string
	for importPath := range dirs {
		packages = append(packages, importPath)
	}
	slices.Sort(packages)
	if err := covered.build(ctx, "-covermode=count", "-coverpkg="+strings.Join(packages, ",")); err != nil {
		return err
	}
	var profiles [2][]byte
	for i, steps := range []map[string]harness.GateStep{one, many} {
		file := fmt.Sprint(covered.binary, ".cover", i)
		covered.args = []string{"-test.coverprofile=" + file}
		plan := harness.GatePlan{Steps: steps}
		if p.careful {
			plan.Others = &harness.GateStep{}
		}
		_, err := covered.execute(ctx, p.Options, plan)
		if err == nil {
			profiles[i], err = os.ReadFile(file)
		}
		if err != nil {
			return err
		}
	}
	blocks.Add(profiles[0], profiles[1], func(name string) string { return path.Join(dirs[path.Dir(name)], path.Base(name)) })
	return nil
}

// changedPackages returns the directories, by import path, of the test binary's
// packages that hold one of the parts.
func (p *pair) changedPackages(parts []*exercised.Part) map[string]string {
	dirs := map[string]string{}
	if p.packages[head] == nil {
		return dirs
	}
	for _, dep := range p.packages[head].deps {
		dir, inside := under(p.sides[head].tree.Root, dep.Dir)
		holds := func(f *exercised.Part) bool { return path.Dir(f.File) == filepath.ToSlash(dir) }
		if inside && dep.plainPath() != p.newest().ImportPath+"_test" && slices.ContainsFunc(parts, holds) {
			dirs[dep.plainPath()] = filepath.ToSlash(dir)
		}
	}
	return dirs
}
