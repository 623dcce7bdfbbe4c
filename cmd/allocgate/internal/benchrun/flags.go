package benchrun

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// Build holds the flags that are passed to the go command.
type Build struct {
	Tags    string
	GCFlags string
	Race    bool
}

var (
	instrumented = regexp.MustCompile(`(^|[\s'"])--?(race|msan|asan|cover)(=(true|1)|(mode|pkg)=\S+)?($|[\s'"])`)
	unoptimised  = regexp.MustCompile(`[\s='"]-(N|l)(=1)?($|[\s'"])`)
)

// goFlags returns the flags for the go command, or refuses a build that would
// not allocate as a normal one does.
func (b Build) goFlags(ctx context.Context) ([]string, error) {
	fromEnv, err := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output()
	if err != nil {
		return nil, fmt.Errorf("running go env: %w", err)
	}
	var flags []string
	if b.Race {
		flags = append(flags, "-race")
	}
	if b.Tags != "" {
		flags = append(flags, "-tags="+b.Tags)
	}
	if b.GCFlags != "" {
		flags = append(flags, "-gcflags="+b.GCFlags)
	}
	all := string(fromEnv) + " " + strings.Join(flags, " ")
	if m := instrumented.FindStringSubmatch(all); m != nil {
		return nil, fmt.Errorf("-%s changes what a program allocates; remove it from the flags and from GOFLAGS", m[2])
	}
	if m := unoptimised.FindStringSubmatch(all); m != nil {
		return nil, fmt.Errorf("-gcflags -%s changes what escapes to the heap; remove it from the flags and from GOFLAGS", m[1])
	}
	if strings.Contains(all, "-mod=mod") {
		flags = append(flags, "-mod=readonly") // It would let go edit the user's go.mod.
	}
	return flags, nil
}
