package retry

import (
	"hash/fnv"
	"time"
)

const maxJitter = 50 * time.Millisecond

// Jitter is a seed that fixes the jitter of a series. Any value will do, and
// different values spread their series apart. Pass its Delay method to
// [RunLabelRetries]; that allocates nothing.
type Jitter uint64

// JitterForKey derives a Jitter from a key, such as the Idempotency-Key. A key
// gives the same Jitter in every process.
func JitterForKey(key string) Jitter {
	h := fnv.New64a()
	h.Write([]byte(key))
	return Jitter(h.Sum64())
}

// Delay returns the jitter for the given wait, from 0 to 50 ms inclusive. It is
// a pure function of j and wait.
func (j Jitter) Delay(wait int) time.Duration {
	// SplitMix64, so that neighbouring seeds give unrelated delays.
	x := uint64(j) + uint64(wait)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return time.Duration((x ^ x>>31) % uint64(maxJitter+1))
}
