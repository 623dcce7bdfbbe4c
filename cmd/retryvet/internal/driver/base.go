package driver

// This file drops the findings that an earlier commit has too.
//
// Changed lines will not do for that: a moved loop is all changed lines, and an edit to a helper makes a loop
// faulty without touching it. So the commit is checked too, and the findings are paired off by what they are:
//
//	1. the same rule, in a function of the same name, package and text
//	2. the same rule and text, wherever it is now and whatever it is called
//	3. the same rule, in a function of the same name and package, which was edited
//	4. the same rule, in a function of the same name, which was moved and edited
//
// Each old finding excuses one new one, so a copy of a faulty loop is reported.

import (
	"context"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Base is a commit to compare with.
type Base struct {
	// Top is the top of the work tree.
	Top, Commit string
}

// FindBase resolves a ref, or with "ref..." its merge base with HEAD.
func FindBase(ctx context.Context, dir, ref string) (Base, error) {
	top := WorkTree(ctx, dir)
	if top == "" {
		return Base{}, fmt.Errorf("-base needs git, and %s is in no work tree", dir)
	}
	args := []string{"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"}
	if branch, ok := strings.CutSuffix(ref, "..."); ok {
		args = []string{"merge-base", "--end-of-options", branch, "HEAD"}
	}
	commit, _, err := run(ctx, dir, nil, "git", args...)
	if err != nil {
		return Base{}, fmt.Errorf("-base %s names no commit here; a shallow clone may have to fetch it", ref)
	}
	return Base{top, strings.TrimSpace(commit)}, nil
}

// WorkTree returns the top of the git work tree that dir is in, or "".
func WorkTree(ctx context.Context, dir string) string {
	up, _, err := run(ctx, dir, nil, "git", "rev-parse", "--show-cdup")
	if err != nil {
		return ""
	}
	return filepath.Join(dir, strings.TrimSpace(up))
}

// DropOld takes the base's findings out of result. Where the base cannot be checked, they all count as new.
func (b Base) DropOld(ctx context.Context, req Request, result *Result) error {
	if len(result.Findings) == 0 {
		return nil
	}
	tree := filepath.Join(req.Scratch, "base", filepath.Base(b.Top))
	if _, err := os.Stat(tree); err != nil {
		if err := b.checkOut(ctx, tree); err != nil {
			return err
		}
	}
	inTree := func(path string) string {
		if below, err := filepath.Rel(b.Top, path); err == nil && filepath.IsAbs(path) {
			return filepath.Join(tree, below)
		}
		return path
	}
	old := req
	old.Dir, old.Log, old.Patterns = inTree(req.Dir), io.Discard, nil
	for _, pattern := range req.Patterns {
		old.Patterns = append(old.Patterns, inTree(pattern))
	}
	if _, err := os.Stat(old.Dir); err != nil {
		return nil // All of it is new.
	}
	before := Check(ctx, old)
	isOld := pairOff(identify(result.Findings, b.Top), identify(before.Findings, tree))
	var fresh []Finding
	for i, finding := range result.Findings {
		if !isOld[i] {
			fresh = append(fresh, finding)
		}
	}
	result.Findings, result.Old = fresh, len(result.Findings)-len(fresh)
	if len(fresh) > 0 && len(before.Problems) > 0 {
		_, _ = fmt.Fprintf(req.Log, "retryvet: some findings may be old, since not all of the base could be checked: %s\n", before.Problems[0])
	}
	return nil
}

// checkOut writes the commit's files, through an index of its own so that the repository is not touched.
func (b Base) checkOut(ctx context.Context, tree string) error {
	if err := os.MkdirAll(tree, 0o700); err != nil {
		return err
	}
	for _, args := range [][]string{{"read-tree", b.Commit}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(tree) + "/"}} {
		if _, complaints, err := run(ctx, b.Top, []string{"GIT_INDEX_FILE=" + tree + ".index"}, "git", args...); err != nil {
			return fmt.Errorf("%w: %s", err, complaints)
		}
	}
	// What a build needs and the commit lacks is lent from the work tree: ignored files, submodules, and the directories beside it.
	ignored, _, _ := run(ctx, b.Top, nil, "git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	submodules, _, _ := run(ctx, b.Top, nil, "git", "submodule", "--quiet", "foreach", `printf '%s\0' "$sm_path"`)
	lent := strings.Split(ignored+submodules, "\x00")
	beside, _ := os.ReadDir(filepath.Dir(b.Top))
	for _, entry := range beside {
		if entry.IsDir() && moduleOf(filepath.Join(b.Top, "..", entry.Name())) != "" {
			lent = append(lent, filepath.Join("..", entry.Name()))
		}
	}
	for _, path := range lent {
		if link := filepath.Join(tree, path); link != tree {
			if entries, err := os.ReadDir(link); err == nil && len(entries) == 0 {
				_ = os.Remove(link) // A submodule is checked out as an empty directory.
			}
			_ = os.Symlink(filepath.Join(b.Top, path), link)
		}
	}
	return nil
}

// identity is what a finding is, apart from where its lines are.
type identity struct{ rule, dir, function, text string }

func identify(findings []Finding, top string) []identity {
	identities := make([]identity, len(findings))
	for i, finding := range findings {
		id := identity{rule: finding.Category}
		id.dir, _ = filepath.Rel(top, filepath.Dir(finding.File))
		id.function, id.text = declarationAt(finding.File, finding.Line)
		identities[i] = id
	}
	return identities
}

// declarationAt returns the name of the function around a line, and the tokens of its body, with its name left out.
func declarationAt(filename string, line int) (name, text string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, nil, parser.SkipObjectResolution)
	if err != nil {
		return filepath.Base(filename), ""
	}
	for _, decl := range file.Decls {
		if fset.Position(decl.End()).Line < line {
			continue
		}
		var body ast.Node = decl
		own := ""
		if function, ok := decl.(*ast.FuncDecl); ok && function.Body != nil {
			if body, own, name = function.Body, function.Name.Name, function.Name.Name; function.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + own
			}
		}
		var printed strings.Builder
		_ = format.Node(&printed, token.NewFileSet(), body) // With no positions, the layout is lost too.
		words := strings.FieldsFunc(printed.String(), func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == '.' })
		return name, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == own }), " ")
	}
	return filepath.Base(filename), ""
}

// pairOff reports which of the new identities have a partner among the old.
func pairOff(now, before []identity) (isOld []bool) {
	isOld = make([]bool, len(now))
	for _, blur := range []func(identity) identity{
		func(id identity) identity { return id },
		func(id identity) identity { return identity{rule: id.rule, text: id.text} },
		func(id identity) identity { return identity{rule: id.rule, dir: id.dir, function: id.function} },
		func(id identity) identity { return identity{rule: id.rule, function: id.function} },
	} {
		for i, id := range now {
			if partner := slices.IndexFunc(before, func(old identity) bool { return blur(old) == blur(id) }); partner >= 0 && !isOld[i] {
				isOld[i], before = true, slices.Delete(before, partner, partner+1)
			}
		}
	}
	return isOld
}
