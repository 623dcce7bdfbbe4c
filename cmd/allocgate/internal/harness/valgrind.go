//go:build go1.21

package harness

// Under valgrind, the harness tells callgrind which instructions to count. Each
// stretch for which the timer runs is written out under a label, and a reset of the
// timer starts a new label, so a run's last label holds just what go test would time:
//
//	setUp(); ResetTimer(); op(); StopTimer(); prepare(); StartTimer(); op(); return
//	          on, zero           dump "7"                   zero             dump "7"
//
// callgrind is ten times faster while it is off, but each switch makes it translate
// all the code again. So it is switched off only once a set-up has proved to be long.

import (
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

// These do nothing, unless the overlay has InstructionFiles.
var (
	gateAskValgrind   = func(*[6]uintptr) {}
	gateTellRuntime   = func(bool) {} // whether valgrind is counting
	gateProcessorTime = func() time.Duration { return 0 }
)

// The requests, from valgrind's callgrind.h.
const (
	gateZero = 'C'<<24 | 'T'<<16 + 1
	gateDump = 'C'<<24 | 'T'<<16 + 3
	gateOn   = 'C'<<24 | 'T'<<16 + 4
	gateOff  = 'C'<<24 | 'T'<<16 + 5
)

// A collection slows every write of a pointer while it runs. With this ballast, only
// an operation that allocates as much meets one.
const gateValgrindBallast = 512 << 20

// gateLongSetUp is about what it costs to switch callgrind off and on again.
const gateLongSetUp = 400 * time.Millisecond

// gateCounter is the state of callgrind.
type gateCounter struct {
	of        *B  // the benchmark, if the run in hand is to be counted
	lastReset int // how many resets of the timer come before its operations
	label     int

	mu       sync.Mutex // keeps idle from switching callgrind off during a count
	counting bool
	idle     *time.Timer
	idleFrom time.Duration // in processor time, which a busy machine does not stretch

	// Here, they need no allocation while callgrind counts.
	request [6]uintptr
	text    [24]byte
}

func (c *gateCounter) ask(request uintptr) {
	c.request = [6]uintptr{request, uintptr(unsafe.Pointer(&c.text))}
	gateAskValgrind(&c.request)
}

// begin expects as many resets as the benchmark's previous call made.
func (c *gateCounter) begin(b *B, resets int) {
	c.of, c.lastReset = b, resets
	b.previousN, b.previousDuration = 1, 1000 // RunParallel sizes its batches by these.
	c.newLabel()
}

func (c *gateCounter) newLabel() {
	c.label++
	strconv.AppendInt(c.text[:0], int64(c.label), 10) // Labels only grow, so a zero byte follows.
}

func (c *gateCounter) timerReset(b *B) {
	if c.of == b {
		if c.newLabel(); b.timerOn {
			c.timerStarted(b)
		}
	}
}

func (c *gateCounter) timerStarted(b *B) {
	if c.of != b || gate.resets < c.lastReset {
		return
	}
	if !c.counting {
		c.setCounting(true)
	}
	c.ask(gateZero)
}

func (c *gateCounter) setCounting(counting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle != nil {
		c.idle.Stop()
	}
	if c.counting = counting; counting {
		c.ask(gateOn)
	} else {
		c.idle, c.idleFrom = time.AfterFunc(gateLongSetUp, c.switchOff), gateProcessorTime()
	}
	gateTellRuntime(counting)
}

func (c *gateCounter) switchOff() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch left := gateLongSetUp - (gateProcessorTime() - c.idleFrom); {
	case c.counting:
	case left > gateLongSetUp/10:
		c.idle.Reset(left)
	default:
		c.ask(gateOff)
	}
}

func (c *gateCounter) timerStopping(b *B) {
	if c.of == b && c.counting {
		c.ask(gateDump)
	}
}

// end returns the label of what was counted, if anything was.
func (c *gateCounter) end() (label string) {
	if c.counting {
		c.setCounting(false)
		label = strconv.Itoa(c.label)
	}
	c.of = nil
	return label
}

// gateProveValgrind counts a known loop, just as a benchmark's operations are.
func gateProveValgrind() GateEvent {
	var b B
	gate.counter.begin(&b, 0)
	b.StartTimer()
	b.N = gateKnownLoop()
	b.StopTimer()
	return GateEvent{Kind: GateCountedLoop, Label: gate.counter.end()}
}

//go:noinline
func gateKnownLoop() (sum int) {
	for i := 0; i < GateKnownTurns; i++ {
		sum += i
	}
	return sum
}

// gateDescribe says what is at some addresses and at their functions' entries, and ends
// the process. The runtime's own tables know of inlined calls, and are there even in a
// stripped program.
func gateDescribe(addresses []uint64) {
	code := map[uint64]GateInstruction{}
	for _, address := range addresses {
		if i := gateInstructionAt(address); i.Frames != nil {
			code[address], code[i.Entry] = i, gateInstructionAt(i.Entry)
		}
	}
	gateEmit(GateEvent{Kind: GateDescribed, Code: code})
	os.Exit(0)
}

func gateInstructionAt(address uint64) (i GateInstruction) {
	// CallersFrames takes return addresses, and expands inlined calls only if another follows.
	frames := runtime.CallersFrames([]uintptr{uintptr(address) + 1, 0})
	for f, _ := frames.Next(); f.Function != ""; f, _ = frames.Next() {
		i.Entry, i.Frames = uint64(f.Entry), append(i.Frames, GateFrame{f.Function, f.File, f.Line})
	}
	i.NoOp = i.Frames != nil && gateIsNoOp((*[4]byte)(unsafe.Add(nil, address))[:])
	return i
}

// gateIsNoOp knows amd64's no-ops: 90 and 0F 1F, each with or without the prefix 66.
func gateIsNoOp(code []byte) bool {
	if code[0] == 0x66 {
		code = code[1:]
	}
	return code[0] == 0x90 || code[0] == 0x0f && code[1] == 0x1f
}
