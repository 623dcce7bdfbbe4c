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
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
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
	// goVersions are those that its modules are built with.
	goVersions []string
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
type goEnv struct{ GOROOT, GOMODCACHE, GOFLAGS, GOMOD, GOWORK, GOVERSION, GOOS, GOARCH string }

func readGoEnv(ctx context.Context, goTool proc.Command) (env goEnv, err error) {
	out, err := goTool.Output(ctx, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOMOD", "GOWORK", "GOVERSION", "GOOS", "GOARCH")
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
	modCache string
	programs int // so far

	harnessFiles   overlaid
	harnessOverlay string // the build flag for them
}

func (s *side) builderIn(ctx context.Context, dir, work string, env ...string) (*builder, error) {
	b := &builder{side: s, work: work, goTool: proc.Command{Name: "go", Dir: dir, Env: append(env, "GOTMPDIR="+work)}}
	goenv, err := readGoEnv(ctx, b.goTool)
	if err != nil {
		return nil, err
	}
	if err := harness.CheckVersion(goenv.GOVERSION); err != nil {
		return nil, err
	}
	if !slices.Contains(s.goVersions, goenv.GOVERSION) {
		s.goVersions = append(s.goVersions, goenv.GOVERSION)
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
	if b.harnessFiles, err = harnessFor(goenv.GOROOT); err != nil {
		return nil, err
	}
	if s.flags.forValgrind {
		if err := b.harnessFiles.addValgrind(goenv); err != nil {
			return nil, err
		}
	}
	b.harnessOverlay, err = writeOverlay(filepath.Join(work, "overlay"), b.harnessFiles)
	return b, err
}

func (s *side) doesNotBuild(err error) error { return fmt.Errorf("%s does not build: %w", s.name, err) }
