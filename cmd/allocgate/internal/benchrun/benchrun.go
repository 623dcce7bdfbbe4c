// Package benchrun gathers evidence for the gate: it builds the base and the
// working tree, and takes the measurements that the gate asks for. It judges nothing.
package benchrun

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/acceptfile"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gitref"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// Options says what to benchmark, from the current directory.
type Options struct {
	Base       string
	Packages   []string
	AllModules bool
	Bench      string
	Benchtime  time.Duration // the least length of a run, in time
	Iterations int           // and in operations
	Count      int
	Timeout    time.Duration // of one process, or 0
	Build      Build
	Policy     gate.Policy
	Progress   func(string) // may be called from several goroutines
}

// Result is the evidence, and what else the report needs.
type Result struct {
	Evidence gate.Evidence
	Accepted []gate.Acceptance // the lines that the base lacks
	Base     gitref.Base
	Notes    []string
}

type runner struct {
	Options
	sides     both[*side]
	workspace *workspace
	modCache  string
	files     []string // of either side, relative to the top
	changed   []string

	modules       int
	listedModules map[string]bool
	pairs         []*pair
	gaps          []gate.Gap
	notes         []string
}

func (r *runner) addGap(what, why string) { r.gaps = append(r.gaps, gate.Gap{What: what, Why: why}) }

// Run measures the working tree and the base.
func Run(ctx context.Context, o Options) (result Result, err error) {
	repo, err := gitref.Open(ctx)
	if err != nil {
		return result, err
	}
	if result.Base, err = repo.Resolve(ctx, o.Base); err != nil {
		return result, err
	}
	r := &runner{Options: o, listedModules: map[string]bool{}}
	err = inScratch(repo.Top, func(scratch string) (err error) {
		if err := r.prepare(ctx, repo, result.Base, scratch); err != nil {
			return err
		}
		if result.Accepted, err = acceptfile.Read(repo.Top, r.sides[base].tree.Root); err != nil {
			return err
		}
		if err := r.findPackages(ctx, repo.Prefix); err != nil {
			return err
		}
		result.Evidence, err = r.gather(ctx)
		return err
	})
	if result.Base.Note != "" {
		result.Notes = []string{result.Base.Note}
	}
	if err == nil {
		result.Notes = append(result.Notes, r.notes...)
	}
	return result, err
}

func (r *runner) prepare(ctx context.Context, repo gitref.Repository, commit gitref.Base, scratch string) error {
	env, err := readGoEnv(ctx, proc.Command{Name: "go"})
	if err != nil {
		return err
	}
	r.modCache = realPath(env.GOMODCACHE)
	flags, err := r.Build.flags(env.GOFLAGS, repo.Top)
	if err != nil {
		return err
	}
	if r.workspace, err = readWorkspace(ctx, env.GOWORK); err != nil {
		return err
	}
	if r.sides, err = layOut(repo.Top, scratch); err != nil {
		return err
	}
	r.sides[base].name = "base " + commit.Ref
	r.sides[base].flags, r.sides[head].flags = flags, flags

	r.Progress(fmt.Sprintf("copying %s (%.12s)", r.sides[base].name, commit.Commit))
	copied, err := repo.Export(ctx, commit.Commit, r.sides[base].tree.Root, filepath.Join(scratch, "index"))
	if err != nil {
		return err
	}
	if repo.Sparse(ctx) {
		r.addGap("files outside the sparse checkout", "they are left out on both sides")
	}
	if r.changed, err = copied.Changed(ctx); err != nil {
		return err
	}
	r.files = slices.Concat(copied.Files, r.changed)
	for _, s := range r.sides {
		if err := s.linkNeighbours(r.files); err != nil {
			return err
		}
	}
	return r.sides[base].retargetLinks(copied.Files)
}

func (r *runner) gather(ctx context.Context) (e gate.Evidence, err error) {
	for i, p := range r.pairs {
		r.Progress(fmt.Sprintf("package %d of %d: %s", i+1, len(r.pairs), p.newest().ImportPath))
		if err := p.gather(ctx); err != nil {
			return e, err
		}
		p.explain(ctx)
		for _, b := range p.benchmarks {
			e.Counted = append(e.Counted, &b.Counted)
		}
	}
	e.Gaps = r.gaps
	if slices.ContainsFunc(e.Counted, func(c *gate.Counted) bool { return !c.SameInputs }) {
		r.notes = append(r.notes, fmt.Sprintf("A rise that starts more than about %v into a run is not seen; "+
			"-benchtime looks further.", max(r.reach(), r.countingStep().Time)))
	}
	if e.Counted == nil && e.Gaps == nil {
		return e, fmt.Errorf("no benchmark matches -bench %q in %s, so nothing can be gated",
			r.Bench, strings.Join(r.Packages, " "))
	}
	return e, nil
}
