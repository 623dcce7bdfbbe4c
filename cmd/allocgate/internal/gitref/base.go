package gitref

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Base is the commit to compare with.
type Base struct {
	Commit string
	Ref    string // as given, or as chosen
	Note   string // a warning for the report
}

const deepen = "run git fetch --unshallow and fetch that branch, or set fetch-depth: 0 in actions/checkout"

// Resolve reads REF, or REF... for the merge base of REF and HEAD. An empty ref
// stands for the merge base with the remote's default branch.
func (r Repository) Resolve(ctx context.Context, ref string) (Base, error) {
	if ref == "" {
		branch, err := r.defaultBranch(ctx)
		if err != nil {
			return Base{}, err
		}
		ref = branch + "..."
	}
	left, right, wantsMergeBase := strings.Cut(ref, "...")
	commit, err := r.commit(ctx, cmp.Or(left, "HEAD"))
	if err != nil {
		return Base{}, err
	}
	base := Base{Commit: commit, Ref: ref}
	if !wantsMergeBase {
		if _, err := r.git(ctx, "merge-base", "--is-ancestor", commit, "HEAD"); err != nil && !r.shallow(ctx) { // A shallow clone cannot tell.
			base.Note = fmt.Sprintf("%s is not an ancestor of HEAD, so its own changes count too. "+
				"To compare with the merge base, pass -base %[1]s...", ref)
		}
		return base, nil
	}
	other, err := r.commit(ctx, cmp.Or(right, "HEAD"))
	if err != nil {
		return Base{}, err
	}
	switch base.Commit, err = r.git(ctx, "merge-base", commit, other); {
	case err == nil:
		return base, nil
	case r.shallow(ctx):
		return Base{}, fmt.Errorf("this shallow clone has no merge base for %s; %s", ref, deepen)
	}
	return Base{}, fmt.Errorf("there is no merge base for %s: the histories are unrelated", ref)
}

func (r Repository) commit(ctx context.Context, ref string) (string, error) {
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	switch {
	case err == nil:
		return commit, nil
	case r.shallow(ctx):
		return "", fmt.Errorf("this shallow clone has no commit %q; %s", ref, deepen)
	}
	return "", fmt.Errorf("unknown ref %q; check the name with git branch -a, "+
		"and run git fetch if it is on a remote", ref)
}

func (r Repository) shallow(ctx context.Context) bool {
	answer, _ := r.git(ctx, "rev-parse", "--is-shallow-repository") // It only chooses the advice.
	return answer == "true"
}

// defaultBranch asks no server. A clone records the branch; a CI checkout often
// does not, and then main or master is taken if only one of them is there.
func (r Repository) defaultBranch(ctx context.Context) (string, error) {
	listed, err := r.git(ctx, "remote")
	if err != nil {
		return "", err
	}
	remote := "origin"
	switch remotes := strings.Fields(listed); len(remotes) {
	case 0:
		return "", errors.New("this repository has no remote, so run needs -base, such as -base main... or -base HEAD")
	case 1:
		remote = remotes[0]
	}
	if branch, err := r.git(ctx, "symbolic-ref", "--short", "refs/remotes/"+remote+"/HEAD"); err == nil {
		return branch, nil
	}
	usual := slices.DeleteFunc([]string{remote + "/main", remote + "/master"}, func(branch string) bool {
		_, err := r.commit(ctx, "refs/remotes/"+branch)
		return err != nil
	})
	if len(usual) != 1 {
		return "", fmt.Errorf("the remote's default branch is not known here, so run needs -base, such as "+
			"-base main... or -base HEAD; or run git remote set-head %s --auto", remote)
	}
	return usual[0], nil
}

// IsHead reports whether the base is the commit that is checked out.
func (r Repository) IsHead(ctx context.Context, base Base) bool {
	head, err := r.commit(ctx, "HEAD")
	return err == nil && head == base.Commit
}
