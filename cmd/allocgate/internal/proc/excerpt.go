package proc

import (
	"bytes"
	"slices"
	"strings"
)

const (
	excerptBytes = 32 << 10
	excerptLines = 20
)

// Excerpt is a writer that keeps the telling part of any amount of output: from
// the first sign of a crash, or else the end.
type Excerpt struct {
	text    []byte
	crashed bool
}

var signsOfACrash = []string{"panic: ", "fatal error: ", "--- FAIL"}

func (e *Excerpt) Write(p []byte) (int, error) {
	if e.crashed {
		e.text = append(e.text, p[:min(len(p), max(excerptBytes-len(e.text), 0))]...)
		return len(p), nil
	}
	const longestSign = 16
	unsearched := max(len(e.text)-longestSign, 0)
	e.text = append(e.text, p...)
	for _, sign := range signsOfACrash {
		if i := bytes.Index(e.text[unsearched:], []byte(sign)); i >= 0 {
			e.text, e.crashed = e.text[unsearched+i:], true
			return len(p), nil
		}
	}
	if len(e.text) > 2*excerptBytes {
		e.text = slices.Delete(e.text, 0, len(e.text)-excerptBytes)
	}
	return len(p), nil
}

// Quote returns a few lines, each after a newline and a bar.
func (e *Excerpt) Quote() string {
	text := strings.TrimSpace(string(e.text))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	if e.crashed {
		lines = lines[:min(len(lines), excerptLines)]
	}
	return "\n  | " + strings.Join(lines[max(len(lines)-excerptLines, 0):], "\n  | ")
}
