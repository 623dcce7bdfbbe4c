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
	// Each collection empties every sync.Pool, and refilling them is noise. With
	// this untouched memory on the heap, collections are rare.
	ballast []byte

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
	gate.ballast = make([]byte, 64<<20)
}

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
	go func() { // Fatal and Skip end this goroutine.
		defer func() { b.signal <- true }()
		b.gateTake(step)
	}()
	<-b.signal
	if b.Failed() {
		fmt.Printf("--- FAIL: %s\n%s", b.name, b.output)
	}
	b.gateEnd("done")
}

func (b *B) gateTake(step gateStep) {
	switch step.Kind {
	case "count":
		first := b.gateCalibrate(b.gateOnce(), step)
		gateEmit(first)
		for i := 1; i < step.Times; i++ {
			gateEmit(b.gateRun("run", first.N))
		}
	case "recount":
		b.gateOnce()
		for i := 0; i < step.Times; i++ {
			gateEmit(b.gateRun("run", step.N+1))
		}
	case "short", "long":
		gateEmit(gateRecord(step, func() gateEvent { return b.gateRun(step.Kind, step.N) }))
	case "idle":
		b.gateStandStill(step)
	}
}

func (b *B) gateRun(kind string, n int) gateEvent {
	var before, after runtime.MemStats
	b.benchTime, b.output, gate.resets = durationOrCountFlag{n: n}, nil, 0
	runtime.ReadMemStats(&before)
	start := time.Now()
	b.runN(n)
	e := gateEvent{Kind: kind, ID: b.gateID(), N: n, Allocs: b.netAllocs, Bytes: b.netBytes, Time: b.duration}
	e.wall = time.Since(start)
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
	gateEmit(once)
	return once
}

// gateCalibrate returns the first run that is long enough. Set-up does not count.
func (b *B) gateCalibrate(once gateEvent, step gateStep) gateEvent {
	const (
		fineN    = 2000 // gate.FineN
		fineTime = 350 * float64(time.Microsecond)
		mostN    = 1e9
		mostWall = 5 * float64(time.Second)
	)
	timedPerOp, wallPerOp := float64(once.Time), float64(once.wall)
	for n := 0.0; ; {
		// A slow operation gets fewer than fineN, by degrees, so that a little load
		// does not change the resolution by much.
		fine := min(fineN*math.Pow(min(fineTime/timedPerOp, 1), 3), mostWall/wallPerOp)
		needed := max(math.Floor(fine), float64(step.N), 1)
		wanted := min(max(float64(step.Time)/wallPerOp, needed), mostN)
		growth := 100.0
		if n >= 1e6 {
			growth = 4 // Operations that start to allocate late would make a leap very slow.
		}
		n = math.Floor(max(min(wanted, max(n, 1)*growth), n+1))
		run := b.gateRun("run", int(n)+1)
		timedPerOp = min(timedPerOp, max(float64(run.Time-once.Time)/n, 0.1))
		wallPerOp = max(float64(run.wall-once.wall)/n, 0.1)

		fine = min(fineN*math.Pow(min(fineTime/timedPerOp, 1), 3), mostWall/wallPerOp)
		fineEnough := n >= fineN || fine < fineN && n >= 0.7*fine
		longEnough := n*wallPerOp >= 0.7*float64(step.Time) || n >= mostN
		if fineEnough && longEnough && n >= float64(step.N) {
			return run
		}
	}
}

// ResetTimer is the last point at which testing is called before the operations.
// Goroutines that the benchmark's set-up starts are running by then.
func (b *B) ResetTimer() {
	if b.gated() && b.level == 0 {
		gateEmit(gateEvent{Kind: "main"})
	} else if b.gated() {
		if gate.resets++; gate.resets == gate.pauseAtReset {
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
