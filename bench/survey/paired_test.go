package survey

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/retrylab/retrylab/internal/story"
)

// rivals returns what the executor with a pool is timed against. The first is a
// second copy of it, whose ratio shows how much of any ratio is noise.
func rivals(more ...story.Impl) []story.Impl {
	itself := story.Pooled()
	itself.Name = "itself"
	return append(append([]story.Impl{itself, story.Unpooled()}, more...), timedLibraries()...)
}

// BenchmarkPaired times the executor against each rival, in b.N pairs of samples.
func BenchmarkPaired(b *testing.B) {
	for _, s := range story.All() {
		for _, rival := range rivals(story.Floor(), story.Impl{Name: "eapache-checked", New: eapacheChecked}) {
			b.Run("story="+s.Name+"/impl="+rival.Name, func(b *testing.B) {
				story.Compare(b, s.Sampler(b, story.Pooled()), s.Sampler(b, rival))
			})
		}
	}
}

// drainedSeries is few enough for a sample to fit between two interruptions.
const drainedSeries = 1000

// BenchmarkDrain is BenchmarkPaired for the time from one cancel until all the
// series that wait on it have returned. It uses one processor, because the gain
// from a second depends on what else the machine is doing.
func BenchmarkDrain(b *testing.B) {
	for _, rival := range rivals(story.NeverStopped()) {
		b.Run("story=drain/impl="+rival.Name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			defer debug.SetGCPercent(debug.SetGCPercent(-1))
			story.Compare(b, drainSampler(story.Pooled()), drainSampler(rival))
		})
	}
}

func drainSampler(impl story.Impl) story.Sampler {
	return func() (float64, error) {
		runtime.GC()
		return park(impl, drainedSeries).drain()
	}
}
