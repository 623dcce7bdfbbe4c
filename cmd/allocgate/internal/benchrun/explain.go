package benchrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/cause"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// nameLines profiles the benchmarks that rose, the cheapest first, for as long as the
// budget lasts. Of one function's sub-benchmarks, the cheap ones speak for the costly.
func (r *runner) nameLines(ctx context.Context) {
	type function struct {
		*pair
		name string
	}
	type request struct {
		function
		*benchmark
		gate.Naming
	}
	start := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, firstNamingFactor*r.NamingBudget, fmt.Errorf("%w to keep within -profile-time", errStopped))
	defer cancel()
	for {
		var requests []request
		named := map[function]bool{}
		for _, p := range r.pairs {
			for _, b := range p.benchmarks {
				f := function{p, functionOf(b.Name)}
				if b.Lines.Sites != nil {
					named[f] = true
				}
				if naming, wanted := gate.NextNaming(&b.Counted, r.Policy); wanted {
					requests = append(requests, request{f, b, naming})
				}
			}
		}
		if requests == nil {
			return
		}
		slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(a.Cost, b.Cost) })
		steps, begun := map[*pair]map[*benchmark]gate.Step{}, map[function]bool{}
		left := r.NamingBudget - time.Since(start)
		for i, q := range requests {
			costly := q.Cost > r.NamingBudget/firstNamingFactor
			onlyHope := i == 0 && len(named) == 0 && q.Cost <= firstNamingFactor*r.NamingBudget
			switch {
			case q.Cost > left && !onlyHope, costly && named[q.function]:
				q.Lines.OverBudget = true
			case !costly || !begun[q.function]:
				if steps[q.pair] == nil {
					steps[q.pair] = map[*benchmark]gate.Step{}
				}
				left, q.rise, steps[q.pair][q.benchmark], begun[q.function] = left-q.Cost, q.Rise, q.Step, true
			}
		}
		for p, wanted := range steps {
			if err := p.take(ctx, wanted); err != nil {
				r.notes = append(r.notes, "The allocating lines were not found: "+err.Error())
				return
			}
		}
	}
}

// Until one benchmark has its lines, a profile may take this many budgets. None takes more.
const firstNamingFactor = 10

// mostExplained is as many sites of one benchmark as a report shows.
const mostExplained = 10

// explain gives each risen line that did not itself change the changed lines behind it.
func (p *pair) explain(ctx context.Context) {
	finder := sync.OnceValue(func() *cause.Finder {
		current := p.own[head]
		sources := current.ownSources(p.changed)
		if !slices.ContainsFunc(p.benchmarks, func(b *benchmark) bool { return b.Edit != nil && b.Edit.Ran == gate.OwnVersions }) {
			// Both sides ran the same tests.
			sources = slices.DeleteFunc(sources, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
		}
		changes := cause.Diff(ctx, p.sides[base].tree.Root, current.tree.Root, sources)
		return cause.NewFinder(current.tree.Root, changes, func() []cause.Escape { return current.escapes(ctx) })
	})
	for _, b := range p.benchmarks {
		sites := b.Lines.Sites
		for i := range sites[:min(len(sites), mostExplained)] {
			sites[i].Causes = finder().Behind(b.on[head].sources.Stack(sites[i].Origin))
		}
		for i, s := range b.Instructions.Sites {
			b.Instructions.Sites[i].Causes = finder().BehindWork(b.on[head].sources.Stack(s.Origin))
		}
	}
}

// ownSources returns those of the files that are compiled into the test binary.
func (p *testPackage) ownSources(files []string) []string {
	compiled := map[string]bool{}
	for _, dep := range p.deps {
		for _, name := range slices.Concat(dep.GoFiles, dep.CgoFiles) {
			compiled[filepath.Join(dep.Dir, name)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !compiled[filepath.Join(p.tree.Root, file)]
	})
}

// escapes asks the compiler why values escape, in the repository's own packages.
func (p *program) escapes(ctx context.Context) []cause.Escape {
	var flags []string
	for _, dep := range p.deps {
		if _, own := under(p.tree.Root, dep.Dir); own {
			flags = append(flags, "-gcflags="+dep.plainPath()+"=-m=2")
		}
	}
	log, err := os.Create(p.binary + ".escapes")
	if err != nil {
		return nil
	}
	defer log.Close() //nolint:errcheck // It is scratch.
	// An explanation is a courtesy: without one, the verdict and the line still stand.
	_ = p.goTool.Run(ctx, log, log, p.compileArgs(os.DevNull, append(flags, "-trimpath=false")...)...)
	_, _ = log.Seek(0, io.SeekStart)
	return cause.ReadEscapes(log, func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.goTool.Dir, path)
		}
		file, _ := under(p.tree.Root, path)
		return filepath.ToSlash(file)
	})
}
