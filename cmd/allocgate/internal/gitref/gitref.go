// Package gitref copies a commit's files out of a repository, and changes
// nothing in it: not the checkout, the index or the list of worktrees.
package gitref

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Repository is the git repository around a directory.
type Repository struct {
	Top    string
	Prefix string // from Top to the directory
}

// Open finds the repository around dir.
func Open(ctx context.Context, dir string) (Repository, error) {
	out, err := git(ctx, dir, "", "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Repository{}, fmt.Errorf("this needs git and a git checkout; without them, use allocgate compare: %w", err)
	}
	top, prefix, _ := strings.Cut(out, "\n")
	return Repository{filepath.FromSlash(top), filepath.FromSlash(prefix)}, nil
}

// Resolve returns the commit that ref names.
func (r Repository) Resolve(ctx context.Context, ref string) (string, error) {
	commit, err := git(ctx, r.Top, "", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil {
		return commit, nil
	}
	if shallow, _ := git(ctx, r.Top, "", "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", fmt.Errorf("this shallow clone has no commit %q; run git fetch --unshallow and fetch that branch, or set fetch-depth: 0 in actions/checkout", ref)
	}
	return "", fmt.Errorf("unknown ref %q; check the name with git branch -a, and run git fetch if it is on a remote", ref)
}

// Export writes the commit's files into dest, with those of each submodule that
// is checked out. Unlike git archive, it keeps files marked export-ignore.
func (r Repository) Export(ctx context.Context, commit, dest string) (err error) {
	scratch, err := os.MkdirTemp("", "allocgate-index-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	index := filepath.Join(scratch, "index")

	if _, err := git(ctx, r.Top, index, "read-tree", commit); err != nil {
		return err
	}
	if _, err := git(ctx, r.Top, index, "checkout-index", "--all", "--prefix="+filepath.ToSlash(dest)+"/"); err != nil {
		return err
	}
	entries, err := git(ctx, r.Top, index, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		pinned, path, _ := strings.Cut(link, " 0\t")
		if !isSubmodule {
			continue
		}
		sub := Repository{Top: filepath.Join(r.Top, path)}
		if _, err := os.Stat(filepath.Join(sub.Top, ".git")); err != nil {
			continue
		}
		if err := sub.Export(ctx, pinned, filepath.Join(dest, path)); err != nil {
			return fmt.Errorf("submodule %s lacks the base's commit; run git fetch in it: %w", path, err)
		}
	}
	return nil
}

// git runs a command, on a private index if one is given.
func git(ctx context.Context, dir, index string, args ...string) (string, error) {
	// These would write into the repository, or leave files out of the copy.
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = dir
	if index != "" {
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+index)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
