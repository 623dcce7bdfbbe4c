package gitref

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Copy is a commit's files in a directory of their own.
type Copy struct {
	// Files are the committed ones, relative to the top, with slashes.
	Files []string
	// Notes tell where the copy could not be true to the commit.
	Notes []string

	repo         Repository
	dir, private string
	sameContent  map[string]bool // LFS files, which git would call changed
}

// Export writes the commit's files into dest, with those of each submodule that
// is checked out, and the working tree's ignored files. Unlike git archive, it keeps
// files marked export-ignore, and leaves out what a sparse checkout does. private is a
// new directory for git's own use.
func (r Repository) Export(ctx context.Context, commit, dest, private string) (*Copy, error) {
	c := &Copy{repo: r, dir: dest, private: private, sameContent: map[string]bool{}}
	// A partial clone fetches the files that it lacks. They go into a private store.
	store := filepath.Join(private, "objects", "info")
	if err := cmp.Or(os.MkdirAll(dest, 0o755), os.MkdirAll(store, 0o700)); err != nil {
		return nil, err
	}
	alternate := filepath.ToSlash(filepath.Join(r.commonDir, "objects")) + "\n"
	if err := os.WriteFile(filepath.Join(store, "alternates"), []byte(alternate), 0o600); err != nil {
		return nil, err
	}
	if _, err := c.git(ctx, dest, "read-tree", "--reset", "-u", commit); err != nil {
		return nil, err
	}
	entries, err := c.git(ctx, dest, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for i, entry := range splitAtNul(entries) {
		details, path, _ := strings.Cut(entry, "\t")
		c.Files = append(c.Files, path)
		if link, isSubmodule := strings.CutPrefix(details, "160000 "); isSubmodule {
			pinned, _, _ := strings.Cut(link, " ")
			c.addSubmodule(ctx, path, pinned, fmt.Sprint(private, "-", i))
		}
	}
	return c, cmp.Or(c.fillPointers(ctx), c.shareIgnored(ctx))
}

// addSubmodule leaves out one that it cannot copy. If a package needs it, the base will not build.
func (c *Copy) addSubmodule(ctx context.Context, path, commit, private string) {
	dir := filepath.Join(c.repo.Top, path)
	if _, err := os.Stat(filepath.Join(dir, ".git")); os.IsNotExist(err) {
		return
	}
	sub, err := open(ctx, dir, nil)
	if err == nil {
		_, err = sub.Export(ctx, commit, filepath.Join(c.dir, path), private)
	}
	if err != nil {
		c.Notes = append(c.Notes, "Submodule "+path+" lacks the base's commit, so it is empty in the base. "+
			"If a benchmark needs it, run git fetch in it.")
	}
}

func (c *Copy) git(ctx context.Context, workTree string, args ...string) (string, error) {
	env := []string{
		"GIT_INDEX_FILE=" + filepath.Join(c.private, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(c.private, "objects"),
	}
	return c.repo.gitIn(ctx, workTree, env, args...)
}

// Changed returns the files in which the working tree differs from the copy: those
// that the copy has, and the new ones that git does not ignore.
func (c *Copy) Changed(ctx context.Context) (edited, added []string, err error) {
	differing, err := c.git(ctx, c.repo.Top,
		"diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", "-z")
	if err != nil {
		return nil, nil, err
	}
	others, err := c.git(ctx, c.repo.Top, "ls-files", "--others", "--exclude-standard", "-z")
	edited = slices.DeleteFunc(splitAtNul(differing), func(name string) bool { return c.sameContent[name] })
	return edited, splitAtNul(others), err
}

func splitAtNul(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
