//go:build go1.21

package harness

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"
)

// gateMeasurement takes one benchmark through the runs of a step: begin, the
// operations, end, and again.
type gateMeasurement struct {
	b      *B
	step   GateStep // with the runs that are still to come
	events []GateEvent

	run    GateRun // in hand
	n      int     // its operations
	before GateEvent

	// These are for a benchmark that calls b.Loop.
	looped, loopEnded bool
	left, operations  int
}

func gateNewMeasurement(b *B, step GateStep) *gateMeasurement {
	return &gateMeasurement{b: b, step: step, events: make([]GateEvent, 0, len(step.Runs)+2)}
}

// callForEachRun measures a benchmark that loops to b.N.
func (m *gateMeasurement) callForEachRun() {
	if m.step.Pace { // The first call, which is over, serves as the first run.
		m.begin()
		m.end()
	}
	m.prepareCollector()
	for !m.b.Failed() && m.begin() {
		if m.run.Still > 0 {
			gate.pause, gate.pauseAtReset = m.standStill, gate.resets
		}
		m.b.output, gate.resets = nil, 0
		m.b.runN(m.n)
		if gate.pauseAtReset = 0; m.run.Still == 0 {
			m.end()
		}
	}
}

// prepareCollector takes away two sources of noise, unless the step wants them. A
// collection allocates, and how much refilling the pools takes depends on the scheduler.
func (m *gateMeasurement) prepareCollector() {
	gate.holdPools = !m.step.Natural
	if m.step.Natural {
		gate.ballast = nil
	} else if gate.ballast == nil {
		gate.ballast = make([]byte, 32<<20)
	}
}

// begin takes the next run, if there is one.
func (m *gateMeasurement) begin() bool {
	switch {
	case m.step.Pace && m.paceIsKnown():
		return false
	case len(m.step.Runs) > 0:
		m.run, m.step.Runs = m.step.Runs[0], m.step.Runs[1:]
	case m.looped && m.operations == 0:
		m.run = GateRun{Lead: 1}
	default:
		return false
	}
	m.n = gateMax(m.run.Lead+m.run.N, 1)
	if m.looped && m.run.N > 0 {
		m.n = m.run.N
	} else if m.looped {
		m.run.Discard, m.run.Profile, m.run.Instructions = true, false, false
	}
	if m.run.Instructions {
		if m.looped {
			runtime.GC() // as before each call of a benchmark that loops to b.N
		}
		gate.counter.begin(m.b, gate.resets)
	}
	m.before, gate.profiling = GateEvent{Collections: gateCollections()}, m.run.Profile
	return true
}

// startCounting begins a run in the middle of b.Loop. The benchmark's own totals go
// on, since it may read b.Elapsed at the end.
func (m *gateMeasurement) startCounting() {
	m.before.Allocs, m.before.Bytes, m.before.Time = int64(m.b.netAllocs), int64(m.b.netBytes), m.b.duration
	m.operations += m.n
	m.b.StartTimer()
	gate.lastReset = time.Now()
}

// end records the run in hand. The timer is stopped.
func (m *gateMeasurement) end() {
	gate.profiling = false
	label := gate.counter.end()
	if m.run.Discard {
		return
	}
	e := GateEvent{
		Kind: GateRanLong, ID: m.b.gateID(), N: m.n, Collections: gateCollections() - m.before.Collections,
		Allocs: int64(m.b.netAllocs) - m.before.Allocs, Bytes: int64(m.b.netBytes) - m.before.Bytes,
		Time: m.b.duration - m.before.Time, Wall: gate.lastStop.Sub(gate.lastReset), Extra: m.extra(), Label: label,
	}
	if m.run.N == 0 {
		e.Kind = GateRanShort
	}
	if m.run.Profile {
		e.Profile = gateWriteProfile()
	}
	m.events = append(m.events, e)
}

// endLoop gives every run the units that the benchmark reported after its loop.
func (m *gateMeasurement) endLoop() {
	if !m.loopEnded {
		m.b.Error("benchmark function returned without B.Loop() == false (break or return in loop?)")
	}
	for i := range m.events {
		m.events[i].Extra = m.extra()
	}
}

func (m *gateMeasurement) extra() (units map[string]float64) {
	for unit, value := range m.b.extra {
		if units == nil {
			units = map[string]float64{}
		}
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			units[unit] = value
		}
	}
	return units
}

// paceIsKnown says that the last run was long enough to time, and outweighs the set-up.
func (m *gateMeasurement) paceIsKnown() bool {
	if len(m.events) < 2 {
		return false
	}
	first, last := m.events[0], m.events[len(m.events)-1]
	long := GatePace(m.events)*time.Duration(last.N) > 2*time.Millisecond || last.Wall > 200*time.Millisecond
	setUpLeftOut := m.looped || gate.resets > 1 // Package testing resets the timer once.
	return long && (setUpLeftOut || last.Wall > gateMin(2*first.Wall, 2*time.Second))
}

// standStill records what other goroutines allocate while the benchmark waits.
func (m *gateMeasurement) standStill() {
	// Even at rate 0 the runtime records a few allocations, which must not pass for background.
	m.events = append(m.events, GateEvent{Kind: GateStopped, ID: m.b.gateID(), Profile: gateWriteProfile()})
	time.Sleep(m.run.Still / 4) // for work that the set-up or the last operation left
	runtime.MemProfileRate = 1
	time.Sleep(m.run.Still)
	gateStopRecording()
	m.events = append(m.events, GateEvent{Kind: GateStoodStill, ID: m.b.gateID(), Profile: gateWriteProfile()})
}

func gateCollections() int {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.NumGC)
}

var gateSink *[GateKnownSize]byte //nolint:unused // It is written, so that allocations escape.

func gateStopRecording() {
	runtime.MemProfileRate = 0
	gateSink = new([GateKnownSize]byte) // The runtime records the first allocation after any change of rate.
}

func gateWriteProfile() (name string) {
	runtime.GC() // publishes the records
	gate.profiles++
	name = fmt.Sprint(gate.profiles, ".pprof")
	f, err := os.Create(filepath.Join(gate.plan.Dir, name))
	gateMust(err)
	gateMust(pprof.Lookup("allocs").WriteTo(f, 0))
	gateMust(f.Close())
	return name
}

// gateProve counts and records known allocations, just as a benchmark's are.
func gateProve() GateEvent {
	var b B
	gate.profiling = true
	b.StartTimer()
	gateKnownAllocations()
	b.StopTimer()
	gate.profiling = false
	return GateEvent{Kind: GateReachedMain, Allocs: int64(b.netAllocs), Bytes: int64(b.netBytes)}
}

//go:noinline
func gateKnownAllocations() {
	for i := 0; i < GateKnownAllocs; i++ {
		gateSink = new([GateKnownSize]byte)
	}
}
