// Package benchlog reads the output of go test -bench as people really get it:
// from a terminal, a CI log, a Windows shell, or go test -json.
package benchlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest input, in bytes.
const MaxSize = 256 << 20

// Log is the benchmarks of one file, in the order of their first result.
type Log struct {
	File       string
	Benchmarks []*Benchmark
}

// Benchmark is all the results under one name in one package.
type Benchmark struct {
	Package string
	Name    string // as printed, with any -N suffix
	Line    int    // of its first result
	Units   []Unit
	results int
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
	tooLarge := &Problem{File: file, Cause: fmt.Sprintf("larger than the limit of %d MB; keep only the benchmark step's output", MaxSize>>20)}
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxSize {
			return nil, tooLarge
		}
	}
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*MaxSize)

	c := newCleaner(file)
	for lines.Scan() && limited.N > 0 {
		if err := c.addLine(lines.Text()); err != nil {
			return nil, err
		}
	}
	if limited.N == 0 {
		return nil, tooLarge
	}
	if err := lines.Err(); err != nil {
		return nil, &Problem{File: file, Cause: err.Error()}
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	return c.log, parseMeasurements(file, &c.results, c.origins)
}

// CheckNotEmpty returns a problem if the log has no benchmarks.
func (l *Log) CheckNotEmpty() *Problem {
	if len(l.Benchmarks) > 0 {
		return nil
	}
	return &Problem{File: l.File, Cause: "no benchmark results; check that -bench matches a benchmark, " +
		"and that this is the output of go test, in UTF-8 or in UTF-16 with a byte order mark"}
}

// origin says whose result a cleaned line is.
type origin struct {
	benchmark *Benchmark
	line      int
}

func parseMeasurements(file string, results *bytes.Buffer, origins []origin) error {
	reader := benchfmt.NewReader(results, file)
	for _, o := range origins {
		cause := "the result has too many columns"
		if reader.Scan() {
			switch record := reader.Result().(type) {
			case *benchfmt.Result:
				cause = o.benchmark.add(record.Values)
			case *benchfmt.SyntaxError:
				cause = record.Msg
			}
		}
		if cause != "" {
			return &Problem{file, o.line, o.benchmark.Name + ": " + cause}
		}
	}
	return nil
}

// add takes one result, or says why it cannot.
func (b *Benchmark) add(values []benchfmt.Value) (cause string) {
	for _, v := range values {
		if v.OrigUnit != "" {
			v.Value, v.Unit = v.OrigValue, v.OrigUnit
		}
		// A NaN would also make benchstat allocate until memory runs out.
		if math.IsNaN(v.Value) || math.IsInf(v.Value, 0) || v.Value < 0 && KindOf(v.Unit).Gated() {
			return fmt.Sprintf("%v %s is not a usable number; the benchmark may have divided by zero, or skipped midway", v.Value, v.Unit)
		}
		i := slices.IndexFunc(b.Units, func(u Unit) bool { return u.Name == v.Unit })
		if i < 0 {
			if i = len(b.Units); i == maxUnits {
				return fmt.Sprintf("more than the limit of %d units", maxUnits)
			}
			b.Units = append(slices.Grow(b.Units, max(len(values)-i, 1)), Unit{Name: v.Unit})
		}
		b.Units[i].Samples = append(b.Units[i].Samples, v.Value)
	}
	b.results++
	for _, u := range b.Units {
		if len(u.Samples) != b.results && KindOf(u.Name).Gated() {
			return fmt.Sprintf("only some of its results have %s; the line is cut off, or runs with and without -benchmem are mixed", u.Name)
		}
	}
	return ""
}

const maxUnits = 256
