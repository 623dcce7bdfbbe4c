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

// BenchmarkSpeed times retryvet and go vet on the same packages, just edited, with their
// dependencies cached. The ratios are to go vet's time: wall clock, and processor.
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
	wall, cpu := make([]time.Duration, len(commands)), make([]time.Duration, len(commands))
	for b.Loop() {
		for range roundsPerOp {
			for i, command := range commands {
				elapsed, used := timeAfterEdit(b, dir, command)
				wall[i], cpu[i] = wall[i]+elapsed, cpu[i]+used
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(wall[1].Seconds()/wall[0].Seconds(), "retryvet/vet")
	b.ReportMetric(cpu[1].Seconds()/cpu[0].Seconds(), "retryvet-cpu/vet")
	b.ReportMetric(wall[2].Seconds()/wall[0].Seconds(), "vettool/vet")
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

func timeAfterEdit(b *testing.B, dir string, command []string) (wall, cpu time.Duration) {
	for _, subject := range speedSubjects {
		name := filepath.Base(subject)
		edit := fmt.Sprintf("package %s\n\nconst editedAt = %d\n", name, time.Now().UnixNano())
		writeFile(b, filepath.Join(dir, name, "edit.go"), edit)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", command, err, out)
	}
	return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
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
