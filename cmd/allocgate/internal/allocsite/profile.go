// Package allocsite finds the lines that allocate in each operation of a
// benchmark.
//
// Two runs that record every allocation, of 1 and of n+1 iterations, differ by
// exactly what n operations allocate. Set-up is in both, and cancels out.
package allocsite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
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

	stack     string // every frame, with its line
	goroutine string // the function of the outermost
}

// shown drops what a report does not tell apart.
func (o Origin) shown() Origin {
	o.stack, o.goroutine = "", ""
	return o
}

// Amount is a number of allocations and their size, or of instructions.
type Amount struct {
	Allocs       float64 `json:"allocs"`
	Bytes        float64 `json:"bytes"`
	Instructions float64 `json:"instructions,omitempty"`
}

// Allocs returns the number of allocations.
func Allocs(a Amount) float64 { return a.Allocs }

// Bytes returns their size.
func Bytes(a Amount) float64 { return a.Bytes }

func (a Amount) plus(b Amount, times float64) Amount {
	return Amount{a.Allocs + times*b.Allocs, a.Bytes + times*b.Bytes, a.Instructions + times*b.Instructions}
}

// Profile is all that one run allocated.
type Profile map[Origin]Amount

// Since returns what was allocated after an earlier profile of the same process.
func (p Profile) Since(earlier Profile) Profile {
	added := Profile{}
	for o, a := range p {
		if a != earlier[o] {
			added[o] = a.plus(earlier[o], -1)
		}
	}
	return added
}

// PerOp divides a profile of n operations.
func (p Profile) PerOp(n int) Profile {
	divided := Profile{}
	for o, a := range p {
		divided[o] = Amount{Allocs: a.Allocs / float64(n), Bytes: a.Bytes / float64(n)}
	}
	return divided
}

// Total adds up a profile.
func (p Profile) Total() (total Amount) {
	for _, a := range p {
		total = total.plus(a, 1)
	}
	return total
}

// Tree is a source tree, whose lines it remembers.
type Tree struct {
	Root string
	// Trimmed maps the import paths that -trimpath writes in place of directories
	// to those directories, relative to Root.
	Trimmed map[string]string
	// Replaced holds the files that a build took from elsewhere, relative to Root.
	Replaced map[string][]byte

	lines  map[string][]string
	stacks map[Origin][]Position
}

// Stack returns the repository's lines on the way to an origin, innermost first.
func (t *Tree) Stack(o Origin) []Position { return t.stacks[o.shown()] }

func (t *Tree) remember(o Origin, stack []Position) {
	if t.stacks == nil {
		t.stacks = map[Origin][]Position{}
	}
	t.stacks[o.shown()] = stack
}

const packedBlock = 16

// ReadProfile reads a memory profile that was recorded at rate 1. To prove that, it
// must hold an allocation by the function that is named.
func (t *Tree) ReadProfile(r io.Reader, proof string) (Profile, error) {
	p, err := profile.Parse(r)
	if err != nil {
		return nil, fmt.Errorf("reading the memory profile: %w", err)
	}
	column := func(name string) int {
		return slices.IndexFunc(p.SampleType, func(v *profile.ValueType) bool { return v.Type == name })
	}
	objects, space := column("alloc_objects"), column("alloc_space")
	if objects < 0 || space < 0 {
		return nil, errors.New("the memory profile has no allocation counts")
	}
	if !slices.ContainsFunc(p.Function, func(f *profile.Function) bool { return f.Name == proof }) {
		return nil, errors.New("the memory profile lacks a known allocation, so it cannot be trusted with this Go")
	}
	amounts := Profile{}
	for _, s := range p.Sample {
		if origin, stack := t.origin(s); origin.File != "" {
			origin.stack, origin.goroutine = wholeStack(s)
			origin.AtLeast = s.Value[space] == packedBlock*s.Value[objects]
			amounts[origin] = amounts[origin].plus(Amount{Allocs: float64(s.Value[objects]), Bytes: float64(s.Value[space])}, 1)
			t.remember(origin, stack)
		}
	}
	return amounts, nil
}

// wholeStack leaves out the runtime's frames, which differ with the allocator's state.
func wholeStack(s *profile.Sample) (stack, outermost string) {
	var frames strings.Builder
	for _, location := range s.Location {
		for _, line := range location.Line {
			if line.Function != nil && !isRuntime(line.Function.Name) {
				outermost = line.Function.Name
				fmt.Fprintln(&frames, outermost, line.Line)
			}
		}
	}
	return frames.String(), outermost
}

// origin returns no file for the runtime's and the test harness's own allocations.
func (t *Tree) origin(s *profile.Sample) (o Origin, stack []Position) {
	var outside Position
frames:
	for _, location := range s.Location {
		for _, line := range location.Line {
			switch p, inside := t.position(line); {
			case strings.HasPrefix(p.Function, "testing."):
				outside = Position{}
				break frames
			case inside:
				stack = append(stack, p)
			case stack == nil && !isRuntime(p.Function):
				o.Via, outside = p.Function, cmp.Or(outside, p)
			}
		}
	}
	if stack == nil {
		return Origin{Position: outside}, nil // on a goroutine that a dependency started
	}
	if o.Position = stack[0]; len(stack) > 1 {
		o.Caller = stack[1]
	}
	return o, stack
}

func isRuntime(function string) bool {
	return slices.ContainsFunc([]string{"runtime.", "runtime/", "internal/runtime/"},
		func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

func (t *Tree) position(line profile.Line) (p Position, inside bool) {
	if line.Function == nil {
		return Position{Function: "runtime.unknown"}, false
	}
	return t.locate(Position{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)})
}

// locate gives a line of the repository its relative path and its text.
func (t *Tree) locate(p Position) (_ Position, inside bool) {
	relative, inside := strings.CutPrefix(p.File, filepath.ToSlash(t.Root)+"/")
	if dir, found := t.Trimmed[path.Dir(p.File)]; found {
		relative, inside = path.Join(dir, path.Base(p.File)), true
	}
	if !inside || strings.Contains("/"+relative, "/vendor/") {
		// The benchmark's own file counts, wherever its package is.
		return p, strings.HasSuffix(p.File, "_test.go")
	}
	if t.lines == nil {
		t.lines = map[string][]string{}
	}
	if t.lines[relative] == nil {
		text, replaced := t.Replaced[relative]
		if !replaced {
			text, _ = os.ReadFile(filepath.Join(t.Root, relative)) // A //line directive may name a file that is not there.
		}
		t.lines[relative] = strings.Split(string(text), "\n")
	}
	if lines := t.lines[relative]; 0 < p.Line && p.Line <= len(lines) {
		p.Source = strings.TrimSpace(lines[p.Line-1])
	}
	p.File = relative
	return p, true
}
