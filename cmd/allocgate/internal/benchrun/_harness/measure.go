// The measurements that a plan can ask for.

package testing

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"
)

func (b *B) gateTake(step gateStep) {
	switch step.Kind {
	case "count":
		b.gateCount(step)
	case "recount":
		b.gateRecount(step)
	case "short", "long":
		gateEmit(gateRecord(step, func() gateEvent { return b.gateRun(step.Kind, step.N) }))
	case "idle":
		b.gateStandStill(step)
	}
}

// gateCount adds a run or two until the lowest count has come twice, which shows
// that the higher ones hold strays.
func (b *B) gateCount(step gateStep) {
	const mostRuns = 4
	once := b.gateOnce()
	gateEmit(once)
	first, run := b.gateCalibrate(once, step)
	if far, rose := b.gateScout(once, first, run, step.Reach); rose {
		first, run = far, b.gateRun("run", far.N)
	}
	gateEmit(first)
	if gateFineN <= first.N && first.N < 2*gateFineN {
		step.Times = max(step.Times, 3) // Here one stray is as large as one in 1,000, and two runs can share it.
	}
	lowest, repeated := first.Allocs, false
	for runs := 2; ; runs++ {
		gateEmit(run)
		repeated = run.Allocs == lowest || repeated && run.Allocs > lowest
		lowest = min(lowest, run.Allocs)
		if runs >= step.Times && (repeated || runs >= mostRuns) {
			return
		}
		run = b.gateRun("run", first.N)
	}
}

// gateRecount measures the set-up before the runs and after, when pools are warm.
func (b *B) gateRecount(step gateStep) {
	once := b.gateOnce()
	runs := make([]gateEvent, step.Times)
	for i := range runs {
		runs[i] = b.gateRun("run", step.N+1)
	}
	gateEmit(gateLeast(once, b.gateRun("once", 1)))
	for _, run := range runs {
		gateEmit(run)
	}
}

func gateLeast(a, b gateEvent) gateEvent {
	a.Allocs, a.Bytes = min(a.Allocs, b.Allocs), min(a.Bytes, b.Bytes)
	a.Time, a.wall = min(a.Time, b.Time), min(a.wall, b.wall)
	return a
}

func (b *B) gateRun(kind string, n int) gateEvent {
	var before, after runtime.MemStats
	b.benchTime, b.output, gate.resets = durationOrCountFlag{n: n}, nil, 0
	runtime.ReadMemStats(&before)
	b.runN(n)
	e := gateEvent{Kind: kind, ID: b.gateID(), N: n, Allocs: b.netAllocs, Bytes: b.netBytes, Time: b.duration}
	e.wall = time.Since(gate.runStart)
	if b.Failed() {
		runtime.Goexit()
	}
	runtime.ReadMemStats(&after)
	e.Collections, e.Extra = int(after.NumGC-before.NumGC), map[string]float64{}
	for unit, value := range b.extra {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			e.Extra[unit] = value
		}
	}
	return e
}

// gateOnce measures one iteration. Where that is quick it takes the least of three.
func (b *B) gateOnce() gateEvent {
	once := b.gateRun("once", 1)
	for i := 0; i < 2 && once.wall < 10*time.Millisecond; i++ {
		once = gateLeast(once, b.gateRun("once", 1))
	}
	return once
}

// gateStandStill measures what the process allocates while the benchmark waits.
func (b *B) gateStandStill(step gateStep) {
	b.gateRun("warm-up", 1)
	gate.pauseAtReset = gate.resets
	gate.pause = func() {
		time.Sleep(step.Time / 4) // for work that the set-up or the last operation left
		gateEmit(gateRecord(step, func() gateEvent {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			time.Sleep(step.Time)
			runtime.ReadMemStats(&after)
			return gateEvent{Kind: "idle", ID: b.gateID(), Allocs: after.Mallocs - before.Mallocs}
		}))
	}
	b.gateRun("warm-up", 1)
	gate.pauseAtReset = 0
}

// gateRecord takes a measurement, and records its every allocation if the step asks.
func gateRecord(step gateStep, measure func() gateEvent) gateEvent {
	if !step.Profile {
		return measure()
	}
	runtime.MemProfileRate = 1
	e := measure()
	runtime.MemProfileRate = 0
	runtime.GC() // publishes the records
	gate.profiles++
	e.Profile = fmt.Sprint(gate.profiles, ".pprof")
	f, err := os.Create(filepath.Join(gate.plan.Dir, e.Profile))
	gateMust(err)
	gateMust(pprof.Lookup("allocs").WriteTo(f, 0))
	gateMust(f.Close())
	return e
}
