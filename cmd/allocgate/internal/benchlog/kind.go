package benchlog

import "strings"

// The units that go test prints.
const (
	TimeUnit   = "ns/op"
	BytesUnit  = "B/op"
	AllocsUnit = "allocs/op"
)

// Kind is what a unit measures.
type Kind int

// The kinds of unit.
const (
	Other    Kind = iota
	Time          // never gates
	Bytes         // B/op
	Allocs        // allocs/op, which go test truncates
	Fraction      // a custom unit of allocations or goroutines per operation
)

// KindOf classifies a unit by its name.
func KindOf(unit string) Kind {
	switch {
	case unit == TimeUnit || unit == "sec/op" || unit == "MB/s":
		return Time
	case unit == BytesUnit:
		return Bytes
	case unit == AllocsUnit:
		return Allocs
	case strings.HasSuffix(unit, "/op") && (strings.Contains(unit, "allocs") || strings.Contains(unit, "goroutines")):
		return Fraction
	}
	return Other
}

// Gated reports whether a rise in this kind of unit is a regression.
func (k Kind) Gated() bool { return k >= Bytes }
