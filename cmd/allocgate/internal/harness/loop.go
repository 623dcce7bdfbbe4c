//go:build go1.21

package harness

import "runtime"

// Loop goes through all of a step's runs in one loop, so that the set-up before it
// runs once in a process, as under go test.
func (b *B) Loop() bool {
	if m := gate.current; m != nil && m.b == b && m.left > 0 {
		m.left--
		return true
	}
	return b.gateNextRunOfLoop()
}

func (b *B) gateNextRunOfLoop() bool {
	m := gate.current
	if m == nil || m.b != b {
		return b.plainLoop()
	}
	if !b.timerOn {
		b.Fatal("B.Loop called with timer stopped")
	}
	b.StopTimer()
	if m.looped {
		m.end()
	} else {
		m.looped, b.N = true, 0
		m.prepareCollector()
		runtime.GC()
		b.ResetTimer()
	}
	for m.begin() {
		if m.run.Still > 0 {
			m.standStill()
			continue
		}
		m.left = m.n - 1
		m.startCounting()
		return true
	}
	b.N, m.loopEnded = m.operations, true
	return false
}
