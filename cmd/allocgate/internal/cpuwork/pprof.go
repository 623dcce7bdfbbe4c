package cpuwork

import (
	"io"
	"math"

	"github.com/google/pprof/profile"
)

// Change is one benchmark's work on the two sides.
type Change struct {
	Benchmark string
	Old, New  *Work
}

// Values in a profile are whole numbers, and many a stack has less than one
// instruction in an operation.
const profiledOperations = 1000

// WriteDifference writes a profile of what the new side does more, as pprof's
// -diff_base would: the old side's samples are negative, and percentages are of their
// total. Each stack starts at the name of its benchmark.
func WriteDifference(out io.Writer, changes []Change) error {
	b := builder{locations: map[Frame]*profile.Location{}, functions: map[Frame]*profile.Function{}}
	b.SampleType = []*profile.ValueType{{Type: "instructions/1000op", Unit: "count"}}
	b.Mapping = []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}}
	for _, c := range changes {
		for _, s := range c.New.Stacks() {
			b.add(c.Benchmark, s.Frames, s.Instructions, nil)
		}
		for _, s := range c.Old.Stacks() {
			b.add(c.Benchmark, s.Frames, -s.Instructions, map[string][]string{"pprof::base": {"true"}})
		}
	}
	return b.Write(out)
}

type builder struct {
	profile.Profile
	locations map[Frame]*profile.Location
	functions map[Frame]*profile.Function // by frames without a line
}

func (b *builder) add(benchmark string, frames []Frame, instructions float64, labels map[string][]string) {
	s := &profile.Sample{Value: []int64{int64(math.Round(profiledOperations * instructions))}, Label: labels}
	for _, f := range frames {
		s.Location = append(s.Location, b.location(f))
	}
	s.Location = append(s.Location, b.location(Frame{Function: benchmark}))
	b.Sample = append(b.Sample, s)
}

func (b *builder) location(f Frame) *profile.Location {
	if b.locations[f] == nil {
		line := profile.Line{Function: b.function(Frame{Function: f.Function, File: f.File}), Line: int64(f.Line)}
		b.locations[f] = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
		b.Location = append(b.Location, b.locations[f])
	}
	return b.locations[f]
}

func (b *builder) function(f Frame) *profile.Function {
	if b.functions[f] == nil {
		b.functions[f] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: f.Function, Filename: f.File}
		b.Function = append(b.Function, b.functions[f])
	}
	return b.functions[f]
}
