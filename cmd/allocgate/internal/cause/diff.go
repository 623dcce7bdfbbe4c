package cause

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// Change is a line of code that the working tree has and the base lacks, or the reverse.
type Change struct {
	File    string
	Line    int // in the working tree; for a removed line, the one that now follows it
	Source  string
	Removed bool
}

// Diff returns the changes to the files, which are relative to both roots.
func Diff(ctx context.Context, oldRoot, newRoot string, files []string) []Change {
	var changes []Change
	for _, file := range files {
		old := filepath.Join(oldRoot, file)
		if _, err := os.Stat(old); err != nil {
			old = os.DevNull
		}
		var out bytes.Buffer
		// It exits 1 because the files differ.
		_ = proc.Command{Name: "git"}.Run(ctx, &out, io.Discard, "diff", "--no-index", "--no-color", "--no-ext-diff",
			"--no-textconv", "--text", "--ignore-all-space", "--unified=0", "--inter-hunk-context=0",
			"--", old, filepath.Join(newRoot, file))
		changes = append(changes, readDiff(file, out.String())...)
	}
	return changes
}

var hunkHeader = regexp.MustCompile(`^@@ \S+ \+(\d+)(,0)?\b`)

// readDiff lists a removed line only if no line of code took its place.
func readDiff(file, diff string) []Change {
	var changes, removed []Change
	line := 0
	for text := range strings.Lines(diff) {
		if m := hunkHeader.FindStringSubmatch(text); m != nil {
			changes, removed = append(changes, removed...), nil
			if line, _ = strconv.Atoi(m[1]); m[2] != "" {
				line++ // An empty range is named by the line before it.
			}
			continue
		}
		source := strings.TrimSpace(text[1:])
		isComment := strings.HasPrefix(source, "//") && !strings.HasPrefix(source, "//go:")
		isCode := !isComment && strings.Trim(source, "{}()") != ""
		switch {
		case line == 0: // the file's header
		case text[0] == '-' && isCode:
			removed = append(removed, Change{file, line, source, true})
		case text[0] == '+':
			if isCode {
				changes, removed = append(changes, Change{file, line, source, false}), removed[min(len(removed), 1):]
			}
			line++
		}
	}
	return append(changes, removed...)
}
