package benchlog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unique"
)

// collector files results under their benchmarks, within the limits.
type collector struct {
	log   *Log
	byKey map[benchmarkKey]*Benchmark

	// The result in hand. Both are reused from line to line.
	fields []string
	values []value

	nameBytes, columns, samples int
}

type benchmarkKey struct{ platform, pkg, name string }

type value struct {
	number float64
	unit   string
}

func pastLimit(limit int, of string) error {
	return fmt.Errorf("more than the limit of %d %s", limit, of)
}

// find returns the benchmark, which is new if this line is its first result.
func (c *collector) find(key benchmarkKey, line int) (*Benchmark, error) {
	if b := c.byKey[key]; b != nil {
		return b, nil
	}
	if c.nameBytes += len(key.platform) + len(key.pkg) + len(key.name); c.nameBytes > maxNameBytes {
		return nil, pastLimit(maxNameBytes>>20, "MB of benchmark names")
	}
	if len(c.byKey) == maxBenchmarks {
		return nil, pastLimit(maxBenchmarks, "benchmarks")
	}
	key.name = strings.Clone(key.name)
	b := &Benchmark{Platform: key.platform, Package: key.pkg, Name: key.name, Line: line, FewestIterations: math.MaxInt}
	c.byKey[key] = b
	c.log.Benchmarks = append(c.log.Benchmarks, b)
	return b, nil
}

// add gives the result in hand to b.
func (c *collector) add(b *Benchmark, iterations int) error {
	if c.samples += len(c.values); c.samples > maxValues {
		return pastLimit(maxValues, "values")
	}
	for at, v := range c.values {
		if !v.usable() {
			return fmt.Errorf("%v %s is not a usable number; the benchmark may have divided by zero, or skipped midway",
				v.number, v.unit)
		}
		u, err := c.column(b, v.unit, at)
		if err != nil {
			return err
		}
		u.Samples = append(u.Samples, v.number)
	}
	b.results++
	b.FewestIterations, b.MostIterations = min(b.FewestIterations, iterations), max(b.MostIterations, iterations)
	for _, u := range b.Units {
		if len(u.Samples) != b.results && KindOf(u.Name).Gated() {
			return fmt.Errorf("only some of its results have %s; "+
				"the line is cut off, or runs with and without -benchmem are mixed", u.Name)
		}
	}
	return nil
}

// usable keeps out NaN, which would also make benchstat allocate until memory runs out.
func (v value) usable() bool {
	if math.IsNaN(v.number) || math.IsInf(v.number, 0) {
		return false
	}
	return v.number >= 0 || !KindOf(v.unit).Gated()
}

// column returns b's unit of that name, which is usually at the same place in every result.
func (c *collector) column(b *Benchmark, name string, usual int) (*Unit, error) {
	if usual < len(b.Units) && b.Units[usual].Name == name {
		return &b.Units[usual], nil
	}
	if i := slices.IndexFunc(b.Units, func(u Unit) bool { return u.Name == name }); i >= 0 {
		return &b.Units[i], nil
	}
	if len(b.Units) == maxUnits {
		return nil, pastLimit(maxUnits, "units")
	}
	if c.columns++; c.columns > maxColumns {
		return nil, pastLimit(maxColumns, "columns in all benchmarks together")
	}
	if b.Units == nil {
		b.Units = make([]Unit, 0, min(len(c.values), maxUnits))
	}
	b.Units = append(b.Units, Unit{Name: unique.Make(name).Value()})
	return &b.Units[len(b.Units)-1], nil
}
