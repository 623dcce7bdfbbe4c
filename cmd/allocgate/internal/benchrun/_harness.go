// This file is added to package testing by a build overlay; see overlay.go. The go
// command ignores it here, because of its name. It must compile with Go 1.21.
//
// It takes over a benchmark where testing would choose its iterations, makes the
// runs that a plan asks for, and writes the runtime's exact totals as events. The
// types of both are mirrored in protocol.go.

package testing

import (
	"encoding/json"
	"fmt"
	filelog "internal/testlog"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

type gateStep struct {
	Kind     string
	N, Times int
	Time     time.Duration
	Profile  bool
}

type gateEvent struct {
	Kind, ID, Text string
	N, Collections int
	Allocs, Bytes  uint64
	Time           time.Duration
	Extra          map[string]float64
	Profile        string
	wall           time.Duration
}

var gate struct {
	plan struct {
		Dir        string
		Processors int
		Steps      map[string]gateStep
		Others     *gateStep
		LogFiles   bool
	}
	events   *os.File
	parents  map[string]bool
	idPrefix string
	profiles int
	// A collection allocates a little. With this untouched memory on the heap, they are rare.
	ballast   []byte
	measuring bool

	runStart             time.Time
	resets, pauseAtReset int
	pause                func()
}

func init() {
	text, err := os.ReadFile(os.Getenv("ALLOCGATE_PLAN"))
	if err != nil {
		return // This is a child that a benchmark started.
	}
	os.Unsetenv("ALLOCGATE_PLAN")
	gateMust(json.Unmarshal(text, &gate.plan))
	gate.events, err = os.Create(filepath.Join(gate.plan.Dir, "events"))
	gateMust(err)
	gate.parents = map[string]bool{}
	for id := range gate.plan.Steps {
		for i := range id {
			if id[i] == '/' {
				gate.parents[id[:i]] = true
			}
		}
	}
	if gate.plan.LogFiles {
		filelog.SetLogger(new(gateFileLog))
	}
	runtime.MemProfileRate = 0
	gate.ballast = make([]byte, 32<<20)
	// A collection empties every sync.Pool, and how much refilling them takes depends
	// on the scheduler. So pools stay full while one benchmark is measured.
	gateOnCollection(func() {
		if !gate.measuring {
			gateEmptyPools()
		}
	})
}

// The Go team keeps both of these for outside callers: see go.dev/issue/67401.

//go:linkname gateOnCollection sync.runtime_registerPoolCleanup
func gateOnCollection(func())

//go:linkname gateEmptyPools sync.poolCleanup
func gateEmptyPools()

func gateMust(err error) {
	if err != nil {
		panic("allocgate: " + err.Error())
	}
}

func gateEmit(e gateEvent) { gateMust(json.NewEncoder(gate.events).Encode(e)) }

// gateFileLog hears of each file that package os touches, as go test's cache does.
type gateFileLog struct{ seen sync.Map }

func (*gateFileLog) Getenv(string)      {}
func (*gateFileLog) Chdir(string)       {}
func (l *gateFileLog) Stat(name string) { l.Open(name) }
func (l *gateFileLog) Open(name string) {
	if path, err := filepath.Abs(name); err == nil {
		if _, seen := l.seen.LoadOrStore(path, true); !seen {
			gateEmit(gateEvent{Kind: "file", Text: path})
		}
	}
}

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

func (b *B) gateTake(step gateStep) {
	switch step.Kind {
	case "count":
		b.gateCount(step)
	case "recount":
		gateEmit(b.gateOnce())
		for i := 0; i < step.Times; i++ {
			gateEmit(b.gateRun("run", step.N+1))
		}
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
		again := b.gateRun("once", 1)
		once.Allocs, once.Bytes = min(once.Allocs, again.Allocs), min(once.Bytes, again.Bytes)
		once.Time, once.wall = min(once.Time, again.Time), min(once.wall, again.wall)
	}
	return once
}

// gateCalibrate returns two runs that are long enough. One alone may only have
// waited for the processor.
func (b *B) gateCalibrate(once gateEvent, step gateStep) (first, second gateEvent) {
	pace := gatePace{once: once, step: step, timed: float64(once.Time), wall: float64(once.wall)}
	pace.leastTimed = pace.timed
	for {
		n := pace.next()
		if first = b.gateRun("run", n); pace.enough(first) {
			if second = b.gateRun("run", n); pace.enough(second) {
				return first, second
			}
		}
	}
}

// gatePace estimates an operation's nanoseconds, with the set-up taken off.
type gatePace struct {
	once        gateEvent
	step        gateStep
	n           float64 // operations in the last run, after its first
	timed, wall float64
	leastTimed  float64
}

const (
	gateFineN    = 2000 // gate.FineN
	gateFineTime = 350 * float64(time.Microsecond)
	gateMostWall = 5 * float64(time.Second)
	gateMostN    = 1e9
	gateFewN     = 16  // so few operations can drown in the set-up's noise
	gateNearly   = 0.6 // of the wanted length is enough
)

// fine returns the operations that the resolution asks for. A slow operation gets
// fewer by degrees, so that a little load does not change the resolution by much.
func (p *gatePace) fine() float64 {
	return min(gateFineN*math.Pow(min(gateFineTime/min(p.timed, p.leastTimed), 1), 3), gateMostWall/p.wall)
}

// long returns the operations that fill a sample's time, and outweigh the set-up.
func (p *gatePace) long() float64 {
	return min(float64(max(p.step.Time, p.once.wall))/p.wall, gateMostN)
}

func (p *gatePace) next() int {
	growth := 100.0
	// A leap is very slow if the estimate is noise, or if a late rise begins in it.
	if p.n < gateFewN && p.once.wall > time.Millisecond || p.n >= 1e6 {
		growth = 4
	}
	wanted := max(p.fine(), p.long(), float64(p.step.N))
	p.n = math.Floor(max(min(wanted, max(p.n, 1)*growth), p.n+1))
	return int(p.n) + 1
}

func (p *gatePace) enough(run gateEvent) bool {
	p.timed = max(float64(run.Time-p.once.Time)/p.n, 0.05)
	p.wall = max(float64(run.wall-p.once.wall)/p.n, 0.05)
	if p.n >= gateFewN {
		p.leastTimed = min(p.leastTimed, p.timed)
	}
	fineEnough := p.n >= gateFineN || p.fine() < gateFineN && p.n >= gateNearly*p.fine()
	return fineEnough && p.n >= gateNearly*p.long() && p.n >= float64(p.step.N)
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
