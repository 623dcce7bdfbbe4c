package leakcheck

import (
	"errors"
	"fmt"
	"runtime"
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
	allowed limits
	family  *goroutines.Family
	// parallel says that goroutines outside the family may be another test's.
	parallel      bool
	startedBefore int64
}

func startWatch(allowed limits, parallel bool) *watch {
	return &watch{allowed, goroutines.BeginFamily(), parallel, goroutines.Started()}
}

// finish is called as the function ends, and returns what it did wrong.
func (w *watch) finish() error {
	started := goroutines.Started() - w.startedBefore
	w.family.End()
	suspects := w.family.Newer
	if w.parallel {
		suspects = w.family.Members
	}

	onReturn := suspects()
	staying := w.awaitExits(onReturn, suspects)
	if left := w.left(staying); len(left) > 0 {
		return fmt.Errorf("leakcheck: goroutine left running; if a library keeps it on purpose, name it with "+
			"leakcheck.AllowKept. Still there after %v:%s", w.allowed.grace, texts(left))
	}
	if w.parallel && w.family.Unlabelled {
		if left := w.left(w.awaitExits(w.family.Orphans(), w.family.Orphans)); len(left) > 0 {
			return fmt.Errorf("leakcheck: undecided: the function replaced its profiler labels, so these goroutines "+
				"may be its own or another test's; remove t.Parallel to settle it%s", texts(left))
		}
	}
	if !w.allowed.countsStarts() {
		return nil
	}
	return w.judgeStarts(started, goroutines.Without(onReturn, staying), staying)
}

func (w *watch) judgeStarts(started int64, finished, staying []goroutines.Stack) error {
	if !goroutines.CanCount() {
		return fmt.Errorf("leakcheck: counting starts takes Go 1.26, and this is %s; "+
			"pass leakcheck.OnlyLeft(), or use a newer Go", runtime.Version())
	}
	unnamed := slices.DeleteFunc(slices.Clone(staying), w.isKept)
	if started -= int64(len(staying) - len(unnamed)); started <= w.allowed.started {
		return nil
	}
	message := fmt.Sprintf("leakcheck: started %d goroutine(s), want at most %d", started, w.allowed.started)
	if len(finished)+len(unnamed) == 0 {
		message += "; all had finished on return, so there is no stack"
	}
	if len(finished) > 0 {
		message += "\nthese were still running on return and finished soon after:" + texts(finished)
	}
	if len(unnamed) > 0 {
		message += "\nthese are still there, and are the standard library's to end:" + texts(unnamed)
	}
	return errors.New(message)
}

// awaitExits lists the running goroutines again until all may stay, or the grace is over.
func (w *watch) awaitExits(running []goroutines.Stack, list func() []goroutines.Stack) []goroutines.Stack {
	const longestPause = 100 * time.Millisecond
	// Adding up the pauses, and not reading the clock, makes the grace longer on a busy machine.
	remaining := w.allowed.grace
	for pause := time.Microsecond; remaining > 0 && len(w.left(running)) > 0; {
		pause = min(2*pause, longestPause, remaining)
		time.Sleep(pause)
		remaining -= pause
		running = list()
	}
	return running
}

// left returns the goroutines that have no right to stay.
func (w *watch) left(stacks []goroutines.Stack) []goroutines.Stack {
	return slices.DeleteFunc(slices.Clone(stacks), func(g goroutines.Stack) bool { return isHarmless(g) || w.isKept(g) })
}

func (w *watch) isKept(g goroutines.Stack) bool {
	return slices.ContainsFunc(w.allowed.kept, func(function string) bool { return g.Mentions("\n" + function + "(") })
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

func texts(stacks []goroutines.Stack) string {
	var text strings.Builder
	for _, g := range stacks {
		text.WriteString("\n\n" + g.Text)
	}
	return text.String()
}
