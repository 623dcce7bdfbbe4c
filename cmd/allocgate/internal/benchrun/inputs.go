package benchrun

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// A package is not counted if nothing that it is built from or reads has changed.
// The harness hears of most reads, but not of those in a dependency's init, in C,
// or in a child process. So a change to any file that looks like data counts too.

var prose = regexp.MustCompile(
	`(?i)\.(md|markdown|rst|adoc)$|(^|/)(readme|license|notice|authors|changelog|codeowners)(\.txt)?$` +
		`|^docs?/.*\.(txt|png|jpg|gif|svg)$|^\.github/|^\.allocgate-accept$`)

func mayBeData(file string) bool {
	return isTestData(file) || path.Ext(file) != ".go" && !prose.MatchString(file)
}

func isTestData(file string) bool { return strings.Contains("/"+file, "/testdata/") }

// sameSources reports whether both sides build the same binary, and no data changed.
func (p *pair) sameSources() bool {
	old, current := p.packages[base], p.packages[head]
	if old == nil || current == nil || len(current.deps) == 0 || slices.ContainsFunc(p.changed, mayBeData) {
		return false
	}
	return slices.EqualFunc(old.deps, current.deps, func(a, b *listed) bool {
		if _, local := under(current.tree.Root, b.Dir); !local {
			return realPath(a.Dir) == realPath(b.Dir)
		}
		return a.ImportPath == b.ImportPath && sameFiles(a, b)
	})
}

// sameFiles reads the files, since git may ignore a generated one.
func sameFiles(a, b *listed) bool {
	sources := func(l *listed) []string { return slices.Concat(l.GoFiles, l.CgoFiles, l.EmbedFiles) }
	return slices.EqualFunc(sources(a), sources(b), func(nameInA, nameInB string) bool {
		old, oldErr := os.ReadFile(filepath.Join(a.Dir, nameInA))
		current, err := os.ReadFile(filepath.Join(b.Dir, nameInB))
		return nameInA == nameInB && oldErr == nil && err == nil && bytes.Equal(old, current)
	})
}

// touchedAChange reports whether a run touched a changed file, or a directory above one.
func (p *pair) touchedAChange(all events) bool {
	affected := map[string]bool{}
	for _, file := range p.changed {
		for ; !affected[file]; file = path.Dir(file) {
			affected[file] = true
		}
	}
	return slices.ContainsFunc(all.ofKind(harness.GateTouchedFile), func(e event) bool {
		file, inside := under(p.sides[head].checkout, realPath(e.Text))
		return inside && affected[filepath.ToSlash(file)]
	})
}
