//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRunEndsABenchmarkThatMisbehaves(t *testing.T) {
	r := newRepo(t)
	r.writeOps(".",
		op{"Hangs", `import "time"|time.Sleep(time.Hour)`, ""},
		op{"Floods", `import "os"|for line := make([]byte, 1<<20); ; { os.Stdout.Write(line) }`, ""},
		op{"Plants", `import "os"|println("::error::planted\n##[error]\x1b[2J"); os.Exit(1)`, ""})
	r.commit()
	r.gate(exitUnusable, quick+" -bench Hangs -timeout 2s").says("BenchmarkHangs", "-timeout of 2s")
	r.gate(exitUnusable, quick+" -bench Floods").says("BenchmarkFloods", "limit of 512 MB")
	r.gate(exitUnusable, quick+" -bench Plants").says("| ::error::planted").never("\n::", "##[", "\x1b")
}

func TestASignalEndsEveryProcess(t *testing.T) {
	r := newRepo(t)
	// The benchmark's own child holds a pipe open for as long as it lives.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	r.writeOps(".", op{"Op", `import "os/exec"|exec.Command("sh", "-c", "sleep 600 >\"$PIPE\"").Run()`, ""})
	r.write("report.md", "earlier")
	r.commit()

	var out strings.Builder
	cmd := r.allocgate(quick+" -o report.md", "PIPE="+pipe)
	cmd.Stdout = &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	held, err := os.Open(pipe) // waits for the child
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close() //nolint:errcheck // Only read.
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(held); err != nil { // waits for its end
		t.Fatal(err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitUnusable || !strings.Contains(out.String(), "interrupted") {
		t.Errorf("%v\n%s", cmd.ProcessState, &out)
	}
	if got := r.read("report.md"); got != "earlier" {
		t.Errorf("the earlier report is now %q", got)
	}
	r.checkCleanedUp()
}

func TestSidesThatCannotRunAtOnceTakeTurns(t *testing.T) {
	r := newRepo(t)
	r.writeOps(".", op{"Op", "", ""})
	// A fixed port behaves like this lock: whoever comes second fails.
	r.write("main_test.go", `package m
import ("os"; "testing"; "time")
func TestMain(m *testing.M) {
	if err := os.Mkdir(os.Getenv("LOCK"), 0o700); err != nil { panic(err) }
	defer os.Remove(os.Getenv("LOCK"))
	time.Sleep(200 * time.Millisecond)
	m.Run()
}
`)
	r.commit()
	r.replace("op.go", "func", "// A comment.\nfunc")
	r.gate(exitPass, quick, "LOCK="+filepath.Join(t.TempDir(), "lock"))
}
