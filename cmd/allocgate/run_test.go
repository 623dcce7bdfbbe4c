package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The subject is in a nested module, and edits go in at its two marks.
const (
	subjectFile = "svc/label/label.go"
	subject     = `package label

import "testing"

var (
	Sink  []byte
	Small *int8
	Table [][]byte
)

func SetUp(b *testing.B) {
	// set-up
}

func Print(i int) {
	// operation
	Sink = make([]byte, 64)
}
`
	subjectBenchmarks = `package label

import (
	"fmt"
	"testing"
)

func BenchmarkPrint(b *testing.B) {
	b.Run("size (a|b)-100", func(b *testing.B) {
		fmt.Print("chatter")
		SetUp(b)
		for i := range b.N {
			Print(i)
		}
	})
}
`
	quickRun = "run -base HEAD -count 3 -benchtime 2000x"
)

func command(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func commit(t *testing.T) {
	command(t, "git", "add", "-A")
	command(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-qm", "test")
}

// scratchRepository enters a new repository, and returns a function that edits the subject.
func scratchRepository(t *testing.T) (edit func(mark, code string)) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("allocgate run needs git")
	}
	top, temp := t.TempDir(), t.TempDir()
	t.Chdir(top)
	t.Setenv("TMPDIR", temp)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("left in the temporary directory: %v", left)
		}
	})
	command(t, "git", "init", "-q")
	write(t, ".gitattributes", "*_test.go export-ignore\n")
	write(t, "svc/go.mod", "module example.com/svc\n\ngo 1.26\n")
	write(t, subjectFile, subject)
	write(t, "svc/label/label_test.go", subjectBenchmarks)
	commit(t)
	t.Chdir("svc/label")
	return func(mark, code string) {
		write(t, filepath.Join(top, subjectFile), strings.Replace(subject, mark, code, 1))
	}
}

func filesUnder(t *testing.T, dir string) string {
	var list strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&list, path, info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list.String()
}

func TestRunNamesTheLine(t *testing.T) {
	edit := scratchRepository(t)
	edit("// operation", "if i%1000 == 0 {\nSink = make([]byte, 64)\n}")
	before := filesUnder(t, "../..")
	out := expect(t, "", quickRun, exitRegression, subjectFile+":17 in label.Print: +0.001 allocs/op", "package 1 of 1", "Resolution")
	if strings.Contains(out, "label.go:19") {
		t.Errorf("the line that only moved is blamed:\n%s", out)
	}
	if after := filesUnder(t, "../.."); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}

	edit("// operation", "if i%1000 == 0 {\nSmall = new(int8)\n}")
	expect(t, "", quickRun, exitRegression, subjectFile+":17 in label.Print: ")
	edit("64", "128")
	expect(t, "", quickRun, exitRegression, "B/op", subjectFile+":17 in label.Print: a larger allocation, +64 B/op")
}

func TestRunPassesWhatIsNoRegression(t *testing.T) {
	edit := scratchRepository(t)
	expect(t, "", quickRun, exitPass, "PASS")
	edit("// operation\n\tSink = make([]byte, 64)", "grow()\n}\n\nfunc grow() {\nbuf := make([]byte, 64)\nSink = buf")
	expect(t, "", quickRun, exitPass)
	edit("// set-up", "for range 5000 {\nTable = append(Table, make([]byte, 99))\n}")
	expect(t, "", quickRun, exitPass, "set-up")
	edit("// set-up", "for range b.N / 100 {\nSink = make([]byte, 64)\n}\nb.ResetTimer()")
	expect(t, "", quickRun, exitPass)
}

func TestRunSaysWhatToDo(t *testing.T) {
	edit := scratchRepository(t)
	expect(t, "", "run -base nowhere", exitUnusable, `unknown ref "nowhere"`, "git fetch")
	expect(t, "", quickRun+" -race", exitUnusable, "-race changes")
	expect(t, "", quickRun+" ./typo", exitUnusable, "typo")
	expect(t, "", quickRun+" -bench Typo", exitUnusable, `matches -bench "Typo"`)

	edit("// operation", `panic("boom")`)
	expect(t, "", quickRun, exitUnusable, "failed in the working tree", "panic: boom")
	edit("// operation", "broken")
	commit(t)
	edit("", "")
	expect(t, "", quickRun, exitUnusable, "base HEAD does not build", "broken")

	top := strings.TrimSpace(command(t, "git", "rev-parse", "--show-toplevel"))
	t.Chdir(t.TempDir())
	expect(t, "", quickRun, exitUnusable, "needs git and a git checkout")
	command(t, "git", "clone", "-q", "--depth=1", "file://"+top, ".")
	expect(t, "", "run -base HEAD~1", exitUnusable, "shallow clone", "fetch-depth: 0")

	t.Setenv("GOFLAGS", "'-gcflags=all=-N -l'")
	expect(t, "", quickRun, exitUnusable, "-gcflags -N")
}

type cancelOn struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.text) {
		c.cancel()
	}
	return len(p), nil
}

func TestRunCleansUpWhenInterrupted(t *testing.T) {
	scratchRepository(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out strings.Builder
	exit := console{nil, &out, cancelOn{"package 1", cancel}}.main(ctx, strings.Fields(quickRun))
	if exit != exitUnusable || !strings.Contains(out.String(), "interrupted") {
		t.Errorf("exit %d\n%s", exit, &out)
	}
}

func TestCompareReadsRealOutputAndLocates(t *testing.T) {
	edit := scratchRepository(t)
	bench := func(flag string) string {
		return command(t, "go", "test", "-bench=.", "-benchmem", "-benchtime=1000x", flag)
	}
	write(t, "old", bench("-count=2"))
	edit("// operation", "Table = make([][]byte, 9)")
	expect(t, bench("-json"), "compare old -", exitRegression)
	expect(t, bench("-v"), "compare -locate old -", exitRegression, "label/label.go:16 in label.Print: 1 allocs/op")
}
