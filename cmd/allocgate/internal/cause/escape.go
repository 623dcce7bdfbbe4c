package cause

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Escape is the compiler's account of how one value reaches the heap.
type Escape struct {
	at        place
	parameter bool // a function lets its parameter escape, and so its callers' values
	path      []flow
}

type place struct {
	file string
	line int
}

// flow is one step on the way to the heap.
type flow struct {
	at   place
	code string
}

var (
	escapeHeading = regexp.MustCompile(`^(.+\.go):(\d+):\d+: (parameter \S+ leaks to|\S.* escapes to heap).*:$`)
	escapeStep    = regexp.MustCompile(`^.+?\.go:\d+:\d+: +from (.*) at (.+\.go):(\d+):\d+$`)
)

// ReadEscapes reads the output of the compiler's -m=2. relative turns its paths into
// the repository's.
func ReadEscapes(r io.Reader, relative func(string) string) []Escape {
	placeOf := func(path, number string) place {
		line, _ := strconv.Atoi(number) // The pattern admits only digits.
		return place{relative(path), line}
	}
	var escapes []Escape
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		text := lines.Text()
		if !strings.HasSuffix(text, ":") && !strings.Contains(text, "  from ") {
			continue // Most lines are about inlining.
		}
		if m := escapeHeading.FindStringSubmatch(text); m != nil {
			escapes = append(escapes, Escape{at: placeOf(m[1], m[2]), parameter: strings.HasPrefix(m[3], "parameter ")})
		} else if m := escapeStep.FindStringSubmatch(text); m != nil && escapes != nil {
			last := &escapes[len(escapes)-1]
			last.path = append(last.path, flow{placeOf(m[2], m[3]), m[1]})
		}
	}
	return escapes
}
