package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// speedSubjects are packages of the standard library, some with retry loops, that compile
// outside it. They are copied, so that each run can be given source that no cache has seen.
var speedSubjects = []string{"net/rpc", "net/smtp", "net/textproto", "text/template/parse", "log/syslog", "go/printer"}

// BenchmarkSpeed times retryvet and go vet on the same packages, and gives ratios to go vet's time, of the wall clock
// and of the processor. Warm, the packages are just edited and their dependencies cached. Cold, nothing is cached.
func BenchmarkSpeed(b *testing.B) {
	commands := [][]string{
		{"go", "vet", "./..."},
		{retryvet, "./..."},
		{"go", "vet", "-vettool=" + retryvet, "./..."},
	}
	dir := copySubjects(b)
	for _, command := range commands {
		timeAfterEdit(b, dir, command) // Fills the caches for the dependencies.
	}
	const roundsPerOp = 3
	warm, cold := make([]cost, len(commands)), make([]cost, 2)
	var small, large, fewCases, manyCases cost
	for b.Loop() {
		for range roundsPerOp {
			for i, command := range commands {
				warm[i].add(timeAfterEdit(b, dir, command))
			}
		}
		for i := range cold {
			cold[i].add(timeIn(b, dir, commands[i], "GOCACHE="+b.TempDir()))
		}
		small.add(timeIn(b, manyRetries(b, 300), []string{retryvet, "-json", "."}))
		large.add(timeIn(b, manyRetries(b, 3000), []string{retryvet, "-json", "."}))
		fewCases.add(timeIn(b, interpreter(b, 50), []string{retryvet, "."}))
		manyCases.add(timeIn(b, interpreter(b, 500), []string{retryvet, "."}))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(warm[1].wall/warm[0].wall, "retryvet/vet")
	b.ReportMetric(warm[1].cpu/warm[0].cpu, "retryvet-cpu/vet")
	b.ReportMetric(warm[2].cpu/warm[0].cpu, "vettool-cpu/vet")
	b.ReportMetric(cold[1].cpu/cold[0].cpu, "cold-cpu/vet")
	b.ReportMetric(large.cpu/small.cpu, "tenfold-cpu/once")
	b.ReportMetric(manyCases.cpu/fewCases.cpu, "tenfold-loop-cpu/once")
}

// cost is in seconds.
type cost struct{ wall, cpu float64 }

func (c *cost) add(other cost) { c.wall, c.cpu = c.wall+other.wall, c.cpu+other.cpu }

// manyRetries writes one package, of n loops that each have two findings with fixes.
func manyRetries(b *testing.B, n int) string {
	text, err := os.ReadFile("testdata/upload/upload.go")
	if err != nil {
		b.Fatal(err)
	}
	head, function, _ := strings.Cut(string(text), "func upload")
	var source strings.Builder
	source.WriteString(head)
	for i := range n {
		fmt.Fprintf(&source, "// One more.\nfunc upload%d%s", i, function)
	}
	return newModule(b, map[string]string{"many.go": source.String()})
}

// interpreter writes one loop of n cases that share their variables, as in an encoder or a virtual machine.
func interpreter(b *testing.B, n int) string {
	var source strings.Builder
	source.WriteString(`package vm

type op struct{ kind, size int; next, end *op }

func run(at *op, out []byte, emit func([]byte, int) ([]byte, error)) (_ []byte, err error) {
	for depth := 0; ; {
		switch at.kind {
`)
	for i := range n {
		fmt.Fprintf(&source, `case %d:
			if at.size == 0 { depth++; at = at.end; break }
			if out, err = emit(out, at.size+depth); err != nil { return nil, err }
			at = at.next
		`, i)
	}
	source.WriteString("default:\nreturn out, nil\n}}}\n")
	return newModule(b, map[string]string{"vm.go": source.String()})
}

func copySubjects(b *testing.B) string {
	dir := b.TempDir()
	writeFile(b, filepath.Join(dir, "go.mod"), "module subjects\n\ngo 1.26\n")
	const format = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	files, err := exec.Command("go", append([]string{"list", "-f", format}, speedSubjects...)...).Output()
	if err != nil {
		b.Fatal(err)
	}
	for line := range strings.Lines(string(files)) {
		file := strings.TrimSpace(line)
		text, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		writeFile(b, filepath.Join(dir, filepath.Base(filepath.Dir(file)), filepath.Base(file)), string(text))
	}
	return dir
}

func timeAfterEdit(b *testing.B, dir string, command []string) cost {
	for _, subject := range speedSubjects {
		name := filepath.Base(subject)
		edit := fmt.Sprintf("package %s\n\nconst editedAt = %d\n", name, time.Now().UnixNano())
		writeFile(b, filepath.Join(dir, name, "edit.go"), edit)
	}
	return timeIn(b, dir, command)
}

func timeIn(b *testing.B, dir string, command []string, env ...string) cost {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", command, err, out)
	}
	return cost{time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
}

func writeFile(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		tb.Fatal(err)
	}
}
