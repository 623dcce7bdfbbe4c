package benchrun

// This file runs one program under valgrind, and reads its work.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/callgrind"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// countingStep counts n operations. A warm-up comes first, so that they find caches
// and pools filled.
func countingStep(n int) harness.GateStep {
	return harness.GateStep{Runs: []harness.GateRun{
		{Lead: max(n/4, 1), Discard: true},
		{Lead: 1, Instructions: true},
		{Lead: 1, N: n, Instructions: true},
	}}
}

// readWork returns, by ID, the work of the benchmarks that the last process counted.
func (p *program) readWork(ctx context.Context, o Options, all events) (map[string]*cpuwork.Work, error) {
	byLabel, err := callgrind.ReadDir(p.runDir(), p.binary)
	if err != nil {
		return nil, callgrind.DoesNotRun(err)
	}
	if err := p.describe(ctx, o, slices.Collect(maps.Values(byLabel))); err != nil {
		return nil, err
	}
	if proof := append(all.ofKind(harness.GateCountedLoop), event{})[0]; !p.countedKnownLoop(byLabel[proof.Label]) {
		return nil, callgrind.DoesNotRun(errors.New("it did not count a known loop"))
	}

	work := map[string]*cpuwork.Work{}
	for id, runs := range all.byID() {
		long := runs.ofKind(harness.GateRanLong)
		if long == nil {
			continue
		}
		short := append(runs.ofKind(harness.GateRanShort), event{})[0] // b.Loop needs none.
		if byLabel[long[0].Label].Executed == nil || short.N > 0 && byLabel[short.Label].Executed == nil {
			return nil, fmt.Errorf("%s did not run its timer after its last reset, or did not reset it as in its first call", nameOf(id))
		}
		work[id] = cpuwork.New(byLabel[long[0].Label].Minus(byLabel[short.Label]), long[0].N-short.N, p.code)
	}
	return work, nil
}

// countedKnownLoop keeps a change in valgrind or in Go from blinding the gate.
func (p *program) countedKnownLoop(counts callgrind.Counts) bool {
	for address, n := range counts.Executed {
		if frames := p.code[address].Frames; n == harness.GateKnownTurns && frames != nil && frames[0].Function == harness.GateKnownLoop {
			return true
		}
	}
	return false
}

// describe asks the program what is at the addresses that it has not described yet.
func (p *program) describe(ctx context.Context, o Options, counts []callgrind.Counts) error {
	addresses := p.code.Lacks(counts)
	if len(addresses) == 0 {
		return nil
	}
	all, err := p.execute(ctx, o, harness.GatePlan{Describe: addresses})
	for _, e := range all.ofKind(harness.GateDescribed) {
		maps.Copy(p.code, e.Code)
	}
	return err
}
