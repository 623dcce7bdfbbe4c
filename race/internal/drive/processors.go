package drive

import (
	"runtime"
	"sync"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// On one processor, timers that are due together all fire before any goroutine runs,
// which is what makes a tie by the clock. A bubble is also quicker there. So a check
// in a serial test keeps to one processor. In a parallel test that would hold up the
// neighbours, so only the ties do.

var (
	// turn is held for a whole check, since the process has one GOMAXPROCS, and a
	// sync.Pool could pass a timer from one check's bubble to another's.
	turn sync.Mutex
	// stalledBubbles holds the IDs of the bubbles that were given up. It needs turn.
	stalledBubbles = map[string]bool{}
)

func needsOneProcessor(p record.Plan) bool {
	return p.Is(record.TieByClock, record.TieByDeadline, record.TieByExpiry)
}

// useOneProcessor leaves the bubble one. Each goroutine that an earlier series left
// spinning gets another, or it would take nearly all of that one. The function that
// it returns undoes that, and says whether the setting had held.
func useOneProcessor() (restore func() (held bool)) {
	processors := 1
	if len(stalledBubbles) > 0 {
		for _, g := range goroutines.All() {
			if stalledBubbles[g.Bubble] && g.Busy() && !isDriver(g) {
				processors++
			}
		}
	}
	before := runtime.GOMAXPROCS(processors)
	return func() bool {
		held := runtime.GOMAXPROCS(0) == processors
		if held {
			runtime.GOMAXPROCS(before)
		}
		return held
	}
}
