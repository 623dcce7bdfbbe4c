package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// With this variable set, the test binary is allocgate. So each test of run has a
// process, a directory and an environment of its own.
const beAllocgate = "ALLOCGATE_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(beAllocgate) != "" {
		main()
	}
	os.Exit(m.Run())
}

// repo is a scratch git repository with one module, example.com/m.
type repo struct {
	testing.TB
	top  string
	dir  string // where commands run
	temp string
	env  []string
}

func newRepo(tb testing.TB) *repo {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	return newSerialRepo(tb)
}

func newSerialRepo(tb testing.TB) *repo {
	if _, err := exec.LookPath("git"); err != nil {
		tb.Skip("allocgate run needs git")
	}
	r := &repo{TB: tb, top: tb.TempDir(), temp: tb.TempDir()}
	r.dir = r.top
	// Under a git hook or in GitHub Actions, these would lead outside the test.
	r.env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GIT") })
	r.env = append(r.env, "TMPDIR="+r.temp, "GOFLAGS=", "GOWORK=", "GOPROXY=off", "GOMAXPROCS=2",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	r.git("init", "-q", "-b", "main")
	r.module(".", "m")
	return r
}

func (r *repo) write(name, text string) { write(r, filepath.Join(r.top, name), text) }

func (r *repo) read(name string) string {
	text, err := os.ReadFile(filepath.Join(r.top, name))
	if err != nil {
		r.Fatal(err)
	}
	return string(text)
}

func (r *repo) replace(name, old, text string) {
	r.Helper()
	if !strings.Contains(r.read(name), old) {
		r.Fatalf("no %q in %s", old, name)
	}
	r.write(name, strings.Replace(r.read(name), old, text, 1))
}

func (r *repo) module(dir, name string) {
	r.write(dir+"/go.mod", "module example.com/"+name+"\n\ngo 1.26\n")
}

const allocate = "Sink = make([]byte, 64)"

// op is an operation, before and after a change.
type op struct{ name, old, new string }

// writeOps gives each operation a benchmark and a file named after it, with its code
// on line 4. What stands before a | in the code goes on line 2. It returns a function
// that makes the change.
func (r *repo) writeOps(dir string, ops ...op) (change func()) {
	benchmarks := "package m\nimport \"testing\"\n"
	writeOp := func(name, code string) {
		imports, code, found := strings.Cut(code, "|")
		if !found {
			imports, code = "", imports
		}
		r.write(filepath.Join(dir, strings.ToLower(name)+".go"),
			fmt.Sprintf("package m\n%s\nfunc %s(i int) {\n%s\n}\n", imports, name, code))
	}
	for _, o := range ops {
		writeOp(o.name, o.old)
		benchmarks += fmt.Sprintf("func Benchmark%s(b *testing.B) { for i := range b.N { %[1]s(i) } }\n", o.name)
	}
	r.write(dir+"/sink.go", "package m\nvar Sink []byte\nvar N int\n")
	r.write(dir+"/m_test.go", benchmarks)
	return func() {
		for _, o := range ops {
			writeOp(o.name, o.new)
		}
	}
}

func (r *repo) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), name, args...)
	cmd.Dir, cmd.Env = r.dir, append(r.env, "PWD="+r.dir)
	return cmd
}

func (r *repo) output(name string, args ...string) string {
	r.Helper()
	out, err := r.command(name, args...).CombinedOutput()
	if err != nil {
		r.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func (r *repo) git(args ...string) string {
	r.Helper()
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	return strings.TrimSpace(r.output("git", append(identity, args...)...))
}

func (r *repo) commit() {
	r.git("add", "-A")
	r.git("commit", "--allow-empty", "-qm", "test")
}

func (r *repo) allocgate(args string, env ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		r.Fatal(err)
	}
	cmd := r.command(self, strings.Fields(args)...)
	cmd.Env = slices.Concat(cmd.Env, env, []string{beAllocgate + "=1"})
	return cmd
}

// quick makes runs as short as they can be.
const quick = "run -base HEAD -benchtime 1x"

// gate runs allocgate, and checks its exit code and that it cleaned up.
func (r *repo) gate(wantExit int, args string, env ...string) printed {
	r.Helper()
	cmd := r.allocgate(args, env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		r.Fatal(err)
	}
	if exit := cmd.ProcessState.ExitCode(); exit != wantExit {
		r.Errorf("allocgate %s: exit %d, want %d\n%s", args, exit, wantExit, out)
	}
	r.checkCleanedUp()
	return printed{r.TB, string(out)}
}

func (r *repo) checkCleanedUp() {
	r.Helper()
	if left, _ := os.ReadDir(r.temp); len(left) > 0 {
		r.Errorf("left in the temporary directory: %v", left)
	}
}

type printed struct {
	tb   testing.TB
	text string
}

func (p printed) says(wants ...string) printed { p.tb.Helper(); return p.check(true, wants) }
func (p printed) never(texts ...string)        { p.tb.Helper(); p.check(false, texts) }

func (p printed) check(wanted bool, texts []string) printed {
	p.tb.Helper()
	wrong := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return strings.Contains(p.text, text) == wanted
	})
	if len(wrong) > 0 {
		p.tb.Errorf("%q: present is %v, want %v, in\n%s", wrong, !wanted, wanted, p.text)
	}
	return p
}
