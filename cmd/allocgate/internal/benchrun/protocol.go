package benchrun

import (
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// A test binary reads a plan and writes events, both as JSON. _harness is the
// other end. A benchmark's ID is its name, after externalPrefix if it is in p_test.

const (
	planVariable   = "ALLOCGATE_PLAN"
	eventsFile     = "events"
	externalPrefix = "_test."
)

type plan struct {
	Dir        string // for the events and the profiles
	Processors int
	Steps      map[string]step // by ID
	Others     *step           // if nil, other benchmarks do not run
	LogFiles   bool
}

// step is what to measure. With no kind, the benchmark runs one iteration.
type step struct {
	Kind     string // toCount, toRecount, or the one event that is wanted
	N, Times int
	Time     time.Duration // of a run whose length is not fixed, or of standing still
	Reach    time.Duration // of one more run, which looks for a rise that starts late
	Profile  bool
}

const (
	toCount   = "count"
	toRecount = "recount"
)

// The kinds of event.
const (
	reachedMain = "main" // TestMain called m.Run
	touchedFile = "file"

	started     = "start"
	endedParent = "end"
	endedLeaf   = "done"
	skipped     = "skip"
	failed      = "fail"

	ranOnce    = "once"
	ranCounted = "run"
	ranShort   = "short"
	ranLong    = "long"
	stoodStill = "idle"
)

type event struct {
	Kind, ID, Text string
	N, Collections int
	Allocs, Bytes  float64
	Time           time.Duration
	Extra          map[string]float64
	Profile        string // a file, which covers the process so far

	allocated allocsite.Profile
}

func (e event) run() gate.Run {
	total := allocsite.Amount{Allocs: e.Allocs, Bytes: e.Bytes}
	return gate.Run{N: e.N, Total: total, Collections: e.Collections, Time: e.Time, Extra: e.Extra}
}

func (e event) profiledRun() allocsite.Run {
	return allocsite.Run{Profile: e.allocated, Timed: e.run().Total}
}

type events []event

func (all events) ofKind(kind string) events {
	var found events
	for _, e := range all {
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

func (all events) byID() map[string]events {
	found := map[string]events{}
	for _, e := range all {
		found[e.ID] = append(found[e.ID], e)
	}
	return found
}

// running returns the innermost benchmark that started and did not end, or "".
func (all events) running() string {
	open := []string{""}
	for _, e := range all {
		switch e.Kind {
		case started:
			open = append(open, e.ID)
		case endedParent, endedLeaf, skipped, failed:
			open = open[:max(len(open)-1, 1)]
		}
	}
	return open[len(open)-1]
}

// profiledRounds pairs one benchmark's short and long runs.
func (all events) profiledRounds() []allocsite.Round {
	var rounds []allocsite.Round
	shorts, longs := all.ofKind(ranShort), all.ofKind(ranLong)
	for i := range min(len(shorts), len(longs)) {
		rounds = append(rounds, allocsite.NewRound(shorts[i].profiledRun(), longs[i].profiledRun(), shorts[i].N))
	}
	return rounds
}
