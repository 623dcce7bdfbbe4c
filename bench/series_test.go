package bench

import (
	"fmt"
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

func Example() {
	for _, s := range story.All()[:3] {
		ctx, cancel := s.Context()
		fmt.Println(s.Name, s.Series(ctx, story.Impl{New: timeAfter})())
		cancel()
	}
	// Output:
	// first-try <nil>
	// already-cancelled <nil>
	// two-retries <nil>
}
