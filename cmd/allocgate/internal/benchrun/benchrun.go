// Package benchrun builds, runs and profiles benchmarks for the gate.
package benchrun

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gitref"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// Options says what to benchmark, from the current directory.
type Options struct {
	Base      string
	Packages  []string
	Bench     string
	Benchtime string
	Count     int
	Build     Build
	Policy    gate.Policy
	Progress  func(string)
}

// Run judges the working tree against the base.
func Run(ctx context.Context, o Options) (v *gate.Verdict, err error) {
	err = inScratch(ctx, o.Build, func(scratch string, flags []string) error {
		base, head, err := prepare(ctx, o, scratch, flags)
		if err != nil {
			return err
		}
		logs, err := interleave(ctx, o, [2]*side{base, head})
		if err != nil {
			return err
		}
		v = gate.Judge(logs[0], logs[1], o.Policy)
		if v.Outcome() == gate.Unusable {
			return nil
		}
		rows := slices.DeleteFunc(slices.Clone(v.Rows), func(r *gate.Row) bool { return !r.Gated() })
		for i, row := range rows {
			o.Progress(fmt.Sprintf("profiling %d of %d: %s", i+1, len(rows), row.New.Name))
			diff, err := compareProfiles(ctx, base, head, row)
			if err != nil {
				return err
			}
			row.AddProfiles(diff, o.Policy)
		}
		return nil
	})
	return v, err
}

// Locate profiles the regressed benchmarks in the current module, and gives each
// all the lines that it allocates on.
func Locate(ctx context.Context, v *gate.Verdict, progress func(string)) error {
	rows := slices.DeleteFunc(slices.Clone(v.Rows), func(r *gate.Row) bool { return r.Status != gate.Regressed })
	if len(rows) == 0 {
		return nil
	}
	return inScratch(ctx, Build{}, func(scratch string, flags []string) error {
		head := &side{name: workingTree, dir: ".", scratch: scratch, flags: flags}
		root, err := head.goCommand(ctx, ".", "env", "GOMOD")
		if err != nil {
			return err
		}
		head.tree.Root = filepath.Dir(strings.TrimSpace(string(root)))
		var packages []string
		for _, row := range rows {
			packages = append(packages, row.New.Package)
		}
		if err := cmp.Or(head.list(ctx, packages, true), head.build(ctx, progress)); err != nil {
			return err
		}
		for _, row := range rows {
			progress("profiling " + row.New.Name)
			n := iterations(row.New)
			round, err := head.profile(ctx, row.New, n)
			if err != nil {
				return err
			}
			row.Sites = allocsite.Sites(round, n)
		}
		return nil
	})
}

const workingTree = "the working tree"

func inScratch(ctx context.Context, build Build, work func(scratch string, flags []string) error) (err error) {
	flags, err := build.goFlags(ctx)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "allocgate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	resolved, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return err
	}
	if err = work(resolved, flags); ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func prepare(ctx context.Context, o Options, scratch string, flags []string) (base, head *side, err error) {
	repo, err := gitref.Open(ctx, ".")
	if err != nil {
		return nil, nil, err
	}
	commit, err := repo.Resolve(ctx, o.Base)
	if err != nil {
		return nil, nil, err
	}
	newSide := func(name, root, work string) *side {
		return &side{name: name, tree: allocsite.Tree{Root: root}, dir: filepath.Join(root, repo.Prefix), scratch: filepath.Join(scratch, work), flags: flags}
	}
	head = newSide(workingTree, repo.Top, "new")
	base = newSide("base "+o.Base, filepath.Join(scratch, "src"), "old")

	o.Progress("copying " + base.name)
	if err := repo.Export(ctx, commit, base.tree.Root); err != nil {
		return nil, nil, err
	}
	for _, dir := range []string{base.dir, base.scratch, head.scratch} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, nil, err
		}
	}
	// An absolute path into the checkout would make both sides the same.
	inBase := func(path string) string {
		if rest, inside := strings.CutPrefix(path+string(filepath.Separator), repo.Top+string(filepath.Separator)); inside {
			return filepath.Join(base.tree.Root, rest)
		}
		return path
	}
	base.env = []string{"GOWORK=" + inBase(os.Getenv("GOWORK"))}
	var basePatterns []string
	for _, pattern := range o.Packages {
		basePatterns = append(basePatterns, inBase(pattern))
	}

	if err := head.list(ctx, o.Packages, true); err != nil {
		return nil, nil, fmt.Errorf("finding the packages: %w", err)
	}
	if err := head.build(ctx, o.Progress); err != nil {
		return nil, nil, fmt.Errorf("%s does not build: %w", head.name, err)
	}
	if err := cmp.Or(base.list(ctx, basePatterns, false), base.build(ctx, o.Progress)); err != nil {
		return nil, nil, fmt.Errorf("%s does not build; choose a base that builds from its committed files alone, or use allocgate compare: %w", base.name, err)
	}
	if i := slices.IndexFunc(base.packages, func(p *testPackage) bool { return inBase(p.Dir) != p.Dir }); i >= 0 {
		return nil, nil, fmt.Errorf("the base takes %s from the working tree; name packages by relative path", base.packages[i].ImportPath)
	}
	return base, head, nil
}

// interleave alternates the sides, so that a change in the machine's load
// touches both.
func interleave(ctx context.Context, o Options, sides [2]*side) (logs [2]*benchlog.Log, err error) {
	var outputs [2]bytes.Buffer
	for round := range o.Count {
		for turn := range sides {
			i := (round + turn) % 2
			o.Progress(fmt.Sprintf("round %d of %d: %s", round+1, o.Count, sides[i].name))
			for _, p := range sides[i].packages {
				out, err := sides[i].benchmark(ctx, p, o.Bench, o.Benchtime, nil)
				if err != nil {
					return logs, err
				}
				outputs[i].Write(append(out, '\n'))
			}
		}
	}
	for i, s := range sides {
		if logs[i], err = benchlog.Read(&outputs[i], s.name); err != nil {
			return logs, err
		}
		if len(logs[i].Benchmarks) == 0 {
			return logs, fmt.Errorf("%s has no benchmark that matches -bench %q in %s, so nothing can be gated; a nested module needs a run of its own\n%s",
				s.name, o.Bench, strings.Join(o.Packages, " "), strings.Join(s.unmatched, "\n"))
		}
		for _, b := range logs[i].Benchmarks {
			b.Line = 0 // The user never sees this output.
		}
	}
	return logs, nil
}
