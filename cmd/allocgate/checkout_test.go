package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"go/version"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// These tests are about which code is built, and how.

func TestRunHonoursTheBuild(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Op", "", allocate}, op{"Long", "", ""})
	r.replace("m_test.go", "package m", "//go:build perf\n\npackage m")
	r.replace("m_test.go", "for i := range b.N { Long(i) }", `if testing.Short() { b.Skip("short") }`)
	r.commit()
	change()
	r.gate(exitRegression, quick+" -tags perf -gcflags=-B", "GOFLAGS=-short").says("op.go:4", "BenchmarkLong: skipped")
	r.gate(exitUnusable, quick+" -tags perf -gcflags=-nosuchflag").says("nosuchflag")

	r.gate(exitUnusable, quick+" -race").says("-race changes")
	for goflags, want := range map[string]string{
		"'-gcflags=all=-N -l'": "-gcflags -N", "-overlay=o.json": "-overlay names", "-cpu=1,4": "-cpu is not",
		"-coverpkg=./...": "-coverpkg changes", "-modfile=" + filepath.Join(r.top, "alt.mod"): "-modfile names",
	} {
		r.gate(exitUnusable, quick, "GOFLAGS="+goflags).says(want)
	}
}

func TestBaseIsNeverBuiltFromTheWorkingTree(t *testing.T) {
	r := newRepo(t)
	const callsLib = `import lib "example.com/lib"|lib.Op(i)`
	r.writeOps(".", op{"Op", callsLib, callsLib})
	r.module("lib", "lib")
	change := r.writeOps("lib", op{"Op", "", allocate})
	r.write(".gitignore", "go.work\n")
	lib := strconv.Quote(filepath.Join(r.top, "lib"))
	r.write("go.mod", r.read("go.mod")+"require example.com/lib v0.0.0\nreplace example.com/lib => "+lib+"\n")
	r.commit()
	change()
	r.gate(exitUnusable, quick).says("the base takes example.com/lib from the working tree", "[no-base]")

	r.write("go.work", "go 1.26\nuse .\nuse "+lib+"\n")
	r.gate(exitRegression, quick+" .").says("lib/op.go:4")
}

func TestRunInAHookOfASparseLinkedWorktree(t *testing.T) {
	r := newRepo(t)
	r.module("svc", "svc")
	r.writeOps("svc/in", op{"Op", "", ""})
	r.writeOps("svc/out", op{"Op", "", ""})
	r.commit()
	linked := filepath.Join(t.TempDir(), "linked")
	r.git("worktree", "add", "-q", linked)
	r.top, r.dir = linked, filepath.Join(linked, "svc")
	r.git("-C", linked, "sparse-checkout", "set", "svc/in")
	r.writeOps("svc/in", op{"Op", allocate, ""})

	gitDir := r.git("rev-parse", "--absolute-git-dir")
	r.gate(exitRegression, quick, "GIT_DIR="+gitDir, "GIT_INDEX_FILE="+filepath.Join(gitDir, "index")).
		says("svc/in/op.go:4", "outside the sparse checkout")
	if status := r.git("status", "--porcelain"); status != "M svc/in/op.go" {
		t.Errorf("git status says %q", status)
	}
}

func TestModuleCacheInsideTheCheckout(t *testing.T) {
	r := newRepo(t)
	const callsDep = `import "example.com/dep"|dep.Op()`
	r.writeOps(".", op{"Op", callsDep, callsDep})
	r.write("go.mod", r.read("go.mod")+"require example.com/dep v1.0.0\n")

	proxy := t.TempDir()
	const gomod = "module example.com/dep\n"
	write(t, proxy+"/example.com/dep/@v/v1.0.0.mod", gomod)
	write(t, proxy+"/example.com/dep/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, text := range map[string]string{
		"go.mod": gomod, "dep.go": "package dep\nfunc Op() {}\n",
		"dep_test.go": "package dep\nfunc BenchmarkDep(b *testing.B) {}\n",
	} {
		file, _ := archive.Create("example.com/dep@v1.0.0/" + name) // A buffer cannot fail.
		_, _ = file.Write([]byte(text))
	}
	_ = archive.Close()
	write(t, proxy+"/example.com/dep/@v/v1.0.0.zip", zipped.String())
	goroot := strings.TrimSpace(r.output("go", "env", "GOROOT"))
	r.env = append(r.env, "GOMODCACHE="+filepath.Join(r.top, "cache")+"/", "GOPROXY=file://"+filepath.ToSlash(proxy),
		"GOSUMDB=off", "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local",
		"PATH="+filepath.Join(goroot, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	r.output("go", "get", "example.com/dep@v1.0.0")
	r.write(".git/info/exclude", "cache\n")
	r.commit()
	r.write(".git/info/exclude", "")
	r.gate(exitPass, quick).never("nested module")
}

func TestRunFindsTheBase(t *testing.T) {
	r := newRepo(t)
	change := r.writeOps(".", op{"Op", allocate, ""})
	r.commit()
	r.git("branch", "topic")
	change()
	r.commit()
	r.git("checkout", "-q", "topic")

	r.gate(exitPass, "run -base main...").says("no function changed")
	r.gate(exitRegression, "run -benchtime 1x -base main").says("main is not an ancestor of HEAD", "-base main...")
	r.gate(exitUnusable, "run").says("needs -base", "has no remote").never("set-head")
	r.gate(exitUnusable, "run -base nowhere").says(`unknown ref "nowhere"`, "git fetch")

	origin := r.top
	r.dir = t.TempDir()
	r.gate(exitUnusable, quick).says("needs git and a git checkout")
	r.git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+origin, ".")
	r.gate(exitUnusable, "run -base HEAD~1").says("shallow clone", "fetch-depth: 0")
	r.git("remote", "set-head", "origin", "main")
	r.git("fetch", "-q", "--unshallow")
	r.gate(exitUnusable, "run").says("is HEAD itself and the tree is clean", "give -base")
	r.git("commit", "--allow-empty", "-qm", "test")
	r.gate(exitPass, "run").says("Base origin/main... (")
}

func TestRunSaysWhatDoesNotWork(t *testing.T) {
	r := newRepo(t)
	r.writeOps(".", op{"Op", `panic("boom")`, ""})
	r.commit()
	r.gate(exitUnusable, quick+" ./typo").says("typo")
	r.gate(exitUnusable, quick).says("BenchmarkOp of example.com/m failed in the working tree", "panic: boom")
	r.gate(exitUnusable, quick+" -bench Typo").says(`matches -bench "Typo"`)
}

// Package testing goes on, and can exit with 0, while a panic is still being printed.
func TestAPanicThatIsSlowToPrintIsNoPass(t *testing.T) {
	r := newRepo(t)
	const panics = `import "time"; type slow struct{}; func (slow) Error() string { time.Sleep(time.Second); return "boom" }|panic(slow{})`
	r.writeOps(".", op{"Op", panics, ""})
	r.commit()
	r.gate(exitUnusable, quick).says("BenchmarkOp of example.com/m failed in the working tree", "panic: boom")
}

func TestAGoThatIsTooOldIsRefusedByName(t *testing.T) {
	r := newRepo(t)
	r.commit()
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho '{\"GOVERSION\":\"go1.20.14\"}'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	r.gate(exitUnusable, quick, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH")).
		says("go1.20.14 is too old", "needs "+harness.OldestGo+" or later")
}

// A toolchain must be downloaded and compile its standard library, so this test is run on request.
func TestOtherGoReleases(t *testing.T) {
	const variable = "ALLOCGATE_TEST_TOOLCHAINS"
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a list such as %q", variable, harness.OldestGo+".13 go1.24.0")
	}
	for toolchain := range strings.FieldsSeq(os.Getenv(variable)) {
		t.Run(toolchain, func(t *testing.T) {
			r := newRepo(t)
			r.env = append(r.env, "GOTOOLCHAIN="+toolchain, "GOPROXY="+os.Getenv("GOPROXY"))
			r.write("go.mod", "module example.com/m\n\ngo 1.16\n")
			change := r.writeOps(".", op{"Rare", "", "if i%1000 == 0 { " + allocate + " }"}, op{"Same", allocate, allocate})
			loop := "i := 0; i < b.N; i++"
			if version.Compare(toolchain, "go1.24") >= 0 {
				loop = "i := 0; b.Loop(); i++"
			}
			r.write("m_test.go", strings.ReplaceAll(r.read("m_test.go"), "i := range b.N", loop))
			r.commit()
			change()
			r.gate(exitRegression, quick).says("in 1 of 2 gated", "ran 1 of 1 changed", "rare.go:4 in m.Rare: +0.001", "with "+toolchain)
		})
	}
}

func TestPathsThatLeaveTheCheckoutOrLeadBackIn(t *testing.T) {
	r := newRepo(t)
	sibling := filepath.Join("..", filepath.Base(t.TempDir()))
	r.module(sibling, "lib")
	r.writeOps(sibling, op{"Op", "", ""})
	r.write("go.mod", r.read("go.mod")+"require example.com/lib v0.0.0\nreplace example.com/lib => "+sibling+"\n")
	const callsLib = `import lib "example.com/lib"|lib.Op(i)`
	r.writeOps(".", op{"Op", callsLib, ""})
	r.write("op.txt", r.read("op.go"))
	link := filepath.Join(r.top, "op.go")
	if err := errors.Join(os.Remove(link), os.Symlink(filepath.Join(r.top, "op.txt"), link)); err != nil {
		t.Fatal(err)
	}
	r.commit()
	r.replace("op.txt", "lib.Op(i)", "lib.Op(i); "+allocate)
	r.gate(exitRegression, quick).says("op.go:4")
}
