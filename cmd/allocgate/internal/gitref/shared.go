package gitref

// Some files that a build or a benchmark reads are not in the commit: those that git
// ignores, and the content behind LFS pointers. The copy takes them from the working
// tree, so that both sides have the same.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Anything larger is linked to. A copy is better: go:embed refuses a link, and a
// benchmark may write to its files.
const (
	mostCopiedFiles = 5000
	mostCopiedBytes = 64 << 20
)

// These say which modules are built, so each side needs its own or none.
var notShared = []string{"vendor", "go.work", "go.work.sum", ".allocgate-accept"}

func (c *Copy) shareIgnored(ctx context.Context) error {
	listed, err := c.repo.git(ctx, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	if err != nil {
		return err
	}
	for _, name := range splitAtNul(listed) {
		from, to := filepath.Join(c.repo.Top, name), filepath.Join(c.dir, name)
		holdsTheCopy := strings.HasPrefix(c.dir, from+string(filepath.Separator))
		if holdsTheCopy || slices.Contains(notShared, filepath.Base(name)) {
			continue
		}
		if err := share(from, to); err != nil {
			return fmt.Errorf("giving the base %s, which git ignores: %w", name, err)
		}
	}
	return nil
}

// share makes a file or a directory appear at another path. It replaces nothing.
func share(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return nil //nolint:nilerr // The commit has a file where the working tree has a directory.
	}
	if !isSmall(from) {
		return unlessExists(os.Symlink(from, to))
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(path, from)
		switch {
		case err != nil: // It is unreadable, or has just gone. A benchmark could not read it either.
			return nil //nolint:nilerr // See above.
		case entry.IsDir():
			return unlessExists(os.Mkdir(target, 0o755))
		case entry.Type().IsRegular() && copyFile(path, target) == nil:
			return nil
		}
		if link, err := os.Readlink(path); err == nil && filepath.IsLocal(link) {
			path = link
		}
		return unlessExists(os.Symlink(path, target))
	})
}

func unlessExists(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func isSmall(root string) bool {
	files, bytes := 0, int64(0)
	tooLarge := errors.New("too large")
	return filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		if files > mostCopiedFiles || bytes > mostCopiedBytes {
			return tooLarge
		}
		return nil
	}) == nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // Only read.
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close())
}

var lfsPointer = regexp.MustCompile(`^version https://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})`)

// pointedTo returns the hash of the content that a file stands for, or "" if it is no pointer.
func pointedTo(path string) string {
	const largestPointer = 1024
	if info, err := os.Lstat(path); err != nil || info.Size() > largestPointer {
		return ""
	}
	text, _ := os.ReadFile(path) // An unreadable file is no pointer.
	if match := lfsPointer.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// fillPointers gives the copy content wherever the working tree has content. LFS
// itself is never run: it would download, and write into the repository.
func (c *Copy) fillPointers(ctx context.Context) error {
	listed, err := c.git(ctx, c.dir, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	if err != nil {
		return err
	}
	for _, name := range splitAtNul(listed) {
		own, working := filepath.Join(c.dir, name), filepath.Join(c.repo.Top, name)
		hash := pointedTo(own)
		if hash == "" || pointedTo(working) != "" {
			continue
		}
		content, workingHash := filepath.Join(c.repo.commonDir, "lfs", "objects", hash[:2], hash[2:4], hash), hashOf(working)
		switch _, notHere := os.Stat(content); {
		case workingHash == hash:
			content, c.sameContent[name] = working, true
		case notHere != nil && workingHash == "":
			continue
		case notHere != nil:
			content = working
			c.Notes = append(c.Notes, "The base's version of "+name+" is not in the local LFS store, so both sides read the working tree's.")
		}
		if err := cmp.Or(os.Remove(own), share(content, own)); err != nil {
			return err
		}
	}
	return nil
}

// hashOf returns "" for a file that cannot be read.
func hashOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close() //nolint:errcheck // Only read.
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
