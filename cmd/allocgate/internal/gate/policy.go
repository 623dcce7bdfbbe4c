package gate

import (
	"regexp"
	"slices"
	"strings"
)

// Policy is what the user has knowingly allowed.
type Policy struct {
	Filter       *regexp.Regexp // if set, only these benchmarks are judged
	AllowRemoved *regexp.Regexp // these may be missing, or lack a unit
	Tolerance    float64        // a rise of up to this fraction passes
	Accepted     []Acceptance
}

// Selects reports whether a benchmark is judged at all.
func Selects(p Policy, c *Counted) bool { return p.selects(c.row()) }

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
