package race

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/child"
	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/render"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// This file chooses the process in which a check runs. A check sets GOMAXPROCS and
// counts goroutines for a whole process, so parallel tests cannot share one. And
// what the subject keeps from a bubble is fatal when it is used outside.

const (
	tryKeptState child.Task = "try kept state"
	runCheck     child.Task = "run check"

	// childPatiences is well over what a check allows itself.
	childPatiences = 60

	insideBubble = "the check makes its own synctest bubble; call it outside synctest.Test"
	inParallel   = "a parallel test is checked in a child process; remove race.InProcess or t.Parallel"
)

// childrenHang says that a child never came to its test, as when TestMain waits
// for a lock that this process holds. Later checks need not wait for that again.
var childrenHang atomic.Bool

func inBubble() bool { return goroutines.Current().Bubble != "" }

func (c check) run(t *testing.T) result {
	t.Helper()
	if inBubble() {
		return c.undecided(insideBubble)
	}
	call := child.Reach(t, c.name)
	if child.IsChild() {
		return c.serve(t, call)
	}
	r := c.runInBestPlace(t, call)
	call.Settle(encode(r))
	return r
}

func (c check) runInBestPlace(t *testing.T, call child.Call) result {
	parallel := goroutines.InParallelTest(t)
	switch {
	case parallel && c.inProcess:
		return c.undecided(inParallel)
	case parallel:
		return c.runInChild(call)
	case c.inProcess || !c.keepsState(call):
		return c.runHere(t)
	}
	// A process that has run the subject once is spoilt for another run.
	call.Dismiss()
	defer call.Dismiss()
	return c.runInChild(call)
}

// keepsState is false if a child cannot come to the call, since nothing else can then run the check.
func (c check) keepsState(call child.Call) bool {
	if childrenHang.Load() {
		return false
	}
	tried := call.Ask(tryKeptState, childPatiences*c.patience)
	if tried.TimedOut && !tried.Reached {
		childrenHang.Store(true)
	}
	return tried.Reached && string(tried.Answer) != "false"
}

func (c check) serve(t *testing.T, call child.Call) (r result) {
	settled := call.Serve(func(task child.Task) json.RawMessage {
		if task == tryKeptState {
			return encode(drive.KeepsState(t, c.subject, c.patience))
		}
		return encode(c.runHere(t))
	})
	if json.Unmarshal(settled, &r) != nil {
		return c.undecided("this is a child process, and its parent has not come to this check")
	}
	return r
}

func encode[T bool | result](value T) json.RawMessage {
	text, _ := json.Marshal(value) // Both types are plain data.
	return text
}

// outputLines is how much of a child's output a message shows.
const outputLines = 24

func (c check) runInChild(call child.Call) (r result) {
	asked := call.Ask(runCheck, childPatiences*c.patience)
	switch {
	case json.Unmarshal(asked.Answer, &r) == nil:
		return withRaceReport(r, asked.Output)
	case !asked.Reached:
		return c.undecided("the test was run again in a child process, and did not come to this check; " +
			"let the test and TestMain run twice at once, or remove t.Parallel\n" +
			render.Excerpt(asked.Output, outputLines))
	case asked.TimedOut:
		return c.undecided("the child process that ran the check stopped answering; raise race.Patience")
	}
	return c.afterCrash(asked.Output)
}

// withRaceReport brings over what the detector printed in the child.
func withRaceReport(r result, output string) result {
	_, report, found := strings.Cut(output, "WARNING: DATA RACE\n")
	report, _, _ = strings.Cut(report, "\n\nGoroutine ")
	for i, v := range r.Verdicts {
		if found && v.Rule == rules.SafeToShare && v.Outcome == Fail {
			r.Verdicts[i].Detail += "\n" + render.Excerpt(report, 2*outputLines)
		}
	}
	return r
}

func (c check) afterCrash(output string) result {
	crash := rules.ReadCrash(output)
	r := c.undecided(fmt.Sprintf("the %s ended the child process that checked it; if it keeps a timer or a channel "+
		"between calls, make that inside the function that is checked\n%s",
		c.subject.Kind, render.Excerpt(crash.Text, outputLines)))
	for i, rule := range c.rules {
		if f, broken := rule.JudgeCrash(crash); broken {
			r.Verdicts[i] = c.verdict(rule, f)
		}
	}
	return r
}
