package benchrun

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// side is one source tree and the test binaries built from it.
type side struct {
	name      string
	tree      allocsite.Tree
	dir       string // where package patterns start from
	scratch   string
	goTool    string // if not the one on PATH
	env       []string
	unmatched []string // why patterns named nothing
	flags     []string // for the go command
	packages  []*testPackage
}

type testPackage struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Error                     *struct{ Err string }
	binary                    string
}

func (s *side) find(importPath string) *testPackage {
	if i := slices.IndexFunc(s.packages, func(p *testPackage) bool { return p.ImportPath == importPath }); i >= 0 {
		return s.packages[i]
	}
	return nil
}

// list finds the packages that have benchmarks. A pattern that names nothing is
// an error only if mustExist, since the base may predate a package.
func (s *side) list(ctx context.Context, patterns []string, mustExist bool) error {
	out, err := s.goCommand(ctx, s.dir, "list", append([]string{"-e", "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,Error", "--"}, patterns...)...)
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p testPackage
		if err := decoder.Decode(&p); err != nil {
			return fmt.Errorf("reading go list: %w", err)
		}
		switch has, err := p.hasBenchmarks(); {
		case err != nil:
			return err
		case has:
			s.packages = append(s.packages, &p)
		case p.Error != nil && mustExist:
			return fmt.Errorf("%s: %s", p.ImportPath, p.Error.Err)
		case p.Error != nil:
			s.unmatched = append(s.unmatched, p.Error.Err)
		}
	}
	return nil
}

var benchmarkFunc = regexp.MustCompile(`\bfunc\s+Benchmark`)

func (p *testPackage) hasBenchmarks() (bool, error) {
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil || benchmarkFunc.Match(text) {
			return err == nil, err
		}
	}
	return false, nil
}

func (s *side) build(ctx context.Context, progress func(string)) error {
	overlay, err := s.overlayTotals(ctx)
	if err != nil {
		return err
	}
	for i, p := range s.packages {
		progress(fmt.Sprintf("building %s: %s", s.name, p.ImportPath))
		p.binary = filepath.Join(s.scratch, strconv.Itoa(i)+".test.exe")
		// Profiles must hold real paths, for the lines to be found.
		if _, err := s.goCommand(ctx, p.Dir, "test", "-c", "-vet=off", "-trimpath=false", overlay, "-o", p.binary, "."); err != nil {
			return err
		}
	}
	return nil
}

func (s *side) goCommand(ctx context.Context, dir, verb string, args ...string) ([]byte, error) {
	cmd := s.command(ctx, dir, cmp.Or(s.goTool, "go"), slices.Concat([]string{verb}, s.flags, args)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", verb, err, lastLines(stderr.Bytes()))
	}
	return out, nil
}

// benchmark runs the benchmarks of one package that match the pattern.
func (s *side) benchmark(ctx context.Context, p *testPackage, pattern, benchtime string, env []string, flags ...string) ([]byte, error) {
	cmd := s.command(ctx, p.Dir, p.binary, append([]string{
		"-test.run=^$", "-test.benchmem", "-test.bench=" + pattern, "-test.benchtime=" + benchtime,
		"-test.cpu=" + strconv.Itoa(processors),
	}, flags...)...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the benchmarks of %s failed in %s: %w\n%s", p.ImportPath, s.name, err, lastLines(out))
	}
	return out, nil
}

// processors is fixed, so that the -N suffix of every name is known.
var processors = runtime.GOMAXPROCS(0)

func (s *side) command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Environ(), s.env, []string{"GOTMPDIR=" + s.scratch})
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	// A crash says most at its start.
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "panic: ") || strings.Contains(l, "--- FAIL") }); i >= 0 {
		return strings.Join(lines[i:min(i+20, len(lines))], "\n")
	}
	return strings.Join(lines[max(len(lines)-20, 0):], "\n")
}
