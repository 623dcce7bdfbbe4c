// Package repeatable is the code that allocgate adds to package runtime, so that the
// same operations run the same instructions twice. Here it compiles against standin.go,
// so that vet and lint check it.
//
// How long a map lookup takes depends on the map's hash seed, which Go picks at
// random. With ALLOCGATE_SEED set, the runtime's random numbers follow from that
// alone, so the base and the change are dealt the same luck. Without it, nothing changes.
package repeatable

const gateSeedVariable = "ALLOCGATE_SEED="

var (
	gateRandom   struct{ seed, state, restarts uint64 }
	gateCounting bool // valgrind is counting a benchmark's operations
)

// gateReadSeed runs before the runtime has read the environment, or can allocate.
func gateReadSeed() {
	for i := argc + 1; argv_index(argv, i) != nil; i++ {
		setting := gostringnocopy(argv_index(argv, i))
		if n := len(gateSeedVariable); len(setting) > n && setting[:n] == gateSeedVariable {
			for _, digit := range setting[n:] {
				gateRandom.seed = gateMix(gateRandom.seed + uint64(digit))
			}
		}
	}
	gateRandom.state = gateRandom.seed
}

// GateSetCounting also puts both sides at the same point of a new sequence, however
// many numbers each has drawn so far.
func GateSetCounting(counting bool) {
	gateRandom.restarts++
	gateRandom.state, gateCounting = gateMix(gateRandom.seed+gateRandom.restarts), counting
}

// gateMapSeed gives one seed to all the maps of the set-up, so that a change which
// makes one more does not shift the others'. The operations' maps each get their own,
// and so their luck averages out.
//
//go:nosplit
func gateMapSeed() uint64 {
	if gateCounting {
		return gateNextRandom()
	}
	return gateRandom.seed
}

// gateNextRandom is the generator SplitMix64.
//
//go:nosplit
func gateNextRandom() uint64 {
	gateRandom.state += 0x9e3779b97f4a7c15
	return gateMix(gateRandom.state)
}

//go:nosplit
func gateMix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
