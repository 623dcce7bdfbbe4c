package benchrun

import (
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// event is one of the harness's, with its profile read.
type event struct {
	harness.GateEvent
	allocated allocsite.Profile
}

type events []event

// nameOf turns a benchmark's ID into its name, and functionOf into its function's.
func nameOf(id string) string { return strings.TrimPrefix(id, harness.GateExternal) }

func functionOf(id string) string {
	function, _, _ := strings.Cut(nameOf(id), "/")
	return function
}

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
		case harness.GateStarted:
			open = append(open, e.ID)
		case harness.GateEndedParent, harness.GateEndedLeaf, harness.GateSkipped, harness.GateFailed:
			open = open[:max(len(open)-1, 1)]
		}
	}
	return open[len(open)-1]
}

// samples returns one benchmark's runs. With a background, a run's total is
// that of its profile's other stacks.
func (all events) samples(background allocsite.Background) (s gate.Samples) {
	for _, e := range all {
		run := gate.Run{N: e.N, Collections: e.Collections, Time: e.Time, Wall: e.Wall, Extra: e.Extra}
		run.Total = allocsite.Amount{Allocs: float64(e.Allocs), Bytes: float64(e.Bytes)}
		if background != nil && e.Profile != "" {
			run.Total = e.allocated.Without(background).Total()
		}
		switch e.Kind {
		case harness.GateRanShort:
			s.Short = append(s.Short, run)
		case harness.GateRanLong:
			s.Long = append(s.Long, run)
		}
	}
	return s
}

// profilePerOp returns what each operation of one benchmark's profiled runs allocates.
func (all events) profilePerOp() allocsite.Profile {
	var short event
	if shorts := all.ofKind(harness.GateRanShort); shorts != nil {
		short = shorts[0]
	}
	long := all.ofKind(harness.GateRanLong)[0]
	return long.allocated.Since(short.allocated).PerOp(long.N - short.N)
}
