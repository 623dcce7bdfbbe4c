//go:build go1.21

package harness

// These methods take the place of package testing's own.

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"time"
)

// gated is false under testing.Benchmark, whose benchmarks have no name.
func (b *B) gated() bool { return gate.events != nil && b.name != "" }

func (b *B) gateID() string { return gate.idPrefix + b.name }

// run1 is the first call of a benchmark, which finds its sub-benchmarks. One that
// calls b.Loop is measured inside it.
func (b *B) run1() bool {
	if !b.gated() {
		return b.plainRun1()
	}
	if b.level == 1 {
		function := runtime.FuncForPC(reflect.ValueOf(b.benchFunc).Pointer()).Name()
		if gate.idPrefix = ""; strings.HasSuffix(function, GateExternal+b.name) {
			gate.idPrefix = GateExternal
		}
	}
	step, planned := gate.plan.Steps[b.gateID()]
	if gate.plan.Skip[b.gateID()] || !planned && !gate.parents[b.gateID()] && gate.plan.Others == nil {
		return false
	}
	if !planned && gate.plan.Others != nil {
		step = *gate.plan.Others
	}
	gateEmit(GateEvent{Kind: GateStarted, ID: b.gateID()})
	gate.current, gate.resets = gateNewMeasurement(b, step), 0
	b.benchFunc = gateNoticePanic(b.benchFunc)
	isLeaf := b.plainRun1()
	if !isLeaf {
		b.gateEnd(GateEndedParent)
	}
	return isLeaf
}

// run measures a benchmark that has no sub-benchmarks.
func (b *B) run() {
	if !b.gated() {
		b.plainRun()
		return
	}
	m := gate.current
	runtime.GOMAXPROCS(cpuList[0]) // as TestMain left it
	if m.looped {
		m.endLoop()
	} else {
		go func() { // Fatal and Skip end this goroutine.
			defer func() { b.signal <- true }()
			m.callForEachRun()
		}()
		<-b.signal
	}
	if b.Failed() {
		fmt.Printf("--- FAIL: %s\n%s", b.name, b.output)
	}
	for _, e := range m.events {
		gateEmit(e)
	}
	b.gateEnd(GateEndedLeaf)
}

// gateNoticePanic is needed because testing signals a benchmark's end from a deferred call. It so
// goes on while a panic is on its way to end the process, and can exit first, with 0.
func gateNoticePanic(benchmark func(*B)) func(*B) {
	return func(b *B) {
		returned := false
		defer func() { gate.panicking = gate.panicking || !returned && !b.Failed() && !b.Skipped() }()
		benchmark(b)
		returned = true
	}
}

func (b *B) gateEnd(kind string) {
	if gate.panicking {
		time.Sleep(10 * time.Second) // The panic ends the process, with its own message. runtime.Goexit does not.
		gate.panicking = false
		b.Fail()
	}
	gate.holdPools, gate.profiling, gate.pauseAtReset = false, false, 0
	gate.counter.end()
	e := GateEvent{Kind: kind, ID: b.gateID(), Processors: cpuList[0]}
	switch {
	case b.Failed():
		e.Kind = GateFailed
	case b.Skipped():
		e.Kind, e.Text = GateSkipped, fmt.Sprintf("%.300s", b.output)
	}
	gateEmit(e)
}

// ResetTimer is the last point at which testing is called before the operations.
// Goroutines that the benchmark's set-up starts are running by then.
func (b *B) ResetTimer() {
	switch {
	case !b.gated():
	case b.level == 0:
		if gate.plan.Seed == 0 { // Under valgrind it is slow, and no allocations are counted.
			gateWarmRuntime()
		}
		gateEmit(gateProve())
	default:
		if gate.resets++; gate.resets == gate.pauseAtReset {
			gate.pause()
		}
		defer func() { gate.lastReset = time.Now() }()
	}
	b.plainResetTimer()
	gate.counter.timerReset(b)
}

// StartTimer also starts a profile, so that it holds only what the totals hold.
func (b *B) StartTimer() {
	wasOn := b.timerOn
	b.plainStartTimer()
	if b.gated() && b.duration == 0 { // Starting stops the world, which is slow on a busy machine.
		gate.lastReset = time.Now()
	}
	if !wasOn {
		gate.counter.timerStarted(b)
	}
	if gate.profiling {
		runtime.MemProfileRate = 1
	}
}

// StopTimer also stops a profile.
func (b *B) StopTimer() {
	if b.timerOn {
		gate.counter.timerStopping(b)
	}
	if b.timerOn && b.gated() {
		gate.lastStop = time.Now()
	}
	b.plainStopTimer()
	if gate.profiling {
		gateStopRecording()
	}
}
