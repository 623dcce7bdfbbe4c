//go:build go1.21

package harness

import "time"

// A test binary reads a plan and writes events, both as JSON. A benchmark's ID is
// its name, after GateExternal if it is in package p_test.
const (
	GatePlanVariable = "ALLOCGATE_PLAN" // names the plan's file
	GateEventsFile   = "events"
	GateExternal     = "_test."
)

// GatePlan is the work of one process.
type GatePlan struct {
	Dir      string              // for the events and the profiles
	Steps    map[string]GateStep // by ID
	Others   *GateStep           // if nil, other benchmarks do not run
	Skip     map[string]bool     // these never run
	LogFiles bool
	// Seed is set for a process under valgrind, and decides its random numbers.
	Seed int
	// Describe lists addresses in the program. If it is set, no benchmark runs.
	Describe []uint64
}

// GateStep is what to do with one benchmark. With no runs, it gets one operation.
type GateStep struct {
	Runs []GateRun
	// Pace ends the runs as soon as they show how long an operation takes.
	Pace bool
	// Natural leaves the collector alone. Otherwise collections are rare, and empty no sync.Pool.
	Natural bool
}

// GateRun asks for a count of N operations.
//
// A benchmark that loops to b.N repeats its set-up in every run. So it is given
// Lead+N operations, and a run with Lead alone shows what to subtract. One that
// calls b.Loop is entered only once: there, a run with Lead alone is a warm-up, and
// any other is N more turns of the loop.
type GateRun struct {
	Lead, N int
	Discard bool // it is only a warm-up
	Profile bool // record the stack of every allocation
	// Instructions has valgrind count them.
	Instructions bool
	Still        time.Duration // in place of operations, record what is allocated in this time
}

// The kinds of event.
const (
	GateReachedMain = "main" // TestMain called m.Run. It holds the count of GateKnownAllocs.
	GateTouchedFile = "file"
	GateCountedLoop = "loop" // It holds the label of GateKnownLoop.
	GateDescribed   = "code"

	GateStarted     = "start"
	GateEndedParent = "end"
	GateEndedLeaf   = "done"
	GateSkipped     = "skip"
	GateFailed      = "fail"

	GateRanShort   = "short" // of Lead alone
	GateRanLong    = "long"
	GateStopped    = "stop" // before standing still
	GateStoodStill = "still"
)

// Each process first counts GateKnownAllocs allocations of GateKnownSize bytes, made
// in GateKnownFunction, to prove that counting works.
const (
	GateKnownAllocs   = 100
	GateKnownSize     = 64
	GateKnownFunction = "testing.gateKnownAllocations"
)

// Under valgrind, it also counts a loop of GateKnownTurns turns, in GateKnownLoop.
const (
	GateKnownTurns = 12345
	GateKnownLoop  = "testing.gateKnownLoop"
)

// GateEvent is something that happened in a process.
type GateEvent struct {
	Kind, ID, Text string
	Processors     int

	N, Collections int
	Allocs, Bytes  int64
	Time           time.Duration      // while the timer ran
	Wall           time.Duration      // from its last reset to its last stop
	Extra          map[string]float64 // from ReportMetric
	Profile        string             // a file, which covers the process so far
	Label          string             // of its instructions, in valgrind's output

	Code map[uint64]GateInstruction `json:",omitempty"` // by address
}

// GateInstruction is what a program knows about one of its addresses.
type GateInstruction struct {
	Entry  uint64      // the address of the function that holds it
	Frames []GateFrame // its line, and the calls that were inlined on the way to it, innermost first
	NoOp   bool
}

// GateFrame is a line of source.
type GateFrame struct {
	Function, File string
	Line           int
}

// GatePace estimates an operation's time from runs of growing length. Set-up and a
// busy machine only add time, so it takes the quicker of the last two.
func GatePace(runs []GateEvent) time.Duration {
	perOp := func(e GateEvent) time.Duration { return e.Wall / time.Duration(e.N) }
	return gateMin(perOp(runs[len(runs)-1]), perOp(runs[gateMax(len(runs)-2, 0)]))
}

// In Go 1.21, package testing hides min and max with its own, which take only int64.

func gateMin[T ~int | ~int64](a, b T) T {
	if a < b {
		return a
	}
	return b
}

func gateMax[T ~int | ~int64](a, b T) T { return a + b - gateMin(a, b) }
