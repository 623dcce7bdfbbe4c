package benchlog

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// stream follows the text that go test prints: a header, results, and PASS.
type stream struct {
	*cleaner
	jsonPkg    string
	partial    []byte
	unfinished bool // between a package's first and last event

	prefix   prefix
	goosLine int
	goos     string
	platform string
	pkg      string
	previous *Benchmark // the one that the last result of this run belongs to
	header   int        // the line of a header that no PASS has followed yet
	begun    bool       // a package or a result has followed that header, so it is go test's
	// crash is a line that reads like one. A PASS shows that it was only logged.
	crash error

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

	crashed   = regexp.MustCompile(`^(panic: |fatal error: |signal: killed|\*\*\* Test killed)`)
	traceback = regexp.MustCompile(`^goroutine \d+ .*\]:`)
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
	if before, goarch, found := strings.Cut(line, "goarch: "); found && s.goosLine > 0 {
		s.platform = s.goos + "/" + firstWord(goarch)
		return s.beginRun(before)
	}
	if _, goos, found := strings.Cut(line, "goos: "); found {
		s.goosLine, s.goos = s.line, firstWord(goos)
	}

	text := s.prefix.strip(line)
	if head, measurements := cutMeasurements(text); measurements != "" {
		count := text[len(head) : len(text)-len(measurements)]
		if isResult, err := s.addMeasurements(head, strings.TrimSpace(count), measurements); isResult {
			return err
		}
	}
	name, rest := leadingName(text)
	crashedAfterName := name != "" && crashed.MatchString(strings.TrimSpace(rest))
	if s.crash == nil && (crashedAfterName || crashed.MatchString(text)) {
		s.crash = s.failure(text)
	}
	switch {
	case isFailLine(text), s.crash != nil && traceback.MatchString(text):
		return cmp.Or(s.crash, s.failure(text))
	case strings.Contains(text, "--- SKIP:"):
		s.name, s.promised = "", false
	case name != "":
		return s.addName(name, rest)
	case !s.promised && isPassLine(text):
		s.header, s.name, s.crash, s.previous = 0, "", nil, nil
	case strings.HasPrefix(text, "pkg:"):
		if fields := strings.Fields(text); len(fields) == 2 {
			s.pkg, s.begun = strings.Clone(fields[1]), true
		}
	}
	return nil
}

func (s *stream) failure(text string) error {
	words := strings.Fields(text[:min(len(text), 400)])
	return s.problem(s.line, fmt.Sprintf("the run failed (%.100q); mend it and run again", strings.Join(words, " ")))
}

func isFailLine(text string) bool {
	if !strings.Contains(text, "FAIL") {
		return false
	}
	return strings.Contains(text, "--- FAIL:") || strings.TrimRight(text, " ") == "FAIL" ||
		packageFailed.MatchString(text)
}

func isPassLine(text string) bool {
	return strings.TrimSpace(text) == "PASS" || strings.Contains(text, "ok") && packagePassed.MatchString(text)
}

func (s *stream) beginRun(linePrefix string) error {
	err := s.checkComplete()
	s.prefix, s.pkg, s.name, s.previous = prefixLike(linePrefix), s.jsonPkg, "", nil
	s.header, s.goosLine, s.begun = s.goosLine, 0, false
	return err
}

func (s *stream) addName(name, rest string) error {
	if strings.Contains(rest, " "+TimeUnit) && startsWithDigit(rest) {
		return s.problem(s.line, name+": the result line is damaged or cut off")
	}
	if tabbed := strings.HasPrefix(strings.TrimLeft(rest, " "), "\t"); !tabbed || s.header == 0 {
		// A -v heading, a log line, a CI job's name, or a result line whose tab
		// became spaces.
		standsAlone := tabbed || rest == "" || strings.HasPrefix(rest, "  ")
		if !s.promised && standsAlone {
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

// addMeasurements takes a line that ends in a count and measurements, unless it is
// a log line with numbers in it. head is what stands before the count.
func (s *stream) addMeasurements(head, count, measurements string) (isResult bool, err error) {
	name, rest := leadingName(head)
	if name == "" {
		name, rest = trailingName(head), ""
	}
	standard := strings.Contains(measurements, " "+TimeUnit) || strings.Contains(measurements, " "+AllocsUnit)
	ownLine := standard && strings.TrimSpace(head) == ""
	tabbed := strings.HasPrefix(measurements, "\t")
	afterLog := standard && tabbed
	// After a name and a tab, numbers in other units may be the benchmark's own log.
	maybeLogged := !standard && !tabbed && strings.Contains(rest, "\t")
	followsName := strings.TrimSpace(rest) == "" && !maybeLogged
	keepsPromise := afterLog && s.promised && !goTestLog.MatchString(head)
	switch {
	case name != "" && (afterLog || followsName):
		if err := s.checkPromise(); err != nil {
			return true, err
		}
	case s.name != "" && (ownLine || keepsPromise):
		name = s.name
	case ownLine && s.header > 0:
		return true, s.problem(s.line, "these measurements have no benchmark name before them")
	default:
		return false, nil
	}
	iterations, _ := strconv.Atoi(count) // Logged digits can run into the count; it decides nothing.
	s.values, _ = appendValues(s.values[:0], strings.Fields(measurements))
	return true, s.addResult(name, iterations)
}

// addCleanResult is the short way for a result line just as go test prints it,
// which nearly every line of a large log is.
func (s *stream) addCleanResult(line string) (isResult bool, err error) {
	if s.promised || !strings.HasPrefix(line, namePrefix) {
		return false, nil
	}
	s.fields = appendPlainFields(s.fields[:0], line)
	if len(s.fields) < 4 || s.fields[3] != TimeUnit {
		return false, nil
	}
	iterations, err := strconv.Atoi(s.fields[1])
	if err != nil || !isName(s.fields[0]) {
		return false, nil
	}
	if s.values, isResult = appendValues(s.values[:0], s.fields[2:]); !isResult {
		return false, nil
	}
	return true, s.addResult(s.fields[0], iterations)
}

func (s *stream) addResult(name string, iterations int) error {
	s.name, s.promised, s.begun = "", false, true
	b := s.previous
	if b == nil || b.Name != name || b.Package != s.pkg {
		var err error
		if b, err = s.find(benchmarkKey{s.platform, s.pkg, name}, s.line); err != nil {
			return s.problem(s.line, err.Error())
		}
		if s.previous = b; b.results > 0 {
			b.Breaks = append(b.Breaks, b.results)
		}
	}
	if err := s.add(b, iterations); err != nil {
		return s.problem(s.line, b.Name+": "+err.Error())
	}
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
	if err := cmp.Or(s.crash, s.checkPromise()); err != nil || s.header == 0 || !s.begun {
		return err
	}
	return s.problem(s.line, fmt.Sprintf("cut off: the run that begins at line %d does not end in PASS or ok",
		s.header))
}
