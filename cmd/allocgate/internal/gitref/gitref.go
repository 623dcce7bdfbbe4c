// Package gitref finds a commit and copies its files out of a repository. It
// changes nothing there: not the checkout, the index or the list of worktrees.
package gitref

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// Repository is the git repository around a directory.
type Repository struct {
	Top    string
	Prefix string // from Top to the directory

	gitDir, commonDir string
}

// Open finds the repository around the current directory.
func Open(ctx context.Context) (Repository, error) {
	// A hook gets GIT_DIR alone, which would make any directory the top.
	var env []string
	if os.Getenv("GIT_DIR") != "" && os.Getenv("GIT_WORK_TREE") != "" {
		env = []string{proc.Inherited("GIT_DIR"), proc.Inherited("GIT_WORK_TREE")}
	}
	r, err := open(ctx, "", env)
	if err != nil {
		return r, fmt.Errorf("this needs git and a git checkout; without them, use allocgate compare: %w", err)
	}
	return r, nil
}

func open(ctx context.Context, dir string, env []string) (Repository, error) {
	git := proc.Command{Name: "git", Dir: dir, Env: env}
	out, err := git.Output(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix", "--git-common-dir")
	if err != nil {
		return Repository{}, err
	}
	lines := append(strings.Split(filepath.FromSlash(string(out)), "\n"), "", "", "")
	r := Repository{Top: lines[0], gitDir: lines[1], Prefix: filepath.Clean(lines[2]), commonDir: lines[3]}
	if !filepath.IsAbs(r.commonDir) {
		r.commonDir = filepath.Join(r.Top, r.Prefix, r.commonDir)
	}
	return r, nil
}

// Sparse reports whether the checkout holds only a part of the repository.
func (r Repository) Sparse(ctx context.Context) bool {
	setting, _ := r.git(ctx, "config", "--type=bool", "core.sparseCheckout") // It fails if unset.
	return setting == "true"
}

func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	return r.gitIn(ctx, r.Top, nil, args...)
}

// Without these, git would write into the repository, run its hooks, or run LFS.
var readOnly = []string{
	"--no-optional-locks", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false",
	"-c", "core.hooksPath=" + os.DevNull,
	"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false",
}

func (r Repository) gitIn(ctx context.Context, workTree string, env []string, args ...string) (string, error) {
	git := proc.Command{Name: "git", Dir: workTree, Env: append(env, "GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+workTree)}
	out, err := git.Output(ctx, slices.Concat(readOnly, args)...)
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
