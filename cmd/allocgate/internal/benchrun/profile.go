package benchrun

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/shell"
)

const (
	// A benchmark gets up to enoughIterations in longBudget, which shows one
	// allocation in 1,000 operations, and up to mostIterations in shortBudget.
	enoughIterations = 20_000
	longBudget       = time.Second
	mostIterations   = 100_000
	shortBudget      = 50 * time.Millisecond

	costOfRecording = time.Microsecond // for one allocation, roughly
)

// iterations returns the length of the shorter profiled run.
func iterations(sides ...*benchlog.Benchmark) int {
	cost := 1.0
	for _, b := range sides {
		least := func(unit string) float64 {
			if samples := b.Samples(unit); samples != nil {
				return slices.Min(samples)
			}
			return 0
		}
		cost = max(cost, least(benchlog.TimeUnit)+least(benchlog.AllocsUnit)*float64(costOfRecording))
	}
	n := int(max(min(float64(longBudget)/cost, enoughIterations), min(float64(shortBudget)/cost, mostIterations), 2))
	if n > 1000 {
		n -= n % 1000 // so that a count of one in 1,000 comes out exact
	}
	return n
}

func compareProfiles(ctx context.Context, base, head *side, row *gate.Row) (allocsite.Diff, error) {
	n := iterations(row.Old, row.New)
	var olds, news []allocsite.Round
	for {
		before, err := base.profile(ctx, row.Old, n)
		if err != nil {
			return allocsite.Diff{}, err
		}
		after, err := head.profile(ctx, row.New, n)
		if err != nil {
			return allocsite.Diff{}, err
		}
		olds, news = append(olds, before), append(news, after)
		diff := allocsite.Compare(olds, news, n)
		if diff.Settled && (!row.ColumnsRose() || len(news) == allocsite.MaxRounds) {
			return diff, nil
		}
	}
}

func (s *side) profile(ctx context.Context, b *benchlog.Benchmark, n int) (allocsite.Round, error) {
	short, err := s.profileOnce(ctx, b, n)
	if err != nil {
		return allocsite.Round{}, err
	}
	long, err := s.profileOnce(ctx, b, 2*n)
	return allocsite.NewRound(short, long, n), err
}

func (s *side) profileOnce(ctx context.Context, b *benchlog.Benchmark, n int) (allocsite.Run, error) {
	fail := func(err error) (allocsite.Run, error) {
		return allocsite.Run{}, fmt.Errorf("profiling %s in %s: %w", b.Name, s.name, err)
	}
	p := s.find(b.Package)
	if p == nil {
		return fail(fmt.Errorf("no package %q with benchmarks", b.Package))
	}
	name := b.Name
	if processors > 1 {
		name = strings.TrimSuffix(name, "-"+strconv.Itoa(processors))
	}
	path := filepath.Join(s.scratch, "mem.pprof")
	// Each collection empties sync.Pools, which then refill: noise, so collect rarely.
	out, err := s.benchmark(ctx, p, shell.Exactly(name), strconv.Itoa(n)+"x", []string{"GOGC=off", "GOMEMLIMIT=1GiB", totalsVariable + "=1"},
		"-test.memprofilerate=1", "-test.memprofile="+path)
	if err != nil {
		return fail(err)
	}
	log, err := benchlog.Read(bytes.NewReader(out), "output")
	if err != nil {
		return fail(err)
	}
	i := slices.IndexFunc(log.Benchmarks, func(got *benchlog.Benchmark) bool {
		return got.Name == b.Name && got.Samples(totalAllocs) != nil && got.Samples(totalBytes) != nil
	})
	if i < 0 {
		return fail(fmt.Errorf("it gives no result when run by itself on %d processor(s); leave it out with -filter", processors))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fail(err)
	}
	profile, err := s.tree.ReadProfile(bytes.NewReader(data))
	if err != nil {
		return fail(err)
	}
	got := log.Benchmarks[i]
	timed := allocsite.Amount{Allocs: got.Samples(totalAllocs)[0], Bytes: got.Samples(totalBytes)[0]}
	return allocsite.Run{Profile: profile, Timed: timed}, os.Remove(path)
}
