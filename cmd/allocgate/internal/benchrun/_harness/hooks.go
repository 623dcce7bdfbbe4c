// The methods that stand in for those of package testing.

package testing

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

// run1 is the first iteration, which also finds the sub-benchmarks.
func (b *B) run1() bool {
	if !b.gated() {
		return b.plainRun1()
	}
	if b.level == 1 {
		function := runtime.FuncForPC(reflect.ValueOf(b.benchFunc).Pointer()).Name()
		if gate.idPrefix = ""; strings.HasSuffix(function, "_test."+b.name) {
			gate.idPrefix = "_test."
		}
	}
	_, planned := gate.plan.Steps[b.gateID()]
	if !planned && !gate.parents[b.gateID()] && gate.plan.Others == nil {
		return false
	}
	gateEmit(gateEvent{Kind: "start", ID: b.gateID()})
	runtime.GOMAXPROCS(gate.plan.Processors)
	isLeaf := b.plainRun1()
	if !isLeaf {
		b.gateEnd("end")
	}
	return isLeaf
}

func (b *B) gateEnd(kind string) {
	switch {
	case b.Failed():
		gateEmit(gateEvent{Kind: "fail", ID: b.gateID()})
	case b.Skipped():
		gateEmit(gateEvent{Kind: "skip", ID: b.gateID(), Text: fmt.Sprintf("%.300s", b.output)})
	default:
		gateEmit(gateEvent{Kind: kind, ID: b.gateID()})
	}
}

// run measures a benchmark that has no sub-benchmarks.
func (b *B) run() {
	if !b.gated() {
		b.plainRun()
		return
	}
	step, planned := gate.plan.Steps[b.gateID()]
	if !planned && gate.plan.Others != nil {
		step = *gate.plan.Others
	}
	gate.measuring = true
	go func() { // Fatal and Skip end this goroutine.
		defer func() { b.signal <- true }()
		b.gateTake(step)
	}()
	<-b.signal
	gate.measuring = false
	if b.Failed() {
		fmt.Printf("--- FAIL: %s\n%s", b.name, b.output)
	}
	b.gateEnd("done")
}

// ResetTimer is the last point at which testing is called before the operations.
// Goroutines that the benchmark's set-up starts are running by then.
func (b *B) ResetTimer() {
	if b.gated() && b.level == 0 {
		gateEmit(gateEvent{Kind: "main"})
	} else if b.gated() {
		if gate.resets++; gate.resets == 1 {
			gate.runStart = time.Now() // runN has made its collection.
		}
		if gate.resets == gate.pauseAtReset {
			gate.pause()
		}
	}
	b.plainResetTimer()
}
