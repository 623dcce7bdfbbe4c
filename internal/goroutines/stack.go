package goroutines

import (
	"runtime"
	"slices"
	"strings"
)

// Stack is one goroutine as a traceback prints it.
type Stack struct {
	ID     string
	Parent string // the ID of the goroutine that started it; empty if a timer did
	State  string // such as "select" or "sleep"
	Bubble string // its synctest bubble, or empty
	// Durable says that it is blocked in a way that lets its bubble's time pass.
	Durable bool
	// Text leaves out the ancestors that GODEBUG=tracebackancestors adds.
	Text string
}

// Mentions reports whether the name is in one of the stack's frames, or its creator's.
func (s Stack) Mentions(name string) bool { return strings.Contains(s.Text, name) }

// Busy reports whether the goroutine has a processor, or wants one.
func (s Stack) Busy() bool { return s.State == "running" || s.State == "runnable" }

// Current returns the calling goroutine.
func Current() Stack { return dump(false)[0] }

// All returns the program's goroutines, the calling one first.
func All() []Stack { return dump(true) }

func dump(all bool) []Stack {
	size := 4 << 10
	if all {
		size += runtime.NumGoroutine() << 10 // Each try stops the world.
	}
	buf := make([]byte, size)
	n := runtime.Stack(buf, all)
	for n == len(buf) {
		buf = make([]byte, 4*len(buf))
		n = runtime.Stack(buf, all)
	}
	return parse(string(buf[:n]))
}

func parse(traceback string) (stacks []Stack) {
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
		if at := strings.LastIndex(s.Text, " in goroutine "); at >= 0 {
			s.Parent, _, _ = strings.Cut(s.Text[at+len(" in goroutine "):], "\n")
		}
		stacks = append(stacks, s)
	}
	return stacks
}

// Without returns the stacks of the goroutines that are not among the others.
func Without(stacks, others []Stack) []Stack {
	isOther := make(map[string]bool, len(others))
	for _, g := range others {
		isOther[g.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(stacks), func(g Stack) bool { return g.ID != "" && isOther[g.ID] })
}

// Descendants returns those of the stacks that lead, parent by parent, to the ancestor.
func Descendants(stacks []Stack, ancestor string) (found []Stack) {
	for _, g := range stacks {
		if g.Parent == ancestor {
			found = append(append(found, g), Descendants(stacks, g.ID)...)
		}
	}
	return found
}
