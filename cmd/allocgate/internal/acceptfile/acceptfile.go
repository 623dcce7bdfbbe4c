// Package acceptfile reads the file in which a team accepts rises.
package acceptfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

const maxSize = 1 << 20

// Read returns the lines of the file in top that the one in baseTop lacks. With an
// empty baseTop it returns them all. A file that is not there has no lines.
func Read(top, baseTop string) ([]gate.Acceptance, error) {
	text, err := readText(top)
	if err != nil {
		return nil, err
	}
	if baseTop == "" || text == "" {
		return gate.ParseAcceptances(text, "")
	}
	baseText, err := readText(baseTop)
	if err != nil {
		return nil, fmt.Errorf("in the base: %w", err)
	}
	lines, err := gate.ParseAcceptances(text, baseText)
	if err != nil {
		return nil, err
	}
	// Only here are the lines known to be new. A reason from before there were ceilings may say anything.
	return lines, gate.RefuseCeilingsInReasons(lines)
}

func readText(dir string) (string, error) {
	f, err := os.Open(filepath.Join(dir, gate.AcceptFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // Only read.
	text, err := io.ReadAll(io.LimitReader(benchlog.Decode(f), maxSize+1))
	if len(text) > maxSize {
		cause := fmt.Sprintf("larger than the limit of %d MB; remove the lines that have been merged", maxSize>>20)
		return "", &benchlog.Problem{File: gate.AcceptFile, Cause: cause}
	}
	return string(text), err
}

// Top returns the top of the repository around the current directory, or else
// that directory. It needs no git.
func Top() string {
	here, _ := os.Getwd() // If it fails, "" stands for the current directory.
	for dir := here; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return here
}
