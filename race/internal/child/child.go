// Package child has another process do the work of one call in a test.
//
// A function cannot be sent to another process. So the test binary runs again, with
// only the one test, and comes to the same call by itself. That child then keeps in
// step with its parent: at each call it does the task that it is given, and waits
// for the next request. Requests and replies are JSON, on its standard streams.
package child

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
)

// Task names a piece of work that can be done at a call.
type Task string

// Call is one call in a test, as parent and child both know it.
type Call struct {
	t    *testing.T
	test *test
	id   string
}

type request struct {
	Task Task
	// Settled holds what earlier calls returned in the parent, so that the child's
	// test takes the same path.
	Settled map[string]json.RawMessage
}

// reply is sent twice: when the work starts, and with its answer.
type reply struct {
	Call   string
	Answer json.RawMessage `json:",omitempty"`
}

// replyMark sets a reply apart from whatever else the child's test prints.
const replyMark = "retrylab child reply: "

// test is what is known of a running test.
type test struct {
	calls   map[string]int
	settled map[string]json.RawMessage // needs running's lock

	// asking lets one goroutine of the test at a time use the rest.
	asking  sync.Mutex
	process *process
	// early holds answers for calls that the child came to before its parent did.
	early map[work]Result
}

type work struct {
	call string
	task Task
}

var running = struct {
	sync.Mutex
	tests map[string]*test
}{tests: map[string]*test{}}

// Reach notes that the test has come to a call. Calls with the same name are told
// apart by their order.
func Reach(t *testing.T, name string) Call {
	running.Lock()
	defer running.Unlock()
	known := running.tests[t.Name()]
	if known == nil {
		known = &test{calls: map[string]int{}, settled: map[string]json.RawMessage{}, early: map[work]Result{}}
		running.tests[t.Name()] = known
		t.Cleanup(func() {
			known.dismiss()
			running.Lock()
			defer running.Unlock()
			delete(running.tests, t.Name())
		})
	}
	known.calls[name]++
	return Call{t, known, fmt.Sprint(t.Name(), " ", name, " ", known.calls[name])}
}

// Settle notes what the call returns in the parent.
func (c Call) Settle(answer json.RawMessage) {
	running.Lock()
	defer running.Unlock()
	c.test.settled[c.id] = answer
}

// settledSoFar returns the answers in this test, and in those that it is a subtest of.
func (c Call) settledSoFar() map[string]json.RawMessage {
	running.Lock()
	defer running.Unlock()
	settled := map[string]json.RawMessage{}
	for name, test := range running.tests {
		if strings.HasPrefix(c.t.Name()+"/", name+"/") {
			maps.Copy(settled, test.settled)
		}
	}
	return settled
}
