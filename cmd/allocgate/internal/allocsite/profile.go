// Package allocsite finds the lines that allocate in each operation of a
// benchmark.
//
// Two runs that record every allocation, of n and of 2n iterations, differ by
// exactly what n operations allocate. Set-up is in both, and cancels out.
package allocsite

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// Position is a line of source. File is relative to the repository if it is in it.
type Position struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Source   string `json:"source,omitempty"`
}

// Origin is where an allocation comes from.
type Origin struct {
	Position          // the innermost line in the repository
	Via      string   `json:"via,omitempty"`   // the function outside the repository that it calls
	Caller   Position `json:"caller,omitzero"` // the next line out in the repository
	// AtLeast is set for blocks of 16 bytes. The runtime packs smaller objects
	// into these, and the profile counts only the blocks.
	AtLeast bool `json:"atLeast,omitempty"`
}

// Amount is a number of allocations and their size.
type Amount struct {
	Allocs float64 `json:"allocs"`
	Bytes  float64 `json:"bytes"`
}

func (a Amount) plus(b Amount, times float64) Amount {
	return Amount{a.Allocs + times*b.Allocs, a.Bytes + times*b.Bytes}
}

// Profile is all that one run allocated.
type Profile map[Origin]Amount

// Tree is a source tree, whose lines it remembers.
type Tree struct {
	Root  string
	lines map[string][]string
}

const packedBlock = 16

// ReadProfile reads a memory profile that was taken at rate 1.
func (t *Tree) ReadProfile(r io.Reader) (Profile, error) {
	p, err := profile.Parse(r)
	if err != nil {
		return nil, fmt.Errorf("reading the memory profile: %w", err)
	}
	column := func(name string) int {
		return slices.IndexFunc(p.SampleType, func(v *profile.ValueType) bool { return v.Type == name })
	}
	objects, space := column("alloc_objects"), column("alloc_space")
	if objects < 0 || space < 0 || p.Period != 1 {
		return nil, fmt.Errorf("the memory profile does not record every allocation (rate %d); the benchmark must not set runtime.MemProfileRate", p.Period)
	}
	amounts := Profile{}
	for _, s := range p.Sample {
		if origin, ok := t.origin(s); ok {
			origin.AtLeast = s.Value[space] == packedBlock*s.Value[objects]
			amounts[origin] = amounts[origin].plus(Amount{float64(s.Value[objects]), float64(s.Value[space])}, 1)
		}
	}
	return amounts, nil
}

// origin reports false for the runtime's and the test harness's own allocations.
func (t *Tree) origin(s *profile.Sample) (Origin, bool) {
	var o Origin
	var outside Position
	for _, location := range s.Location {
		for _, line := range location.Line {
			p, inside := t.position(line)
			switch {
			case strings.HasPrefix(p.Function, "testing."):
				return o, o.File != ""
			case inside && o.File != "":
				o.Caller = p
				return o, true
			case inside:
				o.Position = p
			case o.File == "" && !isRuntime(p.Function):
				o.Via = p.Function
				if outside.File == "" {
					outside = p
				}
			}
		}
	}
	if o.File == "" {
		o = Origin{Position: outside} // on a goroutine that a dependency started
	}
	return o, o.File != ""
}

func isRuntime(function string) bool {
	return slices.ContainsFunc([]string{"runtime.", "runtime/", "internal/runtime/"},
		func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

func (t *Tree) position(line profile.Line) (p Position, inside bool) {
	if line.Function == nil {
		return Position{Function: "runtime.unknown"}, false
	}
	p = Position{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)}
	relative, inside := strings.CutPrefix(p.File, filepath.ToSlash(t.Root)+"/")
	if !inside || strings.Contains("/"+relative, "/vendor/") {
		// The benchmark's own file counts, wherever its package is.
		return p, strings.HasSuffix(p.File, "_test.go")
	}
	if t.lines == nil {
		t.lines = map[string][]string{}
	}
	if t.lines[relative] == nil {
		text, _ := os.ReadFile(p.File) // A //line directive may name a file that is not there.
		t.lines[relative] = strings.Split(string(text), "\n")
	}
	if lines := t.lines[relative]; 0 < p.Line && p.Line <= len(lines) {
		p.Source = strings.TrimSpace(lines[p.Line-1])
	}
	p.File = relative
	return p, true
}

// Run is one run of a benchmark.
type Run struct {
	Profile Profile
	Timed   Amount // in all, while the timer ran
}

// Round is one measurement of a benchmark.
type Round struct {
	PerOp Profile
	Timed Amount // per operation
	SetUp Amount // what is allocated once while the timer runs
}

// NewRound takes the runs of n and of 2n iterations.
func NewRound(short, long Run, n int) Round {
	perOp := func(short, long Amount) Amount {
		return Amount{(long.Allocs - short.Allocs) / float64(n), (long.Bytes - short.Bytes) / float64(n)}
	}
	r := Round{Profile{}, perOp(short.Timed, long.Timed), short.Timed.plus(short.Timed, 1).plus(long.Timed, -1)}
	for _, p := range []Profile{short.Profile, long.Profile} {
		for o := range p {
			r.PerOp[o] = perOp(short.Profile[o], long.Profile[o])
		}
	}
	return r
}
