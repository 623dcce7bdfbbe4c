package benchrun

import (
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

func TestAProcessMustProveThatItCounts(t *testing.T) {
	const allocs, bytes = harness.GateKnownAllocs, harness.GateKnownAllocs * harness.GateKnownSize
	started := event{GateEvent: harness.GateEvent{Kind: harness.GateStarted, ID: "BenchmarkA"}}
	proof := func(allocs, bytes int64) event {
		return event{GateEvent: harness.GateEvent{Kind: harness.GateReachedMain, Allocs: allocs, Bytes: bytes}}
	}
	for name, c := range map[string]struct {
		events
		trusted bool
	}{
		"all counted":      {events{proof(allocs, bytes), started}, true},
		"no benchmark ran": {nil, true},
		"blind to objects": {events{proof(0, bytes), started}, false},
		"blind to bytes":   {events{proof(allocs, 0), started}, false},
		"no proof":         {events{started}, false},
	} {
		if err := checkCounting(c.events); (err == nil) != c.trusted {
			t.Errorf("%s: %v", name, err)
		}
	}
}
