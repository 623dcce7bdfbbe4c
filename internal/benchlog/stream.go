package benchlog

import (
	"fmt"
	"regexp"
	"strings"
)

// stream follows the text that go test prints: a header, results, and PASS.
type stream struct {
	*cleaner
	jsonPkg string
	partial []byte

	prefix    prefix
	afterGoos bool
	pkg       string
	header    int // the line of a header that no PASS has followed yet

	// A name whose measurements are still to come, because the benchmark wrote
	// into its own result line.
	name     string
	nameLine int
	promised bool // go test printed it, with a tab, so a result must follow
}

var (
	// These are distinct enough to be found behind a prefix that is not yet known.
	packageFailed = regexp.MustCompile(`(^|\s)FAIL\s+\S+\s+(\d+\.\d+s|\[\w+ failed\])\s*$`)
	packagePassed = regexp.MustCompile(`(^|\s)ok\s+\S+\s+(\d+\.\d+s|\(cached\))`)

	crashed = regexp.MustCompile(`^(FAIL\s*$|panic: |fatal error: |signal: killed|\*\*\* Test killed)`)
)

func (s *stream) flush() error {
	line := withoutColour(strings.TrimRight(string(s.partial), "\r\n"))
	s.partial = s.partial[:0]
	return s.addLine(line)
}

func (s *stream) addLine(line string) error {
	if line == "" {
		return nil
	}
	if before, _, found := strings.Cut(line, "goarch: "); found && s.afterGoos {
		return s.beginRun(before)
	}
	s.afterGoos = strings.Contains(line, "goos: ")

	text := s.prefix.strip(line)
	if head, measurements := cutMeasurements(text); measurements != "" {
		return s.addMeasurements(head, measurements)
	}
	name, rest := leadingName(text)
	switch {
	case strings.Contains(text, "--- FAIL:"), crashed.MatchString(text), name != "" && crashed.MatchString(strings.TrimSpace(rest)),
		strings.Contains(text, "FAIL") && packageFailed.MatchString(text):
		return s.problem(s.line, fmt.Sprintf("the run failed (%.100q); mend it and run again", strings.Join(strings.Fields(text[:min(len(text), 400)]), " ")))
	case strings.Contains(text, "--- SKIP:"):
		s.name, s.promised = "", false
	case name != "":
		return s.addName(name, rest)
	case !s.promised && isPassLine(text):
		s.header, s.name = 0, ""
	case strings.HasPrefix(text, "pkg:"):
		if fields := strings.Fields(text); len(fields) == 2 {
			s.pkg = strings.Clone(fields[1])
		}
	}
	return nil
}

func isPassLine(text string) bool {
	return strings.TrimSpace(text) == "PASS" || strings.Contains(text, "ok") && packagePassed.MatchString(text)
}

func (s *stream) beginRun(linePrefix string) error {
	err := s.checkComplete()
	s.prefix, s.pkg, s.header, s.afterGoos, s.name = prefixLike(linePrefix), s.jsonPkg, s.line, false, ""
	return err
}

func (s *stream) addName(name, rest string) error {
	if strings.Contains(rest, " "+TimeUnit) && startsWithDigit(rest) {
		return s.problem(s.line, name+": the result line is damaged or cut off")
	}
	if tabbed := strings.HasPrefix(strings.TrimLeft(rest, " "), "\t"); !tabbed || s.header == 0 {
		// A -v heading, a log line, a CI job's name, or a result line whose tab
		// became spaces.
		if !s.promised && (tabbed || rest == "" || strings.HasPrefix(rest, "  ")) {
			s.name, s.nameLine = name, s.line
		}
		return nil
	}
	if err := s.checkPromise(); err != nil {
		return err
	}
	s.name, s.nameLine, s.promised = name, s.line, true
	return nil
}

// addMeasurements takes a line that ends in an iteration count and measurements.
// head is what stands before the count.
func (s *stream) addMeasurements(head, measurements string) error {
	name, rest := leadingName(head)
	if name == "" {
		name, rest = trailingName(head), ""
	}
	asPrinted := strings.HasPrefix(measurements, "\t")
	ownLine := strings.TrimSpace(head) == ""
	switch {
	case name != "" && (asPrinted || strings.TrimSpace(rest) == ""):
		if err := s.checkPromise(); err != nil {
			return err
		}
	case s.name != "" && (ownLine || asPrinted && s.promised && !goTestLog.MatchString(head)):
		name = s.name
	case ownLine && s.header > 0 && strings.Contains(measurements, TimeUnit):
		return s.problem(s.line, "these measurements have no benchmark name before them")
	default:
		return nil // a log line with numbers in it
	}
	s.name, s.promised = "", false
	s.addResult(s.pkg, name, measurements)
	return nil
}

var goTestLog = regexp.MustCompile(`^\s+\S+\.go:\d+: `)

func (s *stream) checkPromise() error {
	if s.promised {
		return s.problem(s.nameLine, s.name+" has no measurements; the run or the file is cut off")
	}
	return nil
}

func (s *stream) checkComplete() error {
	if err := s.checkPromise(); err != nil || s.header == 0 {
		return err
	}
	return s.problem(s.line, fmt.Sprintf("cut off: the run that begins at line %d does not end in PASS or ok", s.header-1))
}
