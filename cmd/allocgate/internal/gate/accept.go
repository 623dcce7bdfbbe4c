package gate

// A line of the accept file names a benchmark, and says why it may allocate more:
//
//	example.com/label.BenchmarkPrint allocs/op<=1 B/op<=64 the line is kept for the audit log
//	example.com/label.BenchmarkOld [removed] its function is gone
//	example.com/label.BenchmarkRead [no-base] this repairs it
//	BenchmarkParse the parser now keeps positions
//
// The first three are bounded: each covers that one benchmark, and only as far as it
// says. The last covers any rise or removal, of its sub-benchmarks too.

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// AcceptFile is the name of the file, at the top of a repository, that accepts rises.
const AcceptFile = ".allocgate-accept"

const (
	reasonToWrite = "<the reason>"
	removedWord   = "[removed]"
	noBaseWord    = "[no-base]"
)

// Acceptance is one line of the accept file.
type Acceptance struct {
	Name, Reason string
	Ceilings     map[string]float64 // by unit
	Removed      bool
	NoBase       bool // the base cannot run the benchmark
	Line         int
	// Reworded says that the base has the line with another reason, so it accepts nothing.
	Reworded bool
}

func (a Acceptance) bounded() bool { return a.Removed || a.NoBase || len(a.Ceilings) > 0 }

// String returns the line as it is written.
func (a Acceptance) String() string {
	words := []string{a.Name}
	for _, unit := range slices.SortedFunc(maps.Keys(a.Ceilings), ByUnit) {
		words = append(words, unit+"<="+strconv.FormatFloat(a.Ceilings[unit], 'f', -1, 64))
	}
	if a.Removed {
		words = append(words, removedWord)
	}
	if a.NoBase {
		words = append(words, noBaseWord)
	}
	return strings.Join(append(words, a.Reason), " ")
}

var (
	acceptedName = regexp.MustCompile(`^(?:([\w./~+-]+?)\.)?(Benchmark.*)`)
	ceiling      = regexp.MustCompile(`^(\S+/op)<=(\S*)$`)
)

var ceilingInReason = regexp.MustCompile(`(?i)\w+/op ?(?:<|≤|=<)=? ?[\d.]+|^\w+/op ?= ?[\d.]+`)

// RefuseCeilingsInReasons finds a ceiling that was typed another way, as in "allocs/op <= 1". It
// would be read as part of the reason, and leave the line with no bound.
func RefuseCeilingsInReasons(lines []Acceptance) error {
	for _, a := range lines {
		if text := ceilingInReason.FindString(a.Reason); text != "" && !a.bounded() {
			return &benchlog.Problem{File: AcceptFile, Line: a.Line, Cause: fmt.Sprintf(
				"%.80q is part of the reason, so the line would accept any rise; write a ceiling right after the name, as in allocs/op<=3", text)}
		}
	}
	return nil
}

// parseAcceptance reads a line that acceptLines has cleaned.
func parseAcceptance(line string) (a Acceptance, err error) {
	a.Name, a.Reason, _ = strings.Cut(line, " ")
	switch {
	case strings.ContainsRune(line, 0):
		return a, errors.New("not text; save it as UTF-8, or as UTF-16 with a byte order mark")
	case !acceptedName.MatchString(a.Name):
		return a, fmt.Errorf("want BenchmarkName or package.BenchmarkName and then a reason, not %.80q", a.Name)
	}
	for {
		word, rest, _ := strings.Cut(a.Reason, " ")
		if match := ceiling.FindStringSubmatch(word); match != nil {
			value, err := strconv.ParseFloat(match[2], 64)
			if _, twice := a.Ceilings[match[1]]; err != nil || twice || !(value >= 0 && value < math.MaxInt64) {
				return a, fmt.Errorf("%.80q is no ceiling; want each unit once, as in allocs/op<=3", word)
			}
			if a.Ceilings == nil {
				a.Ceilings = map[string]float64{}
			}
			a.Ceilings[match[1]] = value
		} else if word == removedWord {
			a.Removed = true
		} else if word == noBaseWord {
			a.NoBase = true
		} else {
			break
		}
		a.Reason = rest
	}
	if a.Reason == "" || a.Reason == reasonToWrite {
		return a, fmt.Errorf("%.200s needs a reason after it", a.Name)
	}
	return a, nil
}

// ParseAcceptances reads the lines of text that baseText lacks, so that each line
// accepts one change, and that change shows it in review.
func ParseAcceptances(text, baseText string) ([]Acceptance, error) {
	lines, merged := acceptLines(text), map[string]int{}
	for _, line := range acceptLines(baseText) {
		merged[line]++
	}
	for i, line := range lines {
		if merged[line] > 0 {
			merged[line], lines[i] = merged[line]-1, ""
		}
	}
	gone := map[string][]string{} // the packages of the base's other lines, by what they accept
	for _, line := range slices.Sorted(maps.Keys(merged)) {
		if a, err := parseAcceptance(line); err == nil {
			pkg, what := a.subject()
			gone[what] = append(gone[what], slices.Repeat([]string{pkg}, merged[line])...)
		}
	}

	var accepted []Acceptance
	for i, line := range lines {
		if line == "" {
			continue
		}
		a, err := parseAcceptance(line)
		if a.Line = i + 1; err != nil {
			return nil, &benchlog.Problem{File: AcceptFile, Line: a.Line, Cause: err.Error()}
		}
		pkg, what := a.subject()
		if at := slices.IndexFunc(gone[what], func(other string) bool { return maybeOnePackage(pkg, other) }); at >= 0 {
			gone[what], a.Reworded = slices.Delete(gone[what], at, at+1), true
		}
		accepted = append(accepted, a)
	}
	return accepted, nil
}

// subject returns the line's package, and all the rest of it but the reason.
func (a Acceptance) subject() (pkg, what string) {
	if !strings.HasPrefix(a.Name, "Benchmark") {
		match := acceptedName.FindStringSubmatch(a.Name)
		pkg, a.Name = match[1], match[2]
	}
	a.Reason = ""
	return pkg, a.String()
}

func maybeOnePackage(a, b string) bool {
	return a == b || a == "" || b == "" || ShortPackage(a) == b || ShortPackage(b) == a
}

// A # before a word or a number is part of the reason, as in "see #12".
var (
	comment  = regexp.MustCompile(`^#.*| #( .*|$)`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// acceptLines drops comments and evens out white space, so that saving the file
// another way does not make an old line new.
func acceptLines(text string) []string {
	lines := strings.Split(lineEnds.Replace(text), "\n")
	for i, line := range lines {
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		lines[i] = comment.ReplaceAllString(strings.Join(words, " "), "")
	}
	return lines
}
