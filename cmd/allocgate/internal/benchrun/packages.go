package benchrun

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, Dir string
	Standard              bool
	Module                *struct{ Path, Version, Dir string }
	Imports, Deps         []string
	Error                 *struct{ Err string }

	TestGoFiles, XTestGoFiles, IgnoredGoFiles []string

	GoFiles, CgoFiles, EmbedFiles []string
}

const listedFields = "ImportPath,Name,Dir,Standard,Module,Imports,Deps,Error," +
	"TestGoFiles,XTestGoFiles,IgnoredGoFiles,GoFiles,CgoFiles,EmbedFiles"

// plainPath drops the " [p.test]" of a package that is compiled again for a test.
func (l *listed) plainPath() string {
	plain, _, _ := strings.Cut(l.ImportPath, " ")
	return plain
}

// testPackage is a package with benchmarks, on one side.
type testPackage struct {
	*builder
	*listed
	internal, external []string  // the benchmark functions in p and in p_test
	deps               []*listed // all in its test binary, but for the standard library
}

// listing is what some patterns name.
type listing struct {
	builder  *builder
	all      []*listed
	packages []*testPackage
}

func (b *builder) goList(ctx context.Context, args ...string) ([]*listed, error) {
	args = slices.Concat([]string{"list", "-e", "-json=" + listedFields}, b.flags.build, args)
	out, err := b.goTool.Output(ctx, args...)
	if err != nil {
		return nil, b.doesNotBuild(fmt.Errorf("go list: %w", err))
	}
	var all []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		all = append(all, new(listed))
		if err := decoder.Decode(all[len(all)-1]); err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
	}
	return all, nil
}

// list finds the packages that have benchmarks. A pattern that names nothing is no
// error in the base, which may predate a package.
func (b *builder) list(ctx context.Context, patterns []string) (found listing, err error) {
	found.builder = b
	args := []string{"-find", "--"}
	for _, pattern := range patterns {
		args = append(args, b.own(pattern))
	}
	if found.all, err = b.goList(ctx, args...); err != nil {
		return found, err
	}
	for _, l := range found.all {
		p := &testPackage{builder: b, listed: l}
		p.internal, p.external = benchmarksIn(l.Dir, l.TestGoFiles...), benchmarksIn(l.Dir, l.XTestGoFiles...)
		switch {
		case len(p.internal)+len(p.external) > 0:
			found.packages = append(found.packages, p)
		case l.Error != nil && b.name == workingTree:
			return found, fmt.Errorf("finding the packages: %s: %s", l.ImportPath, l.Error.Err)
		}
	}
	return found, b.findDeps(ctx, found.packages)
}

var benchmarkFunc = regexp.MustCompile(`\bfunc\s+(Benchmark[\pL\pN_]*)\s*\([^()]*\bB\s*,?\s*\)`)

// benchmarksIn returns the names of the benchmark functions in the test files among files.
func benchmarksIn(dir string, files ...string) []string {
	var names []string
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, file)) // go list reports a file that cannot be read.
		for _, match := range benchmarkFunc.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

func (b *builder) findDeps(ctx context.Context, packages []*testPackage) error {
	if len(packages) == 0 {
		return nil
	}
	args := []string{"--"}
	for _, p := range packages {
		args = append(args, p.ImportPath)
	}
	byPath, err := b.goListDeps(ctx, args...)
	if err != nil {
		return err
	}
	for _, p := range packages {
		testMain := byPath[p.ImportPath+".test"]
		if testMain == nil {
			continue // It is broken, as building it will show.
		}
		for _, dep := range testMain.Deps {
			if l := byPath[dep]; l != nil && !l.Standard {
				p.deps = append(p.deps, l)
			}
		}
	}
	return nil
}

// goListDeps lists all that some test binaries are built from, by import path.
func (b *builder) goListDeps(ctx context.Context, args ...string) (map[string]*listed, error) {
	all, err := b.goList(ctx, append([]string{"-deps", "-test"}, args...)...)
	if err != nil {
		return nil, err
	}
	byPath := map[string]*listed{}
	for _, l := range all {
		byPath[l.ImportPath] = l
		if err := b.checkNotFromWorkingTree(l); err != nil {
			return nil, err
		}
		b.noteTrimmedPath(l)
	}
	return byPath, nil
}

// checkNotFromWorkingTree keeps the base from sharing code with the change, which
// would make any rise in that code pass.
func (b *builder) checkNotFromWorkingTree(l *listed) error {
	if b.name == workingTree || l.Standard || l.Dir == "" {
		return nil
	}
	dir := realPath(l.Dir)
	_, inCheckout := under(b.checkout, dir)
	_, inModCache := under(b.modCache, dir)
	_, inCopy := under(b.tree.Root, dir)
	if inCheckout && !inModCache && !inCopy {
		return fmt.Errorf("the base takes %s from the working tree, at %s; "+
			"make the replace directive, the go.work entry or the link that leads there relative", l.plainPath(), l.Dir)
	}
	return nil
}

// noteTrimmedPath records what -trimpath would call a package's directory.
func (b *builder) noteTrimmedPath(l *listed) {
	dir, inside := under(b.tree.Root, l.Dir)
	if !inside || l.Module == nil {
		return
	}
	trimmed := l.plainPath()
	if l.Module.Version != "" {
		trimmed = path.Join(l.Module.Path+"@"+l.Module.Version, strings.TrimPrefix(trimmed, l.Module.Path))
	}
	b.tree.Trimmed[trimmed] = filepath.ToSlash(dir)
}

// key pairs a package with itself on the other side, even if its module is renamed.
func (p *testPackage) key() string {
	if dir, inside := under(p.tree.Root, p.Dir); inside {
		return "./" + dir
	}
	return p.ImportPath
}
