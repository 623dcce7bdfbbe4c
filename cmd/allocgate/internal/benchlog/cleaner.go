package benchlog

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// cleaner takes a log line by line. It removes colour, unwraps go test -json, and
// hands each line to the stream that it belongs to.
type cleaner struct {
	collector
	line     int
	plain    *stream
	packages map[string]*stream // of go test -json, where packages can interleave
}

func newCleaner(file string) *cleaner {
	c := &cleaner{packages: map[string]*stream{}}
	c.log, c.byKey = &Log{File: file}, map[benchmarkKey]*Benchmark{}
	c.plain = &stream{cleaner: c}
	return c
}

func (c *cleaner) problem(line int, cause string) error { return &Problem{c.log.File, line, cause} }

var colourCode = regexp.MustCompile(`(\x1b|\^\[)(\[[0-9;?]*[A-Za-z]|\(B)`)

func withoutColour(text string) string {
	if !strings.Contains(text, "\x1b") && !strings.Contains(text, "^[") {
		return text
	}
	return colourCode.ReplaceAllLiteralString(text, "")
}

func (c *cleaner) addLine(line string) error {
	c.line++
	if line == "" {
		return nil
	}
	if isResult, err := c.plain.addCleanResult(line); isResult {
		return err
	}
	return c.addText(withoutColour(strings.TrimPrefix(line, "\ufeff")))
}

type testEvent struct {
	Action, Package, ImportPath, Test, Output string
}

func (c *cleaner) addText(text string) error {
	// In the middle of a plain run, JSON is a benchmark's own log.
	if c.plain.header > 0 && c.plain.begun || !strings.Contains(text, `"Action"`) {
		return c.plain.addLine(text)
	}
	var event testEvent
	object := text[max(strings.Index(text, `{"`), 0):]
	err := json.Unmarshal([]byte(object), &event)
	switch {
	case err != nil && len(c.packages) > 0 && strings.Contains(object, `"Pack`):
		return c.problem(c.line, "a go test -json event is damaged or cut off: "+err.Error())
	case err != nil || !testActions[event.Action] || event.Package+event.ImportPath == "":
		return c.plain.addLine(text)
	case event.Action == "fail" || event.Action == "build-fail":
		return c.problem(c.line,
			fmt.Sprintf("the run failed in %s%s; mend it and run again", event.Package, event.ImportPath))
	}
	s := c.packages[event.Package]
	if s == nil {
		if len(c.packages) == maxBenchmarks {
			return c.problem(c.line, fmt.Sprintf("more than the limit of %d packages", maxBenchmarks))
		}
		s = &stream{cleaner: c, pkg: event.Package, jsonPkg: event.Package}
		c.packages[event.Package] = s
	}
	if event.Test == "" && event.Action != "output" {
		s.unfinished = event.Action == "start"
	}
	if event.Action != "output" {
		return nil
	}
	// One line of output can be split over several events.
	for piece := range strings.Lines(event.Output) {
		s.partial = append(s.partial, piece...)
		if strings.HasSuffix(piece, "\n") {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

var testActions = map[string]bool{
	"start": true, "run": true, "pause": true, "cont": true, "pass": true, "bench": true, "fail": true,
	"output": true, "skip": true, "attr": true, "build-output": true, "build-fail": true,
}

func (c *cleaner) finish() error {
	for _, s := range c.packages {
		if err := s.flush(); err != nil {
			return err
		}
		if err := s.checkComplete(); err != nil {
			return err
		}
		if s.unfinished {
			return c.problem(c.line, "cut off: package "+s.jsonPkg+" starts and never ends")
		}
	}
	return c.plain.checkComplete()
}
