package gitref

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// checkout runs a shell script in a new repository, and copies HEAD^ out of the
// directory that it ends in. That must leave every file under .git as it was.
func checkout(t *testing.T, script string) (c *Copy, read func(string) string) {
	t.Helper()
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "GIT_") {
			t.Setenv(name, "") // so that it is restored
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	sh := exec.CommandContext(t.Context(), "sh", "-ec", `
		git config --global user.name test; git config --global user.email test@example.com
		git config --global protocol.file.allow always; git config --global uploadpack.allowFilter true
		commit() { git add -A; git commit -q --allow-empty -m test; }
		top=$PWD; git init -q up; cd up
		`+script+"\npwd")
	sh.Dir, sh.Stderr = t.TempDir(), t.Output()
	dir, err := sh.Output()
	if err != nil {
		t.Fatal(err)
	}
	repo, err := open(t.Context(), strings.TrimSpace(string(dir)), nil)
	if err != nil {
		t.Fatal(err)
	}
	before, dest := listing(t, repo.gitDir), filepath.Join(t.TempDir(), "base")
	if c, err = repo.Export(t.Context(), "HEAD^", dest, filepath.Join(t.TempDir(), "git")); err != nil {
		t.Fatal(err)
	}
	if after := listing(t, repo.gitDir); after != before {
		t.Errorf(".git changed from\n%s\nto\n%s", before, after)
	}
	return c, func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dest, name)) // A missing file reads as "".
		return string(text)
	}
}

func listing(t *testing.T, dir string) string {
	var list strings.Builder
	if err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			fmt.Fprintln(&list, path, info.Size())
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return list.String()
}

func TestTheBaseGetsIgnoredFiles(t *testing.T) {
	_, read := checkout(t, `printf '*.json\nvendor\n' >.gitignore; mkdir -p p/testdata vendor; printf old >p/p.go; commit
		printf new >p/p.go; commit; printf corpus >p/testdata/big.json; printf new >vendor/modules.txt`)
	if got := []string{read("p/p.go"), read("p/testdata/big.json"), read("vendor/modules.txt")}; !slices.Equal(got, []string{"old", "corpus", ""}) {
		t.Errorf("got %q", got)
	}
}

func TestTheBaseHasLFSContentWhereTheWorkingTreeHas(t *testing.T) {
	hash := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	pointer := func(content string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + hash(content) + "\nsize 3\n"
	}
	stored := ".git/lfs/objects/" + hash("old")[:2] + "/" + hash("old")[2:4]
	c, read := checkout(t, fmt.Sprintf(`echo '*.bin filter=lfs' >.gitattributes
		printf '%s' | tee pointer.bin >same.bin; printf '%s' >stored.bin; printf '%s' >absent.bin; commit; commit
		mkdir -p %s; printf old >%[4]s/%s; printf one >same.bin; printf new | tee stored.bin >absent.bin
		git config filter.lfs.smudge false; git config filter.lfs.clean false; git config filter.lfs.required true`,
		pointer("one"), pointer("old"), pointer("two"), stored, hash("old")))
	for name, want := range map[string]string{"pointer.bin": pointer("one"), "same.bin": "one", "stored.bin": "old", "absent.bin": "new"} {
		if got := read(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	edited, _, err := c.Changed(t.Context())
	if err != nil || !slices.Equal(edited, []string{"absent.bin", "stored.bin"}) || len(c.Notes) != 1 {
		t.Errorf("changed %q, %v, with notes %q", edited, err, c.Notes)
	}
}

func TestASubmoduleThatLacksTheBasesCommitIsLeftOut(t *testing.T) {
	c, read := checkout(t, `git init -q ../theme; (cd ../theme; commit); git submodule -q add "file://$top/theme" theme
		printf old >p.go; commit; (cd ../theme; commit; commit); git -C theme pull -q; commit; cd ..
		git clone -q --depth 2 "file://$top/up" ci; cd ci; git submodule -q update --init --depth 1`)
	if read("p.go") != "old" || len(c.Notes) != 1 {
		t.Errorf("p.go is %q, with notes %q", read("p.go"), c.Notes)
	}
}

func TestAPartialCloneDoesNotGrow(t *testing.T) {
	_, read := checkout(t, `printf old >p.go; commit; printf new >p.go; commit; cd ..
		git clone -q --filter=blob:none "file://$top/up" ci; cd ci`)
	if got := read("p.go"); got != "old" {
		t.Errorf("p.go is %q", got)
	}
}
