package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// Policy is what the user has knowingly allowed.
type Policy struct {
	Filter       *regexp.Regexp // if set, only these benchmarks are judged
	AllowRemoved *regexp.Regexp // these may be missing, or lack a unit
	Tolerance    float64        // a rise of up to this fraction passes
	Accepted     []Acceptance
}

func (p Policy) selects(r *Row) bool { return p.Filter == nil || r.matches(p.Filter) }

func (r *Row) matches(re *regexp.Regexp) bool {
	if re == nil {
		return false
	}
	b := r.Benchmark()
	bare, _ := cutSuffix(b.Name)
	return slices.ContainsFunc([]string{b.Name, bare, b.FullName(), b.Package + "." + bare}, re.MatchString)
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)(_test)?$`)

// ShortPackage returns what people call a package: chi for github.com/go-chi/chi/v5.
func ShortPackage(path string) string {
	if strings.Contains(path, "/v") {
		path = majorVersion.ReplaceAllString(path, "$2")
	}
	return path[strings.LastIndex(path, "/")+1:]
}

// AcceptFile is the name of the file, at the top of a repository, that accepts rises.
const AcceptFile = ".allocgate-accept"

// Acceptance is one line of the accept file.
type Acceptance struct {
	Name, Reason string
	Line         int
}

var acceptedName = regexp.MustCompile(`^([\w./~+-]+\.)?Benchmark`)

// ParseAcceptances reads the lines of text that baseText lacks, so that each line
// accepts one change, and that change shows it in review.
func ParseAcceptances(text, baseText string) ([]Acceptance, error) {
	spent := map[string]int{}
	for _, line := range acceptLines(baseText) {
		spent[line]++
	}
	var accepted []Acceptance
	for i, line := range acceptLines(text) {
		if spent[line] > 0 {
			spent[line]--
			continue
		}
		name, reason, _ := strings.Cut(line, " ")
		cause := ""
		switch {
		case line == "":
			continue
		case strings.ContainsRune(line, 0):
			cause = "not text; save it as UTF-8, or as UTF-16 with a byte order mark"
		case !acceptedName.MatchString(name):
			cause = fmt.Sprintf("want BenchmarkName or package.BenchmarkName and then a reason, not %.80q", name)
		case reason == "" || reason == "<the reason>":
			cause = fmt.Sprintf("%.200s needs a reason after it", name)
		}
		if cause != "" {
			return nil, &benchlog.Problem{File: AcceptFile, Line: i + 1, Cause: cause}
		}
		accepted = append(accepted, Acceptance{name, reason, i + 1})
	}
	return accepted, nil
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

// AcceptName returns the name for a line that accepts the row on any machine.
func (r *Row) AcceptName() string {
	b := r.Benchmark()
	bare, _ := cutSuffix(b.Name)
	return strings.TrimPrefix(ShortPackage(b.Package)+"."+bare, ".")
}

// acceptances finds lines by name, and remembers which were used.
type acceptances struct {
	all     []Acceptance
	reasons map[string]string
	used    map[string]bool
}

func indexAcceptances(all []Acceptance) acceptances {
	a := acceptances{all, map[string]string{}, map[string]bool{}}
	for _, line := range all {
		a.reasons[line.Name] = line.Reason
	}
	return a
}

// reasonFor returns the reason on the line that names the row most exactly. A line
// covers the sub-benchmarks of the one that it names.
func (a acceptances) reasonFor(r *Row) string {
	if len(a.all) == 0 {
		return ""
	}
	b := r.Benchmark()
	bare, _ := cutSuffix(b.Name)
	names := []string{b.Name, bare}
	for name := b.Name; strings.Contains(name, "/"); {
		name = name[:strings.LastIndex(name, "/")]
		names = append(names, name)
	}
	for _, name := range names {
		for _, prefix := range []string{b.Package + ".", ShortPackage(b.Package) + ".", r.packageName + ".", ""} {
			if reason, found := a.reasons[prefix+name]; found {
				a.used[prefix+name] = true
				return reason
			}
		}
	}
	return ""
}

func (a acceptances) unused() []Acceptance {
	return slices.DeleteFunc(slices.Clone(a.all), func(line Acceptance) bool { return a.used[line.Name] })
}
