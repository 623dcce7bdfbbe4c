package benchrun

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// module is a directory to run the go command in, and the patterns to give it.
type module struct {
	dir      string // relative to the top
	patterns []string
	nested   bool
}

// findPackages lists what the patterns name on both sides. The go command leaves
// nested modules out, so each is listed too, or else named as a gap.
func (r *runner) findPackages(ctx context.Context, dir string) error {
	inModule := findUpward("go.mod", filepath.Join(r.sides[head].checkout, dir), "") != ""
	nested := r.nestedModules(dir)
	if onlyNested := !inModule && r.AllModules && slices.Equal(r.Packages, []string{"./..."}); !onlyNested {
		if err := r.listModule(ctx, module{dir: dir, patterns: r.Packages}); err != nil {
			if !inModule && len(nested) > 0 {
				return fmt.Errorf("this directory is in no module; pass -all-modules to gate those below it: %w", err)
			}
			return err
		}
	}
	for _, dir := range nested {
		switch {
		case r.listedModules[dir]:
		case r.AllModules:
			if err := r.listModule(ctx, module{dir: dir, patterns: []string{"./..."}, nested: true}); err != nil {
				return err
			}
		default:
			r.addGap(filepath.ToSlash(dir), "a nested module with benchmarks; pass -all-modules to gate it")
		}
	}
	return nil
}

// nestedModules returns the modules with benchmarks that a pattern such as ./...
// reaches over, on either side.
func (r *runner) nestedModules(dir string) []string {
	found := map[string]bool{}
	for _, s := range r.sides {
		for _, pattern := range r.Packages {
			start, recursive := strings.CutSuffix(s.own(pattern), "...")
			if !filepath.IsAbs(start) {
				start = filepath.Join(s.tree.Root, dir, start)
			}
			for _, file := range r.files {
				path := filepath.Join(s.tree.Root, file)
				if !recursive || !strings.HasSuffix(file, "_test.go") || !r.reaches(start, path, file) {
					continue
				}
				gomod := findUpward("go.mod", filepath.Dir(path), filepath.Clean(start))
				moduleDir, _ := under(s.tree.Root, filepath.Dir(gomod))
				if gomod != "" && moduleDir != dir && !found[moduleDir] && benchmarksIn("", path) != nil {
					found[moduleDir] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// reaches reports whether the go command would walk from start to path, but for go.mod files.
func (r *runner) reaches(start, path, file string) bool {
	below, inside := under(start, path)
	_, inModCache := under(r.modCache, filepath.Join(r.sides[head].checkout, file))
	ignored := func(name string) bool {
		return name == "testdata" || name == "vendor" || strings.IndexAny(name, "._") == 0
	}
	return inside && !inModCache && !slices.ContainsFunc(strings.Split(below, string(filepath.Separator)), ignored)
}

func (r *runner) listModule(ctx context.Context, m module) error {
	var found both[listing]
	var unlisted error
	r.modules++
	err := onBothSides(func(i int) error {
		s := r.sides[i]
		dir, work := filepath.Join(s.tree.Root, m.dir), filepath.Join(s.scratch, fmt.Sprint("module-", r.modules))
		if absent := !exists(dir) || m.nested && !exists(filepath.Join(dir, "go.mod")); absent {
			return nil
		}
		if err := os.Mkdir(work, 0o700); err != nil {
			return err
		}
		gowork, err := r.goworkFor(i, m, work)
		if err != nil {
			return err
		}
		b, err := s.builderIn(ctx, dir, work, "GOWORK="+gowork)
		if err == nil {
			found[i], err = b.list(ctx, m.patterns)
		}
		if i == base && err != nil && ctx.Err() == nil { // The change may be its repair.
			found[i], unlisted = listing{}, err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	r.pairPackages(found, unlisted)
	for _, l := range found[head].all {
		if l.Module != nil {
			dir, _ := under(r.sides[head].tree.Root, l.Module.Dir)
			r.listedModules[dir] = true
		}
		if names := benchmarksIn(l.Dir, l.IgnoredGoFiles...); names != nil {
			r.addGap(l.ImportPath, "build constraints exclude "+strings.Join(slices.Compact(names), ", ")+"; see -tags")
		}
	}
	return nil
}

func (r *runner) pairPackages(found both[listing], unlisted error) {
	byKey := map[string]*pair{}
	for i, side := range found {
		for _, p := range side.packages {
			if byKey[p.key()] == nil {
				byKey[p.key()] = &pair{runner: r, baseListing: found[base], unlisted: unlisted}
				r.pairs = append(r.pairs, byKey[p.key()])
			}
			byKey[p.key()].packages[i] = p
		}
	}
}
