package bench

import (
	"testing"

	"github.com/retrylab/retrylab/internal/story"
)

func BenchmarkSeries(b *testing.B) {
	story.Benchmark(b, []story.Impl{
		story.Floor(),
		story.Pooled(),
		story.Unpooled(),
		{Name: "bare-loop", New: bareLoop, Unshared: true},
		{Name: "time-after", New: timeAfter},
		{Name: "timer-per-wait", New: timerPerWait},
		{Name: "goroutine-per-attempt", New: goroutinePerAttempt},
	})
}
