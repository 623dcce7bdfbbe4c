package benchrun

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// inScratch gives work a directory, and removes it afterwards. The build cache is
// keyed by path, so a checkout gets the same one each time, unless that is taken.
func inScratch(checkout string, work func(scratch string) error) (err error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(checkout))
	scratch := filepath.Join(realPath(temp), fmt.Sprintf("allocgate-%x", sum[:5]))
	if err = os.Mkdir(scratch, 0o700); errors.Is(err, fs.ErrExist) {
		scratch, err = os.MkdirTemp(filepath.Dir(scratch), "allocgate-")
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	return work(scratch)
}

// under returns path relative to dir, and whether it lies in dir.
func under(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, dir != "" && err == nil && filepath.IsLocal(relative)
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findUpward returns the nearest file of that name from dir up to root, or "".
func findUpward(name, dir, root string) string {
	for ; ; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
		if dir == root || dir == filepath.Dir(dir) {
			return ""
		}
	}
}
