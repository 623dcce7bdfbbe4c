package goroutines

import (
	"runtime"
	"strings"
)

// Stack is one goroutine as a traceback prints it.
type Stack struct {
	ID     string
	State  string // such as "select" or "sleep"
	Bubble string // its synctest bubble, or empty
	// Durable says that it is blocked in a way that lets its bubble's time pass.
	Durable bool
	// Text leaves out the ancestors that GODEBUG=tracebackancestors adds.
	Text string
}

// Mentions reports whether the name is in one of the stack's frames, or its creator's.
func (s Stack) Mentions(name string) bool { return strings.Contains(s.Text, name) }

// Current returns the calling goroutine.
func Current() Stack { return dump(false)[0] }

// All returns the program's goroutines, the calling one first.
func All() []Stack { return dump(true) }

func dump(all bool) []Stack {
	buf := make([]byte, 8<<10)
	n := runtime.Stack(buf, all)
	for n == len(buf) {
		buf = make([]byte, 4*len(buf))
		n = runtime.Stack(buf, all)
	}
	return Parse(string(buf[:n]))
}

// Parse returns the goroutines in a traceback, passing over any other text.
func Parse(traceback string) (stacks []Stack) {
	for text := range strings.SplitSeq(strings.TrimSpace(traceback), "\n\n") {
		// A header reads: goroutine 7 [select (durable), 2 minutes, synctest bubble 1]:
		header, _, _ := strings.Cut(text, "\n")
		header, isGoroutine := strings.CutPrefix(header, "goroutine ")
		if !isGoroutine {
			continue
		}
		var s Stack
		s.ID, _, _ = strings.Cut(header, " ")
		_, status, _ := strings.Cut(header, "[")
		status, _, _ = strings.Cut(status, "]")
		status, s.Bubble, _ = strings.Cut(status, ", synctest bubble ")
		s.Bubble, _, _ = strings.Cut(s.Bubble, " ")
		s.Durable = strings.Contains(status, "(durable)")
		status, _, _ = strings.Cut(status, ",")
		s.State, _, _ = strings.Cut(status, " (")
		s.Text, _, _ = strings.Cut(text, "\n[originating from goroutine ")
		stacks = append(stacks, s)
	}
	return stacks
}
