//go:build go1.21

package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

// gate is the state of the process. Benchmarks run one at a time.
var gate struct {
	plan     GatePlan
	events   *os.File        // nil if the gate did not start this process
	parents  map[string]bool // of the planned benchmarks
	idPrefix string
	profiles int

	current *gateMeasurement
	// A collection allocates a little. With this untouched memory on the heap, they are rare.
	ballast   []byte
	holdPools bool
	profiling bool
	panicking bool // a benchmark neither returned, failed nor skipped
	counter   gateCounter

	resets              int // of the timer, in this run
	lastReset, lastStop time.Time
	pauseAtReset        int
	pause               func()
}

// gateStart reads the plan, before any package under test is initialised.
func gateStart(logFiles func(*gateFileLog)) {
	text, err := os.ReadFile(os.Getenv(GatePlanVariable))
	if err != nil {
		return // This is a child that a benchmark started.
	}
	gateMust(os.Unsetenv(GatePlanVariable))
	gateMust(json.Unmarshal(text, &gate.plan))
	gate.events, err = os.Create(filepath.Join(gate.plan.Dir, GateEventsFile))
	gateMust(err)
	if gate.plan.Describe != nil {
		gateDescribe(gate.plan.Describe)
	}
	if gate.plan.Seed != 0 {
		gate.ballast = make([]byte, gateValgrindBallast)
		gateEmit(gateProveValgrind())
	}
	gate.parents = map[string]bool{}
	for id := range gate.plan.Steps {
		for i := range id {
			if id[i] == '/' {
				gate.parents[id[:i]] = true
			}
		}
	}
	if gate.plan.LogFiles {
		logFiles(new(gateFileLog))
	}
	runtime.MemProfileRate = 0
	gateOnCollection(func() {
		if !gate.holdPools {
			gateEmptyPools()
		}
	})
}

// gateWarmRuntime has the scheduler make the threads, timers and wait records that it
// would otherwise allocate now and then during a sample.
func gateWarmRuntime() {
	processors := runtime.GOMAXPROCS(0)
	var waiting, done sync.WaitGroup
	release := make(chan struct{})
	for i := 0; i < 64*processors; i++ {
		waiting.Add(1)
		done.Add(1)
		go func(ownThread bool) {
			defer done.Done()
			if ownThread {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			time.Sleep(time.Millisecond)
			waiting.Done()
			<-release
			for start := time.Now(); time.Since(start) < 20*time.Microsecond; { // so that every processor takes some
			}
		}(i < 2*processors+4)
	}
	waiting.Wait()
	close(release)
	done.Wait()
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

func gateEmit(e GateEvent) { gateMust(json.NewEncoder(gate.events).Encode(e)) }

// gateFileLog hears of each file that package os touches, as go test's cache does.
type gateFileLog struct{ seen sync.Map }

func (*gateFileLog) Getenv(string)      {}
func (*gateFileLog) Chdir(string)       {}
func (l *gateFileLog) Stat(name string) { l.Open(name) }
func (l *gateFileLog) Open(name string) {
	if path, err := filepath.Abs(name); err == nil {
		if _, seen := l.seen.LoadOrStore(path, true); !seen {
			gateEmit(GateEvent{Kind: GateTouchedFile, Text: path})
		}
	}
}
