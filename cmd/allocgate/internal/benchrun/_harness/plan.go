// These files are added to package testing by a build overlay; see ../overlay.go.
// The go command ignores them here, because of the directory's name. They must
// compile with Go 1.21.
//
// This one reads the plan and writes the events. ../protocol.go is the other end.

package testing

import (
	"encoding/json"
	filelog "internal/testlog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

type gateStep struct {
	Kind     string
	N, Times int
	Time     time.Duration
	Reach    time.Duration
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
