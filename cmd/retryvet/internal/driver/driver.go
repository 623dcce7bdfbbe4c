// Package driver runs the analyzer over packages and modules for the retryvet command, and accounts for each:
// a package that was asked for either gave a report, or is named as not checked.
//
// The work is done by go vet, with this program as its tool, because go vet remembers the packages that
// have not changed and the analysis framework's own driver does not.
package driver

import (
	"cmp"
	"context"
	"go/build"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// Request says what to check.
type Request struct {
	// Dir is the absolute directory that the patterns start from.
	Dir      string
	Patterns []string
	// AllModules adds the nested modules under a pattern with "...".
	AllModules bool
	// Tags are build tags, with commas between.
	Tags    string
	Options analyzer.Options
	// Scratch is an empty directory, which the caller removes.
	Scratch string
	// Log gets the go command's complaints.
	Log io.Writer
}

// Result is what came of a request.
type Result struct {
	Findings []Finding
	// Checked counts the packages that gave a report.
	Checked int
	// Problems says what could not be checked, and why. With any, a lack of findings proves nothing.
	Problems []string
	// LeftOut has the nested modules that were not asked for, relative to the request's directory.
	LeftOut []string
	// Old counts the findings that were dropped because the base has them too.
	Old int
}

// Finding is one diagnostic, with its position taken apart.
type Finding struct {
	Diagnostic
	Package, File string
	Line, Column  int
}

// Diagnostic is the analysis framework's JSON.
type Diagnostic struct {
	Category string `json:"category"`
	Posn     string `json:"posn"`
	End      string `json:"end"`
	Message  string `json:"message"`
	Fixes    []Fix  `json:"suggested_fixes,omitempty"`
}

// Fix is a set of edits that belong together.
type Fix struct {
	Message string `json:"message"`
	Edits   []Edit `json:"edits"`
}

// Edit replaces a range of bytes.
type Edit struct {
	Filename string `json:"filename"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
	New      string `json:"new"`
}

// Check runs the analyzer. The findings are in the order of their files and lines.
func Check(ctx context.Context, req Request) *Result {
	result := &Result{}
	patterns, nested := splitModules(req)
	var covered []string
	if len(patterns) > 0 {
		covered = module{Request: req, ctx: ctx, patterns: patterns, mayBeEmpty: req.AllModules && len(nested) > 0}.check(result)
	}
	for _, dir := range nested {
		switch relative, _ := filepath.Rel(req.Dir, dir); {
		case slices.Contains(covered, dir): // A go.work file has brought it in.
		case req.AllModules:
			m := module{Request: req, ctx: ctx, patterns: []string{"./..."}, mayBeEmpty: true}
			m.Dir = dir
			m.ignoresWorkspace = !m.isInWorkspace()
			covered = append(covered, m.check(result)...)
		default:
			result.LeftOut = append(result.LeftOut, filepath.ToSlash(relative))
		}
	}
	if result.Checked == 0 && len(result.Problems) == 0 {
		result.Problems = append(result.Problems, "the patterns matched no packages")
	}
	// A package is reported twice if it has tests and is imported too.
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	result.Findings = slices.CompactFunc(result.Findings, func(a, b Finding) bool { return a.Posn == b.Posn && a.Message == b.Message })
	return result
}

// splitModules returns the patterns for the request's own module, and the directories of the modules that "..." reaches over.
func splitModules(req Request) (patterns, nested []string) {
	for _, pattern := range req.Patterns {
		start, isTree := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		if !isTree || !build.IsLocalImport(start) && !filepath.IsAbs(start) {
			patterns = append(patterns, pattern)
			continue
		}
		if start = filepath.Clean(start); !filepath.IsAbs(start) {
			start = filepath.Join(req.Dir, start)
		}
		own := moduleOf(req.Dir)
		below := slices.DeleteFunc(modulesUnder(start), func(dir string) bool { return dir == own })
		if isElsewhere := moduleOf(start) == "" || slices.Contains(below, start); !req.AllModules || !isElsewhere || len(below) == 0 {
			patterns = append(patterns, pattern)
		}
		nested = append(nested, below...)
	}
	slices.Sort(nested)
	return patterns, slices.Compact(nested)
}

// moduleOf returns the directory of the module that dir is in, or "".
func moduleOf(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		return dir
	}
	if parent := filepath.Dir(dir); parent != dir {
		return moduleOf(parent)
	}
	return ""
}

// modulesUnder passes over the directories that the go command does, and a module cache that is kept in the tree.
func modulesUnder(start string) (dirs []string) {
	_ = fs.WalkDir(os.DirFS(start), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // The go command names what it cannot read.
		}
		switch name := entry.Name(); {
		case name == "go.mod":
			dirs = append(dirs, filepath.Join(start, filepath.Dir(path)))
		case entry.IsDir() && path != "." && (name == "testdata" || name == "vendor" || name[0] == '.' || name[0] == '_' || strings.Contains(name, "@v")):
			return fs.SkipDir
		}
		return nil
	})
	return dirs
}
