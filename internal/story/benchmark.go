package story

import (
	"context"
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// Benchmark runs every story on every implementation, under names of the form
// story=S/impl=I. Besides the usual columns it reports exact-allocs/op, which
// keeps the fraction that allocs/op drops, and goroutines/op.
func Benchmark(b *testing.B, impls []Impl) {
	for _, s := range All() {
		for _, impl := range impls {
			b.Run("story="+s.Name+"/impl="+impl.Name, func(b *testing.B) { s.benchmark(b, impl) })
		}
	}
}

func (s Story) benchmark(b *testing.B, impl Impl) {
	ctx, cancel := s.Context()
	defer cancel()
	workers := s.workers(ctx, impl)

	// b.RunParallel would start its goroutines inside the measurement.
	var warm, finished sync.WaitGroup
	start := make(chan struct{})
	for w, series := range workers {
		warm.Add(1)
		finished.Go(func() {
			err := series()
			warm.Done()
			<-start
			for i := w; i < b.N && err == nil; i += len(workers) {
				err = series()
			}
			if err != nil {
				b.Error(err)
			}
		})
	}
	warm.Wait()
	measure(b, func() {
		close(start)
		finished.Wait()
	})
}

// workers returns a function that runs one series, for each of the story's goroutines.
func (s Story) workers(ctx context.Context, impl Impl) []func() error {
	workers := make([]func() error, 1)
	if s.parallel {
		workers = make([]func() error, runtime.GOMAXPROCS(0))
	}
	loop := impl.New(s.wait)
	for i := range workers {
		if impl.Unshared {
			loop = impl.New(s.wait)
		}
		workers[i] = s.series(ctx, impl, loop)
	}
	return workers
}

func measure(b *testing.B, run func()) {
	var before, after runtime.MemStats
	started := goroutines.Started()
	b.ReportAllocs()
	runtime.ReadMemStats(&before)
	b.ResetTimer()
	run()
	b.StopTimer()
	runtime.ReadMemStats(&after)
	started = goroutines.Started() - started

	// To one in a thousand: below that lies the runtime's own housekeeping.
	perOp := func(total float64) float64 { return math.Round(1000*total/float64(b.N)) / 1000 }
	b.ReportMetric(perOp(float64(after.Mallocs-before.Mallocs)), "exact-allocs/op")
	b.ReportMetric(perOp(float64(started)), "goroutines/op")
}
