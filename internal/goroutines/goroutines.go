// Package goroutines counts and lists the goroutines of this process.
package goroutines

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

// CanCount reports whether [Started] works, which takes Go 1.26.
var CanCount = sync.OnceValue(func() bool {
	before := Started()
	var one sync.WaitGroup
	one.Go(func() {})
	one.Wait()
	return Started() > before
})

// Started returns a count that rises by one for each goroutine the program
// starts, anywhere in the process. The runtime's own, such as the collector's
// workers, are left out.
func Started() int64 {
	// Most workers then exist before any window opens.
	firstCollection.Do(runtime.GC)

	// The runtime's goroutines never exit, so their number is the number
	// started. The counts are separate reads, so repeat until they hold still.
	last := read()
	for range 100 {
		next := read()
		if next == last {
			break
		}
		last = next
	}
	return last.created - (last.live - last.liveInProgram)
}

var firstCollection sync.Once

type counts struct{ created, live, liveInProgram int64 }

func read() counts {
	samples := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}, {Name: "/sched/goroutines:goroutines"}}
	metrics.Read(samples)
	if samples[0].Value.Kind() != metrics.KindUint64 || samples[1].Value.Kind() != metrics.KindUint64 {
		return counts{}
	}
	return counts{int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), int64(runtime.NumGoroutine())}
}
