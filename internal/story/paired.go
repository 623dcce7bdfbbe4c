package story

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// RatioUnit is the unit in which [Compare] reports our time over theirs.
const RatioUnit = "ours/theirs"

// A Sampler does a short piece of work, and returns the nanoseconds that one
// series took.
type Sampler func() (float64, error)

// Compare takes b.N pairs of samples, and reports the median ratio of a pair, with
// their median time as ns/op. The two halves of a pair are adjacent, so whatever
// slows the machine slows both, and the median drops pairs that were interrupted.
// It also drops most of the collector's work, which favours the side that allocates.
func Compare(b *testing.B, ours, theirs Sampler) {
	var ratios, times []float64
	for b.Loop() {
		ourTime, theirTime, err := pair(ours, theirs)
		if err != nil {
			b.Fatal(err)
		}
		ratios, times = append(ratios, ourTime/theirTime), append(times, theirTime)
	}
	b.ReportMetric(Median(ratios), RatioUnit)
	b.ReportMetric(Median(times), "ns/op")
}

// pair samples each side twice, in mirrored order, so that neither gains from
// going first or from a steady drift.
func pair(ours, theirs Sampler) (ourTime, theirTime float64, err error) {
	var times [4]float64
	for i, sample := range []Sampler{ours, theirs, theirs, ours} {
		if times[i], err = sample(); err != nil {
			return 0, 0, err
		}
	}
	return (times[0] + times[3]) / 2, (times[1] + times[2]) / 2, nil
}

// Median returns the median of samples, which must not be empty.
func Median(samples []float64) float64 {
	s := slices.Sorted(slices.Values(samples))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// sampleLength is far above the clock's resolution, and far below the time for
// which a busy machine lets a process run.
const sampleLength = 100 * time.Microsecond

// Sampler returns a Sampler of the story on impl.
func (s Story) Sampler(b *testing.B, impl Impl) Sampler {
	ctx, cancel := s.Context()
	b.Cleanup(cancel)
	workers := s.workers(ctx, impl)
	length := sampleLength
	if s.parallel {
		length *= 10 // Each sample has to wake the other processors.
	}
	count := 100
	sample := func() (float64, error) {
		start := time.Now()
		err := repeatOnEach(workers, count)
		return float64(time.Since(start)) / float64(count*len(workers)), err
	}
	// The first samples warm up, and find how many series fill one.
	fastest := float64(length)
	for range 5 {
		each, err := sample()
		if err != nil {
			b.Fatal(err)
		}
		fastest = min(fastest, each*float64(len(workers)))
	}
	count = int(float64(length) / fastest)
	runtime.GC()
	return sample
}

func repeatOnEach(workers []func() error, count int) error {
	if len(workers) == 1 {
		return repeat(workers[0], count)
	}
	errs := make([]error, len(workers))
	var wg sync.WaitGroup
	for i, series := range workers {
		wg.Go(func() { errs[i] = repeat(series, count) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func repeat(series func() error, count int) error {
	for range count {
		if err := series(); err != nil {
			return err
		}
	}
	return nil
}
