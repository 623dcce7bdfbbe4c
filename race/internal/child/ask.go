package child

import (
	"encoding/json"
	"sync"
	"time"
)

// Result is what came of asking a child.
type Result struct {
	// Answer is nil if the child ended without one.
	Answer json.RawMessage
	// Reached says that the child came to the call, and TimedOut that it was killed.
	Reached, TimedOut bool
	// Output is what the child printed since it came to the call, or else since it started.
	Output string
}

// Ask has the test's child do the task at this call, which may take up to limit.
func (c Call) Ask(task Task, limit time.Duration) Result {
	c.test.asking.Lock()
	defer c.test.asking.Unlock()
	if result, ok := c.test.early[work{c.id, task}]; ok {
		return result
	}
	used := c.test.process != nil
	result := c.ask(task, limit)
	if used && result.Answer == nil && !result.TimedOut {
		// What an earlier call left in that process may have ended it.
		return c.ask(task, limit)
	}
	return result
}

// Dismiss ends the test's child, so that the next task gets a fresh process.
func (c Call) Dismiss() { c.test.dismiss() }

func (t *test) dismiss() {
	t.asking.Lock()
	defer t.asking.Unlock()
	if t.process != nil {
		t.process.stop()
		t.process = nil
	}
}

func (c Call) ask(task Task, limit time.Duration) Result {
	if c.test.process == nil {
		p, err := start(c.t.Name())
		if err != nil {
			return Result{Output: err.Error()}
		}
		c.test.process = p
	}
	for {
		call, result := c.test.process.exchange(request{task, c.settledSoFar()}, limit)
		if result.Answer == nil {
			c.test.process.stop()
			c.test.process = nil
		}
		switch {
		case call == c.id, !result.Reached:
			return result
		case result.Answer == nil:
			return Result{Output: result.Output} // It ended at some other call.
		}
		c.test.early[work{call, task}] = result
	}
}

// exchange sends a request, and returns the result and the call at which it was served.
func (p *process) exchange(r request, limit time.Duration) (call string, result Result) {
	// The child may print a pipeful before it reads.
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { _ = json.NewEncoder(p.requests).Encode(r) }) // If the child has ended, reading shows it.

	// The child has to repeat at most what this process has done so far.
	deadline := time.AfterFunc(startAllowance+2*time.Since(startup.time), p.kill)
	started, output := p.nextReply()
	if started.Call == "" {
		return "", Result{Output: output, TimedOut: !deadline.Stop()}
	}
	deadline.Reset(limit)
	finished, output := p.nextReply()
	return started.Call, Result{Answer: finished.Answer, Reached: true, TimedOut: !deadline.Stop(), Output: output}
}

// startAllowance covers starting the binary on a busy machine.
const startAllowance = 10 * time.Second
