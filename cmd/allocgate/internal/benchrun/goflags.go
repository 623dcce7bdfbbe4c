package benchrun

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Build holds the flags that are passed to the go command.
type Build struct {
	Tags    string
	GCFlags string
	Race    bool
	// Instructions builds for valgrind too, and has instructions gated.
	Instructions bool
}

// flags is the user's build, as arguments. GOFLAGS itself stays in force.
type flags struct {
	build       []string // for go list and go test
	link        []string // for go test alone
	binary      []string // what go test would pass on from GOFLAGS
	forValgrind bool
}

const instruments = "changes what a program allocates"

// refused holds the flags that the gate cannot honour, each with the reason.
var refused = map[string]string{
	"race": instruments, "msan": instruments, "asan": instruments,
	"cover": instruments, "covermode": instruments, "coverpkg": instruments, "coverprofile": instruments,

	"overlay":   "names files of one checkout, so it cannot apply to the base",
	"exec":      "is not supported: the gate runs test binaries itself",
	"cpu":       "is not supported: set GOMAXPROCS instead",
	"bench":     "belongs on the command line of allocgate run",
	"benchtime": "belongs on the command line of allocgate run",
	"n":         "builds nothing",
	"list":      "runs nothing",
}

var (
	// The go command splits GOFLAGS at spaces, and lets quotes surround a whole flag.
	goflag      = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	unoptimised = regexp.MustCompile(`(^|[\s='"])-(N|l)(=1|=true)?($|[\s'"])`)
)

// flags joins b with GOFLAGS, or refuses a build that cannot be judged.
func (b Build) flags(goflags, checkout string) (flags, error) {
	f := flags{link: []string{"-ldflags=-w"}} // Debugging data is a third of the linker's work.
	if f.forValgrind = b.Instructions; f.forValgrind {
		f.build = append(f.build, "-buildmode=exe") // at the addresses that valgrind reports
	}
	if b.Race {
		f.build = append(f.build, "-race")
	}
	if b.Tags != "" {
		f.build = append(f.build, "-tags="+b.Tags)
	}
	if b.GCFlags != "" {
		f.build = append(f.build, "-gcflags="+b.GCFlags)
	}
	for _, word := range append(goflag.FindAllString(goflags, -1), f.build...) {
		if word[0] == '\'' || word[0] == '"' {
			word = strings.Trim(word, word[:1])
		}
		setting := strings.TrimPrefix(strings.TrimLeft(word, "-"), "test.")
		name, value, _ := strings.Cut(setting, "=")
		if why := whyRefused(name, value, checkout); why != "" {
			return f, fmt.Errorf("-%s %s; remove it from the flags and from GOFLAGS", name, why)
		}
		switch {
		case name == "short" || name == "skip":
			f.binary = append(f.binary, "-test."+setting)
		case name == "ldflags":
			f.link = nil
		case setting == "mod=mod":
			f.build = append(f.build, "-mod=readonly") // the same build, but go.mod is never edited
		}
	}
	return f, nil
}

func whyRefused(name, value, checkout string) string {
	_, namesCheckout := under(checkout, realPath(value))
	switch {
	case name == "gcflags" && unoptimised.MatchString(value):
		return "-" + unoptimised.FindStringSubmatch(value)[2] + " changes what escapes to the heap"
	case (name == "modfile" || name == "pgo") && filepath.IsAbs(value) && namesCheckout:
		return "names a file of the working tree by absolute path, which the base must not use"
	}
	if on, err := strconv.ParseBool(value); err == nil && !on {
		return ""
	}
	return refused[name]
}
