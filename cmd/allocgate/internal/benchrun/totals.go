package benchrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// go test divides a benchmark's allocations by its iterations, and prints only the
// truncated result. A profile cannot stand in for the total: it misses packed
// objects, and includes what runs while the timer is stopped. So binaries are
// built with an overlay on package testing that prints the totals too, on request.
const (
	totalsVariable = "ALLOCGATE_TOTALS"
	totalAllocs    = "total-allocs"
	totalBytes     = "total-bytes"

	totalsSource = `package testing

import (
	"fmt"
	"os"
)

func (r BenchmarkResult) MemString() string {
	if os.Getenv("` + totalsVariable + `") == "" {
		return r.plainMemString()
	}
	return fmt.Sprintf("%s\t%d ` + totalAllocs + `\t%d ` + totalBytes + `", r.plainMemString(), r.MemAllocs, r.MemBytes)
}
`
)

var memString = regexp.MustCompile(`(?m)^(func \(\w+ BenchmarkResult\) )MemString\(`)

// overlayTotals returns the build flag for the overlay. No file of the toolchain
// is changed.
func (s *side) overlayTotals(ctx context.Context) (flag string, err error) {
	goroot, err := s.goroot(ctx)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(goroot, "src", "testing")
	original, err := os.ReadFile(filepath.Join(dir, "benchmark.go"))
	if err != nil {
		return "", err
	}
	if !memString.Match(original) {
		return "", errors.New("this Go version's package testing is not supported; use allocgate compare")
	}
	write := func(name string, content []byte) string {
		path := filepath.Join(s.scratch, name)
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
		return path
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": { // Strings always marshal.
		filepath.Join(dir, "benchmark.go"):        write("benchmark.go", memString.ReplaceAll(original, []byte("${1}plainMemString("))),
		filepath.Join(dir, "allocgate_totals.go"): write("totals.go", []byte(totalsSource)),
	}})
	flag = "-overlay=" + write("overlay.json", overlay)
	return flag, err
}

// goroot returns the root of the toolchain that the side builds with. An overlay
// cannot name a path in the module cache, where downloaded toolchains are, so the
// side is given such a one under a link of its own.
func (s *side) goroot(ctx context.Context) (string, error) {
	out, err := s.goCommand(ctx, s.dir, "env", "GOROOT", "GOMODCACHE")
	if err != nil {
		return "", err
	}
	goroot, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if !strings.HasPrefix(goroot, cache+string(filepath.Separator)) {
		return goroot, nil
	}
	link := filepath.Join(s.scratch, "goroot")
	if err := os.Symlink(goroot, link); err != nil {
		return "", fmt.Errorf("%w; install this version of Go, instead of letting the go command download it", err)
	}
	s.goTool, s.env = filepath.Join(link, "bin", "go"), append(s.env, "GOROOT="+link, "GOTOOLCHAIN=local")
	return link, nil
}
