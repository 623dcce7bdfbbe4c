package survey

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/story"
)

const (
	scaleVariable  = "RETRYLAB_SCALE"
	mostForLibrary = 100_000
	probes         = 1000
	probeWait      = 100 * time.Millisecond
)

// bareGoroutine is the least that a series can cost: it waits for the context, with no timer. Its probes
// sleep instead.
func bareGoroutine(wait time.Duration) story.Loop {
	return func(ctx context.Context, op func(context.Context) error) error {
		for op(ctx) != nil {
			if wait > probeWait {
				<-ctx.Done()
				return ctx.Err()
			}
			time.Sleep(wait)
		}
		return nil
	}
}

func scaleSubjects() []library {
	return append([]library{{timed: story.Impl{Name: "goroutine", New: bareGoroutine}}}, subjects()...)
}

// BenchmarkScale parks series on one context, and cancels it. Each sample is a
// new process, because the runtime keeps dead goroutines for reuse, and a second
// sample would not pay for them.
func BenchmarkScale(b *testing.B) {
	for _, series := range []int{10_000, 100_000, 1_000_000} {
		for _, l := range scaleSubjects() {
			if l.module != "" && series > mostForLibrary {
				continue
			}
			b.Run(fmt.Sprintf("series=%d/impl=%s", series, l.timed.Name), func(b *testing.B) {
				var figures map[string]float64
				for b.Loop() {
					child := exec.CommandContext(b.Context(), os.Args[0])
					child.Env = append(os.Environ(), fmt.Sprintf("%s=%s %d", scaleVariable, l.timed.Name, series))
					child.Stderr = os.Stderr
					out, err := child.Output()
					if err := errors.Join(err, json.Unmarshal(out, &figures)); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(0, "ns/op") // That would time the process.
				for unit, value := range figures {
					b.ReportMetric(value, unit)
				}
			})
		}
	}
}

func TestMain(m *testing.M) {
	name, count, isChild := strings.Cut(os.Getenv(scaleVariable), " ")
	if !isChild {
		os.Exit(m.Run())
	}
	all := scaleSubjects()
	series, _ := strconv.Atoi(count)
	subject := all[slices.IndexFunc(all, func(l library) bool { return l.timed.Name == name })]
	figures, err := measureScale(subject.timed, series)
	if err := errors.Join(err, json.NewEncoder(os.Stdout).Encode(figures)); err != nil {
		log.Fatal(err)
	}
}

func measureScale(impl story.Impl, series int) (map[string]float64, error) {
	before := bytesInUse()
	waiting := park(impl, series)
	bytes := bytesInUse() - before
	late, lateErr := lateness(impl)

	runtime.GC() // so that no collection is under way
	drain, err := waiting.drain()
	return map[string]float64{
		"B/series":        bytes / float64(series),
		"drain-ns/series": drain,
		"p50-late-ns":     float64(late[probes/2]),
		"p99-late-ns":     float64(late[probes*99/100]),
	}, errors.Join(lateErr, err)
}

func bytesInUse() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc + m.StackInuse)
}

// lateness starts more series, each with one real wait, and returns by how much
// their second attempts were late, in order.
func lateness(impl story.Impl) ([]time.Duration, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	late, errs := make([]time.Duration, probes), make([]error, probes)
	loop, failure := impl.New(probeWait), impl.Failure(story.ErrBusy)
	var wg sync.WaitGroup
	for i := range probes {
		wg.Go(func() {
			var failedAt time.Time
			errs[i] = loop(ctx, func(context.Context) error {
				if failedAt.IsZero() {
					failedAt = time.Now()
					return failure
				}
				late[i] = time.Since(failedAt) - probeWait
				return nil
			})
		})
	}
	wg.Wait()
	slices.Sort(late)
	return late, errors.Join(errs...)
}

// BenchmarkContention runs two retries on many goroutines, with one TimerPool for
// all and with one for each. Each has its own context, so only the pool is shared.
func BenchmarkContention(b *testing.B) {
	stories := story.All()
	twoRetries := stories[slices.IndexFunc(stories, func(s story.Story) bool { return s.Name == "two-retries" })]
	loop := story.Pooled().New(1)
	for _, goroutines := range []int{2, 64, 4096} {
		for _, impl := range []story.Impl{
			{Name: "pool-each", New: story.Pooled().New},
			{Name: "one-pool", New: func(time.Duration) story.Loop { return loop }},
		} {
			b.Run(fmt.Sprintf("goroutines=%d/impl=%s", goroutines, impl.Name), func(b *testing.B) {
				var wg sync.WaitGroup
				for g := range goroutines {
					wg.Go(func() {
						ctx, cancel := twoRetries.Context()
						defer cancel()
						series := twoRetries.Series(ctx, impl)
						for i := g; i < b.N; i += goroutines {
							if err := series(); err != nil {
								b.Error(err)
								return
							}
						}
					})
				}
				wg.Wait()
			})
		}
	}
}
