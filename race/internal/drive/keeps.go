package drive

import (
	"runtime"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// KeepsState reports whether the subject keeps, from one call to the next,
// something that belongs to the bubble of the first: a goroutine that it starts on
// first use. If it keeps a timer or a channel, the runtime ends the process instead.
// So this is for a process that can be thrown away.
func KeepsState(t *testing.T, subject Subject, patience time.Duration) bool {
	defer runtime.GOMAXPROCS(useOneProcessor())
	// Whether the subject hangs is for the check itself to find out, at leisure.
	cfg := Config{Needs: []record.Experiment{record.CancelInWait, record.Success}, Patience: patience / 5}
	// Each way out may be the first use of something. Only the first series is followed step by step.
	plans := []record.Plan{
		{Experiment: record.Long, SucceedAt: 4},
		{Experiment: record.CancelInWait, N: 1, SucceedAt: 2},
		{Experiment: record.Success, SucceedAt: 1},
		{Experiment: record.Control, SucceedAt: 24, Horizon: record.Year},
	}

	var left [2]bool
	for i := range left {
		l := newLab(t, subject, cfg)
		for _, plan := range plans {
			if plan.Failure = subject.failure; !l.hung[record.Long] {
				l.once(plan)
			}
		}
		if l.close(); l.hung[record.Long] {
			break
		}
		left[i] = l.leaks > 0
	}
	callOnRealClock(subject)
	return left[0] && !left[1]
}

// callOnRealClock takes the subject into its first wait, outside any bubble.
func callOnRealClock(subject Subject) {
	s := newSeries(record.Plan{Experiment: record.Control, N: 1, SucceedAt: 2, Failure: subject.failure})
	s.launch(subject)
	const moment = 100 * time.Millisecond
	select {
	case <-s.inWaitN:
		time.Sleep(time.Millisecond) // On one processor, the subject runs until it blocks.
	case <-s.finished:
	case <-time.After(moment):
	}
	s.release()
	select {
	case <-s.finished:
	case <-time.After(moment):
	}
}
