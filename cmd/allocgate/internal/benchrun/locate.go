package benchrun

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// Located is all the lines that each benchmark allocates on.
type Located map[*benchlog.Benchmark][]allocsite.Site

// Locate profiles benchmarks of a saved log in the current module.
func Locate(ctx context.Context, o Options, wanted []*benchlog.Benchmark) (Located, error) {
	env, err := readGoEnv(ctx, proc.Command{Name: "go"})
	if err != nil {
		return nil, err
	}
	s := &side{name: workingTree, tree: allocsite.Tree{Root: filepath.Dir(env.GOMOD), Trimmed: map[string]string{}}}
	if s.flags, err = o.Build.flags(env.GOFLAGS, ""); err != nil {
		return nil, err
	}
	byPackage := map[string][]*benchlog.Benchmark{}
	for _, b := range wanted {
		byPackage[b.Package] = append(byPackage[b.Package], b)
	}
	sites := Located{}
	return sites, inScratch(s.tree.Root, func(scratch string) error {
		b, err := s.builderIn(ctx, "", scratch)
		if err != nil {
			return err
		}
		found, err := b.list(ctx, slices.Sorted(maps.Keys(byPackage)))
		if err != nil {
			return err
		}
		for _, p := range found.packages {
			o.Progress("profiling " + p.ImportPath)
			if err := p.newProgram().locate(ctx, o, byPackage[p.ImportPath], sites); err != nil {
				return err
			}
		}
		for _, b := range wanted {
			if _, ran := sites[b]; !ran {
				return fmt.Errorf("%s gives no result in this module", b.FullName())
			}
		}
		return nil
	})
}

func (p *program) locate(ctx context.Context, o Options, wanted []*benchlog.Benchmark, sites Located) error {
	if err := p.build(ctx); err != nil {
		return err
	}
	o.Bench = "."
	todo := harness.GatePlan{Steps: map[string]harness.GateStep{}}
	for _, b := range wanted {
		for _, id := range possibleIDs(b.Name) {
			todo.Steps[id] = harness.GateStep{Runs: profiled(locatingN(b))}
		}
	}
	all, err := p.execute(ctx, o, todo)
	if err != nil {
		return err
	}
	byID := all.byID()
	for _, b := range wanted {
		for _, id := range possibleIDs(b.Name) {
			if byID[id].ofKind(harness.GateRanLong) != nil {
				const fewest = 4 // A line that allocates less often may only be warming up.
				sites[b] = allocsite.Sites(byID[id].profilePerOp(), min(fewest/float64(locatingN(b)), 1))
			}
		}
	}
	return nil
}

// possibleIDs allows for what a log does not say: whether a name ends in
// -GOMAXPROCS, and whether it is in p or in p_test.
func possibleIDs(name string) []string {
	bare := strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "-")
	if !strings.HasPrefix(name, bare+"-") {
		bare = name
	}
	return []string{bare, harness.GateExternal + bare, name, harness.GateExternal + name}
}

// locatingN returns how many operations can be recorded in about half a second.
func locatingN(b *benchlog.Benchmark) int {
	cost := 1.0
	for unit, each := range map[string]time.Duration{benchlog.TimeUnit: 1, benchlog.AllocsUnit: time.Microsecond} {
		if samples := b.Samples(unit); samples != nil {
			cost += slices.Min(samples) * float64(each)
		}
	}
	n := int(min(max(float64(time.Second/2)/cost, 2), 20_000))
	if n > 1000 {
		n -= n % 1000 // so that one in 1,000 comes out exact
	}
	return n
}
