// Package cpuwork turns callgrind's counts into the work that a benchmark asked for.
//
// callgrind counts every instruction of the process. Some of those would differ
// between two runs of the same code, or two builds of it, so they are left out:
//
//   - the collector, the scheduler, and whatever in the runtime only they called;
//   - the functions of package testing, which start and stop the count;
//   - the no-ops with which the assembler pads jumps.
//
// Allocating, maps, channels and copying all stay in.
package cpuwork

import (
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// Frame is a line of source.
type Frame = harness.GateFrame

// Code describes a program's addresses. Those that it lacks are taken for C.
type Code map[callgrind.Address]harness.GateInstruction

func (c Code) at(address callgrind.Address) harness.GateInstruction {
	if i := c[address]; len(i.Frames) > 0 {
		return i
	}
	return harness.GateInstruction{Entry: callgrind.SharedLibrary, Frames: []Frame{{Function: "(C code)"}}}
}

// Lacks returns the addresses in counts that c does not describe yet.
func (c Code) Lacks(all []callgrind.Counts) []callgrind.Address {
	addresses := map[callgrind.Address]bool{}
	for _, counts := range all {
		for address := range counts.Executed {
			addresses[address] = true
		}
		for call := range counts.Calls {
			addresses[call.From] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(addresses)), func(address callgrind.Address) bool {
		_, known := c[address]
		return known
	})
}

// Work is the instructions of one operation.
type Work struct {
	code      Code
	functions map[callgrind.Address]*function // by entry
}

type function struct {
	Frame
	own     map[callgrind.Address]float64 // its own instructions
	callers map[callgrind.Address]float64 // by the calling instruction: all that ran in those calls

	recursive bool // It is known once Stacks has been called.
}

// New returns the work in counts, divided among a number of operations.
func New(counts callgrind.Counts, operations int, code Code) *Work {
	w := &Work{code, map[callgrind.Address]*function{}}
	for address, n := range counts.Executed {
		i := code.at(address)
		f := w.functions[i.Entry]
		if f == nil {
			frames := code.at(i.Entry).Frames
			f = &function{Frame: frames[len(frames)-1], own: map[callgrind.Address]float64{}, callers: map[callgrind.Address]float64{}}
			w.functions[i.Entry] = f
		}
		if n != 0 && !i.NoOp && !inTesting(f.Frame) {
			f.own[address] = float64(n) / float64(operations)
		}
	}
	for call, n := range counts.Calls {
		// callgrind takes a switch of goroutines for a call, but that lands in the middle of a function.
		if f := w.functions[call.To]; f != nil {
			f.callers[call.From] += float64(n) / float64(operations)
		}
	}
	w.dropHousekeeping()
	return w
}

// dropHousekeeping works from the collector and the scheduler down to their helpers.
func (w *Work) dropHousekeeping() {
	for dropped := true; dropped; {
		dropped = false
		for entry, f := range w.functions {
			if inRuntime(f.Frame) && (keepsHouse(f.Frame) || len(f.callers) > 0 && len(w.countedCallers(f)) == 0) {
				delete(w.functions, entry)
				dropped = true
			}
		}
	}
}

func (w *Work) functionAt(address callgrind.Address) *function {
	return w.functions[w.code.at(address).Entry]
}

// countedCallers returns the instructions that call f from counted functions, in order.
func (w *Work) countedCallers(f *function) (callers []callgrind.Address) {
	for from := range f.callers {
		if w.functionAt(from) != nil {
			callers = append(callers, from)
		}
	}
	slices.Sort(callers)
	return callers
}

func inTesting(f Frame) bool { return strings.HasPrefix(f.Function, "testing.") }

// Some of the runtime's functions bear other packages' names, as time.Sleep does.
func inRuntime(f Frame) bool {
	dir := path.Dir(f.File)
	return strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/runtime/") ||
		dir == "runtime" || strings.HasSuffix(dir, "/src/runtime")
}

// Files are renamed less often than functions, and a new helper lands in one of them.
var housekeepingFiles = regexp.MustCompile(`^(` +
	`mgc|mwbbuf|mheap|mcentral|mcache|mprof|mstats|` + // the collector, and the heap below malloc
	`proc\.|preempt|stack\.|lock_|netpoll|signal_` + // the scheduler
	`)`)

// An idle scheduler reads the clock again and again, so that is taken for its own.
func keepsHouse(f Frame) bool {
	return housekeepingFiles.MatchString(path.Base(f.File)) || f.Function == "runtime.nanotime1"
}

// Total returns the number of instructions.
func (w *Work) Total() (total float64) {
	for _, n := range w.byFunction() {
		total += n
	}
	return max(total, 0)
}

// InMaps returns the part of the total that depends on which keys collide.
func (w *Work) InMaps() (total float64) {
	for _, f := range w.functions {
		if mapFiles.MatchString(f.File) {
			total += f.total()
		}
	}
	return total
}

var mapFiles = regexp.MustCompile(`(^|/src/)(runtime/map|internal/runtime/maps/|internal/sync/hashtriemap)`)

// Moved adds up how far each function's count differs between two sides. Unlike the
// difference of the totals, it cannot hide a rise behind a chance fall elsewhere.
func Moved(before, after *Work) (moved float64) {
	differences := after.byFunction()
	for name, n := range before.byFunction() {
		differences[name] -= n
	}
	for _, n := range differences {
		moved += math.Abs(n)
	}
	return moved
}

func (w *Work) byFunction() map[string]float64 {
	totals := map[string]float64{}
	for _, f := range w.functions {
		totals[f.Function] += f.total()
	}
	return totals
}

func (f *function) total() (total float64) {
	for _, n := range f.own {
		total += n
	}
	return total
}
