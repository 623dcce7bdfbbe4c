package cpuwork

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// The entries of a program's functions. Each has two more addresses, and the last is a no-op.
const (
	runN callgrind.Address = 10 * (iota + 1)
	benchmark
	parse
	value
	memmove
	mapAccess
	mark
	findObject
)

func program() Code {
	code := Code{}
	for entry, f := range map[callgrind.Address]Frame{
		runN:       {Function: "testing.runN", File: "/go/src/testing/benchmark.go"},
		benchmark:  {Function: "Benchmark", File: "/m/m_test.go"},
		parse:      {Function: "parse", File: "/m/proc.go"}, // It only has the name of the scheduler's file.
		value:      {Function: "value", File: "/m/m.go"},
		memmove:    {Function: "runtime.memmove", File: "/go/src/runtime/memmove_amd64.s"},
		mapAccess:  {Function: "runtime.mapaccess1", File: "internal/runtime/maps/runtime.go"},
		mark:       {Function: "runtime.gcDrain", File: "/go/src/runtime/mgcmark.go"},
		findObject: {Function: "runtime.findObject", File: "/go/src/runtime/mbitmap.go"},
	} {
		for offset := range callgrind.Address(3) {
			code[entry+offset] = harness.GateInstruction{Entry: entry, Frames: []Frame{f}, NoOp: offset == 2}
		}
	}
	return code
}

type executed = map[callgrind.Address]int64

func TestOnlyWhatTheBenchmarkAskedForCounts(t *testing.T) {
	w := New(callgrind.Counts{
		Executed: executed{runN: 9000, parse: 20, parse + 2: 9000, mapAccess: 200, mark: 9000, findObject: 9000, callgrind.SharedLibrary: 2000},
		Calls:    map[callgrind.Call]int64{{From: parse + 1, To: mapAccess}: 200, {From: mark + 1, To: findObject}: 9000},
	}, 2, program())
	if w.Total() != 1110 || w.InMaps() != 100 {
		t.Errorf("got %v, and %v in maps; want 1110 and 100", w.Total(), w.InMaps())
	}
}

func TestARiseIsNotHiddenByAFallElsewhere(t *testing.T) {
	work := func(e executed) *Work { return New(callgrind.Counts{Executed: e}, 1, program()) }
	if got := Moved(work(executed{parse: 100, mapAccess: 50}), work(executed{parse: 110, mapAccess: 40})); got != 20 {
		t.Errorf("got %v, want 20", got)
	}
}

func TestWorkIsSharedAmongCallersAndLeavesARecursion(t *testing.T) {
	w := New(callgrind.Counts{
		Executed: executed{runN: 1, benchmark: 1, parse: 30, value: 70, memmove: 1000},
		Calls: map[callgrind.Call]int64{
			{From: runN + 1, To: benchmark}:  1101,
			{From: benchmark + 1, To: parse}: 1000, {From: benchmark + 1, To: memmove}: 100,
			{From: parse + 1, To: value}: 970, {From: value + 1, To: parse}: 800, {From: value + 1, To: memmove}: 900,
		},
	}, 1, program())
	got := map[string]float64{}
	for _, s := range w.Stacks() {
		var names []string
		for _, f := range s.Frames {
			names = append(names, f.Function)
		}
		got[strings.Join(names, " ")] += s.Instructions
	}
	want := map[string]float64{
		"Benchmark": 1, "parse Benchmark": 30, "value parse Benchmark": 70,
		"runtime.memmove Benchmark": 100, "runtime.memmove value parse Benchmark": 900,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The benchmark enters one recursion by both of its functions, at a cost of 100 each.
func TestEachWayIntoARecursionGetsWhatItCost(t *testing.T) {
	w := New(callgrind.Counts{
		Executed: executed{benchmark: 1, parse: 200, value: 0},
		Calls: map[callgrind.Call]int64{
			{From: benchmark + 1, To: parse}: 100, {From: benchmark + 1, To: value}: 100,
			{From: value + 1, To: parse}: 400, {From: parse + 1, To: value}: 300,
		},
	}, 1, program())
	direct := slices.IndexFunc(w.Stacks(), func(s Stack) bool { return len(s.Frames) == 2 })
	if direct < 0 || w.Stacks()[direct].Instructions != 100 {
		t.Errorf("want 100 for the direct call, in %v", w.Stacks())
	}
}
