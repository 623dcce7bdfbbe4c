// Package benchlog reads the output of go test -bench as people really get it:
// from a terminal, a CI log, a Windows shell, or go test -json.
package benchlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest input, in bytes.
const MaxSize = 256 << 20

// With these limits, two logs and their comparison fit in 4 GB of address space.
const (
	maxLine       = 16 << 20
	maxBenchmarks = 1_000_000
	maxNameBytes  = 96 << 20 // of all benchmarks, each with its package
	maxUnits      = 256      // of one benchmark
	maxColumns    = 4_000_000
	maxValues     = 16_000_000
)

// Log is the benchmarks of one file, in the order of their first result.
type Log struct {
	File       string
	Benchmarks []*Benchmark
}

// Benchmark is all the results under one name in one package, on one platform.
type Benchmark struct {
	Platform string // goos/goarch, if the log has a header
	Package  string
	Name     string // as printed, with any -N suffix
	Line     int    // of its first result
	Units    []Unit
	// Breaks holds the index of each result that does not directly follow the one
	// before it: a new run or another benchmark came between them.
	Breaks []int
	// FewestIterations and MostIterations bound the results' iteration counts.
	FewestIterations, MostIterations int
	results                          int
}

// Unit is one column of a benchmark, with a sample from each result.
type Unit struct {
	Name    string
	Samples []float64
}

// FullName returns package.name, or the name alone if the log gave no package.
func (b *Benchmark) FullName() string { return strings.TrimPrefix(b.Package+"."+b.Name, ".") }

// Samples returns the samples in a unit, or nil.
func (b *Benchmark) Samples(unit string) []float64 {
	for _, u := range b.Units {
		if u.Name == unit {
			return u.Samples
		}
	}
	return nil
}

// Problem is a reason why evidence cannot be used.
type Problem struct {
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Cause string `json:"cause"`
}

func (p *Problem) Error() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Cause)
	case p.File != "":
		return p.File + ": " + p.Cause
	}
	return p.Cause
}

// Read reads one complete, successful run, or several in a row. Any error is a
// [*Problem].
func Read(r io.Reader, file string) (*Log, error) {
	tooLarge := &Problem{File: file,
		Cause: fmt.Sprintf("larger than the limit of %d MB; keep only the benchmark step's output", MaxSize>>20)}
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxSize {
			return nil, tooLarge
		}
	}
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	lines := bufio.NewScanner(Decode(limited))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(new(lineSplitter).split)

	c := newCleaner(file)
	for lines.Scan() && limited.N > 0 {
		if err := c.addLine(lines.Text()); err != nil {
			return nil, err
		}
	}
	if limited.N == 0 {
		return nil, tooLarge
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, c.problem(c.line+1, fmt.Sprintf("the line is longer than the limit of %d MB", maxLine>>20))
	} else if err != nil {
		return nil, &Problem{File: file, Cause: err.Error()}
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	return c.log, nil
}

// Decode returns text as UTF-8, given UTF-8 or UTF-16 with a byte order mark.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// CheckNotEmpty returns a problem if the log has no benchmarks.
func (l *Log) CheckNotEmpty() *Problem {
	if len(l.Benchmarks) > 0 {
		return nil
	}
	return &Problem{File: l.File, Cause: "no benchmark results; check that -bench matches a benchmark, " +
		"and that this is the output of go test, in UTF-8 or in UTF-16 with a byte order mark"}
}
