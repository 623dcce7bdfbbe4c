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
	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/exercised"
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
	Effort     gate.Effort
	// NamingBudget is about how long each side may be profiled, to name lines.
	NamingBudget time.Duration
	Timeout      time.Duration // of one process, or 0
	Build        Build
	Policy       gate.Policy
	Progress     func(string) // may be called from several goroutines
	// Decided is called once the verdict can be given, before any lines are named.
	Decided func(Result)
}

// Result is the evidence, and what else the report needs.
type Result struct {
	Evidence gate.Evidence
	Accepted []gate.Acceptance // the lines that the base lacks
	Base     gitref.Base
	Notes    []string
	// OldGo and NewGo are the versions that built the sides.
	OldGo, NewGo string
	Changed      []*exercised.Part
	Work         []cpuwork.Change // if instructions were counted
}

type runner struct {
	Options
	sides     both[*side]
	workspace *workspace
	modCache  string
	files     []string // of either side, relative to the top
	changed   []string
	added     []string // the part of changed that the base lacks

	modules       int
	listedModules map[string]bool
	pairs         []*pair
	gaps          []gate.Gap
	notes         []string
}

func (r *runner) addGap(what, why string) { r.gaps = append(r.gaps, gate.Gap{What: what, Why: why}) }

// Run measures the working tree and the base.
func Run(ctx context.Context, o Options) (result Result, err error) {
	if o.Build.Instructions {
		if err := callgrind.Check(ctx); err != nil {
			return result, err
		}
	}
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
		result.OldGo, result.NewGo = strings.Join(r.sides[base].goVersions, ", "), strings.Join(r.sides[head].goVersions, ", ")
		if result.Evidence, err = r.gather(ctx); err != nil {
			return err
		}
		r.Decided(result)
		r.nameLines(ctx)
		for _, p := range r.pairs {
			p.nameWork()
			p.explain(ctx)
			p.measureEdits(ctx)
		}
		r.timeSuspects(ctx)
		result.Changed, result.Work = r.changedParts(ctx), r.workChanges()
		return nil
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
	copied, err := repo.Export(ctx, commit.Commit, r.sides[base].tree.Root, filepath.Join(scratch, "git"))
	if err != nil {
		return err
	}
	if repo.Sparse(ctx) {
		r.addGap("files outside the sparse checkout", "they are left out on both sides")
	}
	edited, added, err := copied.Changed(ctx)
	if err != nil {
		return err
	}
	r.changed, r.added, r.notes = slices.Concat(edited, added), added, copied.Notes
	if i := slices.IndexFunc(edited, isTestData); i >= 0 {
		r.notes = append(r.notes, "Test data changed, such as "+edited[i]+". Each side read its own, so that is part of the result.")
	}
	// A report or a log that the CI job has just written is no change.
	isInput := func(file string) bool { return strings.HasSuffix(file, ".go") || isTestData(file) }
	if r.Base == "" && len(edited) == 0 && !slices.ContainsFunc(added, isInput) && repo.IsHead(ctx, commit) {
		return fmt.Errorf("the base, %s, is HEAD itself and the tree is clean, so there is no change to judge; "+
			"give -base, such as -base HEAD^ for the last commit", commit.Ref)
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
		if r.Build.Instructions {
			if err := p.countInstructions(ctx); err != nil {
				return e, err
			}
		}
		for _, b := range p.benchmarks {
			e.Counted = append(e.Counted, &b.Counted)
		}
	}
	e.Gaps = r.gaps
	if slices.ContainsFunc(e.Counted, func(c *gate.Counted) bool { return c.New != nil && c.New.Samples[gate.Reach].N() > 0 }) {
		r.notes = append(r.notes, fmt.Sprintf("A rise that starts more than about %v into a run is not seen; "+
			"-benchtime looks further.", r.Effort.Reach()))
	}
	if e.Counted == nil && e.Gaps == nil {
		return e, fmt.Errorf("no benchmark matches -bench %q in %s, so nothing can be gated",
			r.Bench, strings.Join(r.Packages, " "))
	}
	return e, nil
}
