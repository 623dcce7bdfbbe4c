package repeatable

// These stand in for the runtime's own. Nothing in this file ever runs.

var (
	argc int32
	argv **byte
)

func argv_index(**byte, int32) *byte { return nil }
func gostringnocopy(*byte) string    { return "" }

// The runtime calls these.
var _, _ = gateReadSeed, gateMapSeed
