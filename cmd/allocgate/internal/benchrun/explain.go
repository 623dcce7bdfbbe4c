package benchrun

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cause"
)

// mostExplained is as many sites of one benchmark as a report shows.
const mostExplained = 10

// explain gives each risen line that did not itself change the changed lines behind it.
func (p *pair) explain(ctx context.Context) {
	finder := sync.OnceValue(func() *cause.Finder {
		current := p.packages[head]
		changes := cause.Diff(ctx, p.sides[base].tree.Root, current.tree.Root, current.ownSources(p.changed))
		return cause.NewFinder(current.tree.Root, changes, func() []cause.Escape { return current.escapes(ctx) })
	})
	for _, b := range p.benchmarks {
		for _, sites := range [][]allocsite.Site{b.Sites.InAllocs, b.Sites.InBytes} {
			for i := range sites[:min(len(sites), mostExplained)] {
				sites[i].Causes = finder().Behind(p.sides[head].tree.Stack(sites[i].Origin))
			}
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
func (p *testPackage) escapes(ctx context.Context) []cause.Escape {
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
