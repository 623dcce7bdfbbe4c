package child

import (
	"encoding/json"
	"fmt"
	"sync"
)

// IsChild reports whether this process was started to serve a test.
func IsChild() bool { return startup.childOf != "" }

// serving holds the request that the child is on its way to serve.
var serving struct {
	sync.Mutex
	requests *json.Decoder
	pending  request
}

// Serve does, in a child, the task that the parent asks for. It returns what the
// call returned in the parent, or nil if it has not yet. If the parent has no more
// requests, the test ends here.
func (c Call) Serve(do func(Task) json.RawMessage) json.RawMessage {
	serving.Lock()
	defer serving.Unlock()
	if serving.requests == nil {
		serving.requests = json.NewDecoder(startup.stdin)
		c.awaitRequest()
	}
	_, settled := serving.pending.Settled[c.id]
	if !settled && c.t.Name() == startup.childOf {
		c.send(reply{Call: c.id})
		c.send(reply{Call: c.id, Answer: do(serving.pending.Task)})
		c.awaitRequest()
	}
	return serving.pending.Settled[c.id]
}

func (c Call) awaitRequest() {
	if err := serving.requests.Decode(&serving.pending); err != nil {
		c.t.SkipNow()
	}
}

func (c Call) send(r reply) {
	text, err := json.Marshal(r)
	if err == nil {
		// The test may have left a line unfinished.
		_, err = fmt.Fprintf(startup.stdout, "\n%s%s\n", replyMark, text)
	}
	if err != nil {
		c.t.Fatal(err)
	}
}
