package benchrun

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// Located is all the lines that each benchmark allocates on.
type Located map[*benchlog.Benchmark][]allocsite.Site

// Locate profiles benchmarks of a saved log in the current module.
func Locate(ctx context.Context, o Options, wanted []*benchlog.Benchmark) (Located, error) {
	byPackage := map[string][]*benchlog.Benchmark{}
	for _, b := range wanted {
		byPackage[b.Package] = append(byPackage[b.Package], b)
	}
	sites := Located{}
	err := inCurrentModule(ctx, o, slices.Sorted(maps.Keys(byPackage)), func(p *program) error {
		o.Progress("profiling " + p.ImportPath)
		return p.locate(ctx, o, byPackage[p.ImportPath], sites)
	})
	for _, b := range wanted {
		if _, ran := sites[b]; !ran && err == nil {
			err = fmt.Errorf("%s gives no result in this module", b.FullName())
		}
	}
	return sites, err
}

func (p *program) locate(ctx context.Context, o Options, wanted []*benchlog.Benchmark, sites Located) error {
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
