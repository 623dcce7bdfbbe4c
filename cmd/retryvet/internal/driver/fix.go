package driver

// This file applies the findings' fixes to the text of their files.

import (
	"cmp"
	"fmt"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Change is one file, before and after its fixes.
type Change struct {
	File, Before, After string
	// Fixes counts the findings that it mends.
	Fixes int
}

// Changes works out the fixed files, and writes nothing. A fix that collides with an earlier one is left for another run.
func Changes(findings []Finding) ([]Change, error) {
	edits, fixes := map[string][]udiff.Edit{}, map[string]int{}
	for _, finding := range findings {
		if len(finding.Fixes) == 0 {
			continue
		}
		file := finding.Fixes[0].Edits[0].Filename
		if merged, ok := merge(edits[file], finding.Fixes[0].Edits); ok {
			edits[file] = merged
			fixes[file]++
		}
	}
	var changes []Change
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		before, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		after, err := apply(string(before), edits[file])
		if err != nil {
			return nil, fmt.Errorf("fixing %s: %w", file, err)
		}
		changes = append(changes, Change{file, string(before), after, fixes[file]})
	}
	return changes, nil
}

func merge(earlier []udiff.Edit, edits []Edit) (merged []udiff.Edit, ok bool) {
	merged = slices.Clone(earlier)
	for _, e := range edits {
		switch edit := (udiff.Edit{Start: e.Start, End: e.End, New: e.New}); {
		case slices.Contains(earlier, edit): // Two fixes need the same counter or label.
		case slices.ContainsFunc(earlier, func(other udiff.Edit) bool { return edit.Start < other.End && other.Start < edit.End }):
			return nil, false
		default:
			merged = append(merged, edit)
		}
	}
	return merged, true
}

// apply formats the edited text, and gives it back the line endings and the byte order mark that gofmt drops.
func apply(before string, edits []udiff.Edit) (string, error) {
	edited, err := udiff.Apply(before, edits)
	if err != nil {
		return "", err
	}
	formatted, err := format.Source([]byte(edited))
	after := string(formatted)
	if strings.Contains(before, "\r\n") {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	if strings.HasPrefix(before, "\ufeff") {
		after = "\ufeff" + after
	}
	return after, err
}

// Write replaces the file in one step, so that a full disk or a signal cannot leave half of it.
func (c Change) Write() error {
	file, err := filepath.EvalSymlinks(c.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	draft := file + ".retryvet"
	defer func() { _ = os.Remove(draft) }()
	if err := cmp.Or(os.WriteFile(draft, []byte(c.After), 0o600), os.Chmod(draft, info.Mode())); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

// Diff returns the change as a unified diff of the file called name, which git apply takes.
func (c Change) Diff(name string) string {
	return udiff.Unified("a/"+name, "b/"+name, c.Before, c.After)
}
