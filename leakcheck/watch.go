package leakcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// watch is one check, from before the function is called.
//
// It lists goroutines itself, because goleak v1.3.0 panics on a stack of over 100
// frames, and on a running cleanup under GODEBUG=tracebackancestors=N.
type watch struct {
	allowed       limits
	existing      []goroutines.Stack
	startedBefore int64
}

func startWatch(opts []Option) *watch {
	w := &watch{allowed: limits{grace: leastGrace}}
	for _, opt := range opts {
		opt(&w.allowed)
	}
	w.existing = goroutines.All()
	w.startedBefore = goroutines.Started()
	return w
}

// finish is called as the function ends, and returns what it did wrong.
func (w *watch) finish() error {
	started := goroutines.Started() - w.startedBefore
	onReturn := w.newGoroutines()
	staying := w.awaitExits(onReturn)
	if left := slices.DeleteFunc(slices.Clone(staying), isHarmless); len(left) > 0 {
		return fmt.Errorf("leakcheck: goroutine left running (%d started); still there after %v:%s",
			started, w.allowed.grace, texts(left))
	}
	if started <= w.allowed.started {
		return nil
	}

	message := fmt.Sprintf("leakcheck: started %d goroutine(s), want at most %d", started, w.allowed.started)
	if len(onReturn) == 0 {
		message += "; all had finished on return, so there is no stack"
	}
	if finished := without(onReturn, staying); len(finished) > 0 {
		message += "\nthese were still running on return and finished soon after:" + texts(finished)
	}
	if len(staying) > 0 {
		message += "\nthese are still there, and are the standard library's to end:" + texts(staying)
	}
	return errors.New(message)
}

func (w *watch) newGoroutines() []goroutines.Stack { return without(goroutines.All(), w.existing) }

// awaitExits returns the new goroutines once all are harmless, or the grace is over.
func (w *watch) awaitExits(running []goroutines.Stack) []goroutines.Stack {
	const longestPause = 100 * time.Millisecond
	mustExit := func(g goroutines.Stack) bool { return !isHarmless(g) }
	// Adding up the pauses, and not reading the clock, makes the grace longer on a busy machine.
	remaining := w.allowed.grace
	for pause := time.Microsecond; remaining > 0 && slices.ContainsFunc(running, mustExit); {
		pause = min(2*pause, longestPause, remaining)
		time.Sleep(pause)
		remaining -= pause
		running = w.newGoroutines()
	}
	return running
}

// harmlessFrames mark the goroutines that the function has no way to end.
var harmlessFrames = []string{
	"\nos/signal.loop(", "\nruntime.ensureSigM", // from the first signal.Notify on
	"\nruntime.ReadTrace(",     // while the execution is traced
	"\ntesting.(*T).Parallel(", // a subtest that waits for its parent to return
}

func isHarmless(g goroutines.Stack) bool {
	// A thread that C code started keeps a goroutine between its calls to Go.
	idleCThread := g.State == "syscall" && g.Mentions("\nruntime.goexit(")
	return idleCThread || slices.ContainsFunc(harmlessFrames, g.Mentions)
}

func without(stacks, others []goroutines.Stack) []goroutines.Stack {
	isOther := make(map[string]bool, len(others))
	for _, g := range others {
		isOther[g.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(stacks), func(g goroutines.Stack) bool { return isOther[g.ID] })
}

func texts(stacks []goroutines.Stack) string {
	var text strings.Builder
	for _, g := range stacks {
		text.WriteString("\n\n" + g.Text)
	}
	return text.String()
}
