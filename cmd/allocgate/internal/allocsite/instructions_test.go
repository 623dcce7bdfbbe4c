package allocsite

import (
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
)

// allocating is a round in which two functions share the allocator's instructions.
func allocating(instructions, firstsCalls, secondsCalls int64) *cpuwork.Work {
	const first, second, malloc = 1, 2, 3
	return cpuwork.New(callgrind.Counts{
		Executed: map[callgrind.Address]int64{first: 1, second: 1, malloc: instructions},
		Calls:    map[callgrind.Call]int64{{From: first, To: malloc}: firstsCalls, {From: second, To: malloc}: secondsCalls},
	}, 1, cpuwork.Code{
		first:  {Entry: first, Frames: []cpuwork.Frame{{Function: "m.First", File: "/m/m.go", Line: 4}}},
		second: {Entry: second, Frames: []cpuwork.Frame{{Function: "m.Second", File: "/m/m.go", Line: 9}}},
		malloc: {Entry: malloc, Frames: []cpuwork.Frame{{Function: "runtime.mallocgc", File: "/go/src/runtime/malloc.go"}}},
	})
}

func TestWorkIsChargedToTheLineThatAskedForIt(t *testing.T) {
	tree := &Tree{Root: "/m"}
	before, after, heapGrew := allocating(200, 100, 100), allocating(400, 300, 100), allocating(400, 300, 5000)
	sites := CompareInstructions(tree.Instructions([]*cpuwork.Work{before}), tree.Instructions([]*cpuwork.Work{after, after, heapGrew}))
	if len(sites) != 1 || sites[0].File != "m.go" || sites[0].Line != 4 || sites[0].Via != "runtime.mallocgc" || sites[0].PerOp.Instructions != 200 {
		t.Errorf("got %+v, want 200 more at m.go:4 alone", sites)
	}
}
