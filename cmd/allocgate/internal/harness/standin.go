package harness

import (
	"testing"
	"time"
)

// B stands in for testing.B, with the private parts that the harness uses. Nothing
// in this file ever runs.
type B struct {
	testing.TB
	N int

	name                string
	level               int
	benchFunc           func(*B)
	signal              chan bool
	output              []byte
	extra               map[string]float64
	timerOn             bool
	duration            time.Duration
	netAllocs, netBytes uint64
	previousN           int
	previousDuration    time.Duration
}

var cpuList []int

func (*B) runN(int)         {}
func (*B) plainRun1() bool  { return false }
func (*B) plainRun()        {}
func (*B) plainLoop() bool  { return false }
func (*B) plainResetTimer() {}
func (*B) plainStartTimer() {}
func (*B) plainStopTimer()  {}

// Package testing and the glue call these.
var _, _, _ = (*B).run1, (*B).run, gateStart
