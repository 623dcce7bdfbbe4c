package benchrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

const workingTree = "the working tree"

// side is one source tree: the base, or the working tree.
type side struct {
	name     string
	tree     allocsite.Tree
	checkout string // the real path of the user's working tree
	scratch  string
	flags    flags
}

// both holds something of each side.
type both[T any] [2]T

const (
	base = iota
	head
)

// onBothSides runs f for the two sides at once. The working tree's error comes first.
func onBothSides(f func(side int) error) error {
	var errs both[error]
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = f(i) })
	}
	wg.Wait()
	return cmp.Or(errs[head], errs[base])
}

// own returns the side's counterpart of an absolute path into the checkout, and
// any other path as it is.
func (s *side) own(path string) string {
	if relative, inside := under(s.checkout, realPath(path)); inside && filepath.IsAbs(path) {
		return filepath.Join(s.tree.Root, relative)
	}
	return path
}

// goEnv is the part of go env that the gate needs.
type goEnv struct{ GOROOT, GOMODCACHE, GOFLAGS, GOMOD, GOWORK string }

func readGoEnv(ctx context.Context, goTool proc.Command) (env goEnv, err error) {
	out, err := goTool.Output(ctx, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOMOD", "GOWORK")
	if err != nil {
		return env, fmt.Errorf("running go env: %w", err)
	}
	err = json.Unmarshal(out, &env)
	return env, err
}

// builder runs the go command in one directory of a side.
type builder struct {
	*side
	goTool   proc.Command
	work     string // its own part of the scratch directory
	overlay  string
	modCache string
}

func (s *side) builderIn(ctx context.Context, dir, work string, env ...string) (*builder, error) {
	b := &builder{side: s, work: work, goTool: proc.Command{Name: "go", Dir: dir, Env: append(env, "GOTMPDIR="+work)}}
	goenv, err := readGoEnv(ctx, b.goTool)
	if err != nil {
		return nil, err
	}
	b.modCache = realPath(goenv.GOMODCACHE)
	// An overlay cannot name a path in the module cache, where downloaded toolchains are.
	if _, downloaded := under(b.modCache, realPath(goenv.GOROOT)); downloaded {
		link := filepath.Join(work, "goroot")
		if err := os.Symlink(goenv.GOROOT, link); err != nil {
			return nil, err
		}
		goenv.GOROOT, b.goTool.Name = link, filepath.Join(link, "bin", "go")
		b.goTool.Env = append(b.goTool.Env, "GOROOT="+link, "GOTOOLCHAIN=local")
	}
	b.overlay, err = writeOverlay(goenv.GOROOT, work)
	return b, err
}

// compileArgs returns the arguments of go that build a package's test binary.
func (p *testPackage) compileArgs(output string, extra ...string) []string {
	return slices.Concat([]string{"test", "-c", "-vet=off", "-json=false", p.overlay, "-o", output},
		p.flags.build, p.flags.link, extra, []string{p.ImportPath})
}

// build makes the test binary, unless it is there.
func (p *testPackage) build(ctx context.Context) error {
	if exists(p.binary) {
		return nil
	}
	if _, err := p.goTool.Output(ctx, p.compileArgs(p.binary)...); err != nil {
		return p.doesNotBuild(fmt.Errorf("go test: %w", err))
	}
	return nil
}

func (s *side) doesNotBuild(err error) error {
	if s.name == workingTree {
		return fmt.Errorf("%s does not build: %w", s.name, err)
	}
	return fmt.Errorf("%s does not build; choose a base that builds from its committed files alone, "+
		"or use allocgate compare: %w", s.name, err)
}
