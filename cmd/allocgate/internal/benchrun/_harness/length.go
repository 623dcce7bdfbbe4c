// How many operations a run gets.

package testing

import (
	"math"
	"time"
)

// gateCalibrate returns two runs that are long enough. One alone may only have
// waited for the processor.
func (b *B) gateCalibrate(once gateEvent, step gateStep) (first, second gateEvent) {
	pace := gatePace{once: once, step: step, timed: float64(once.Time), wall: float64(once.wall)}
	pace.leastTimed = pace.timed
	for {
		n := pace.next()
		if first = b.gateRun("run", n); pace.enough(first) {
			if second = b.gateRun("run", n); pace.enough(second) {
				return first, second
			}
		}
	}
}

// gateScout makes one far longer run, and reports whether its operations allocate
// more than those of two usual runs. Then the benchmark is counted at that length.
func (b *B) gateScout(once, first, second gateEvent, reach time.Duration) (far gateEvent, rose bool) {
	times := min(float64(reach)/float64(max(min(first.wall, second.wall), 1)), gateMostN/float64(first.N))
	if first.N > 5e6 {
		times = min(times, 3) // If such quick operations start to allocate, they take 100 times as long.
	}
	if times < 1.5 {
		return far, false
	}
	n := math.Floor(float64(first.N-1) * times)
	times = n / float64(first.N-1)
	far = b.gateRun("run", int(n)+1)
	excess := func(setUp, first, second, far uint64) float64 {
		usual, noise := float64(max(first, second))-float64(setUp), float64(max(first, second)-min(first, second))
		return float64(far) - float64(setUp) - times*(usual+4*noise)
	}
	moreAllocs := excess(once.Allocs, first.Allocs, second.Allocs, far.Allocs) > max(n/100, 50)
	moreBytes := excess(once.Bytes, first.Bytes, second.Bytes, far.Bytes) > max(n, float64(far.Bytes)/50)
	return far, moreAllocs || moreBytes
}

// gatePace estimates an operation's nanoseconds, with the set-up taken off.
type gatePace struct {
	once        gateEvent
	step        gateStep
	n           float64 // operations in the last run, after its first
	timed, wall float64
	leastTimed  float64
}

const (
	gateFineN    = 2000 // gate.FineN
	gateFineTime = 350 * float64(time.Microsecond)
	gateMostWall = 5 * float64(time.Second)
	gateMostN    = 1e9
	gateFewN     = 16  // so few operations can drown in the set-up's noise
	gateNearly   = 0.6 // of the wanted length is enough
)

// fine returns the operations that the resolution asks for. A slow operation gets
// fewer by degrees, so that a little load does not change the resolution by much.
func (p *gatePace) fine() float64 {
	return min(gateFineN*math.Pow(min(gateFineTime/min(p.timed, p.leastTimed), 1), 3), gateMostWall/p.wall)
}

// long returns the operations that fill a sample's time, and outweigh the set-up.
func (p *gatePace) long() float64 {
	return min(float64(max(p.step.Time, p.once.wall))/p.wall, gateMostN)
}

func (p *gatePace) next() int {
	growth := 100.0
	// A leap is very slow if the estimate is noise, or if a late rise begins in it.
	if p.n < gateFewN && p.once.wall > time.Millisecond || p.n >= 1e6 {
		growth = 4
	}
	wanted := max(p.fine(), p.long(), float64(p.step.N))
	p.n = math.Floor(max(min(wanted, max(p.n, 1)*growth), p.n+1))
	return int(p.n) + 1
}

func (p *gatePace) enough(run gateEvent) bool {
	p.timed = max(float64(run.Time-p.once.Time)/p.n, 0.05)
	p.wall = max(float64(run.wall-p.once.wall)/p.n, 0.05)
	if p.n >= gateFewN {
		p.leastTimed = min(p.leastTimed, p.timed)
	}
	fineEnough := p.n >= gateFineN || p.fine() < gateFineN && p.n >= gateNearly*p.fine()
	return fineEnough && p.n >= gateNearly*p.long() && p.n >= float64(p.step.N)
}
