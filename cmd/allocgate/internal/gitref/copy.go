package gitref

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Copy is a commit's files in a directory of their own.
type Copy struct {
	repo  Repository
	index string
	// Files are relative to the top, with slashes.
	Files []string
}

// Export writes the commit's files into dest, with those of each submodule that
// is checked out. Unlike git archive, it keeps files marked export-ignore, and
// leaves out what a sparse checkout does. index is a new file for git's own use.
func (r Repository) Export(ctx context.Context, commit, dest, index string) (*Copy, error) {
	if err := os.MkdirAll(dest, 0o755); err != nil {
		return nil, err
	}
	if _, err := r.gitIn(ctx, dest, index, "read-tree", "--reset", "-u", commit); err != nil {
		return nil, err
	}
	entries, err := r.gitIn(ctx, dest, index, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	c := &Copy{repo: r, index: index}
	for i, entry := range splitAtNul(entries) {
		details, path, _ := strings.Cut(entry, "\t")
		c.Files = append(c.Files, path)
		if link, isSubmodule := strings.CutPrefix(details, "160000 "); isSubmodule {
			pinned, _, _ := strings.Cut(link, " ")
			if err := r.exportSubmodule(ctx, path, pinned, dest, fmt.Sprint(index, "-", i)); err != nil {
				return nil, fmt.Errorf("submodule %s lacks the base's commit; run git fetch in it: %w", path, err)
			}
		}
	}
	return c, nil
}

func (r Repository) exportSubmodule(ctx context.Context, path, commit, dest, index string) error {
	dir := filepath.Join(r.Top, path)
	if _, err := os.Stat(filepath.Join(dir, ".git")); os.IsNotExist(err) {
		return nil
	}
	sub, err := open(ctx, dir, nil)
	if err == nil {
		_, err = sub.Export(ctx, commit, filepath.Join(dest, path), index)
	}
	return err
}

// Changed returns the files in which the working tree differs from the copy, but
// for new ones that git ignores.
func (c *Copy) Changed(ctx context.Context) ([]string, error) {
	edited, err := c.repo.gitIn(ctx, c.repo.Top, c.index,
		"diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", "-z")
	if err != nil {
		return nil, err
	}
	added, err := c.repo.gitIn(ctx, c.repo.Top, c.index, "ls-files", "--others", "--exclude-standard", "-z")
	return slices.Concat(splitAtNul(edited), splitAtNul(added)), err
}

func splitAtNul(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
