package goroutines

import (
	"regexp"
	"runtime"
	"strings"
)

// Stack is one goroutine as a traceback prints it.
type Stack struct {
	ID     string
	State  string // such as "select" or "sleep"
	Bubble string // its synctest bubble, or empty
	Text   string
}

var (
	header = regexp.MustCompile(`^goroutine (\d+) [^\[]*\[([^,(\]]*)`)
	bubble = regexp.MustCompile(`^[^\n]*, synctest bubble (\d+)`)
)

// Current returns the calling goroutine.
func Current() Stack { return dump(false)[0] }

// All returns the program's goroutines, the calling one first.
func All() []Stack { return dump(true) }

func dump(all bool) []Stack {
	buf := make([]byte, 16<<10)
	n := runtime.Stack(buf, all)
	for n == len(buf) {
		buf = make([]byte, 4*len(buf))
		n = runtime.Stack(buf, all)
	}
	var stacks []Stack
	for text := range strings.SplitSeq(strings.TrimSpace(string(buf[:n])), "\n\n") {
		m := header.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		s := Stack{ID: m[1], State: strings.TrimSpace(m[2]), Text: text}
		if m := bubble.FindStringSubmatch(text); m != nil {
			s.Bubble = m[1]
		}
		stacks = append(stacks, s)
	}
	return stacks
}
