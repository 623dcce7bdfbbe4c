//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// BenchmarkSpeed measures the gate against what it replaces, with a warm build cache.
func BenchmarkSpeed(b *testing.B) {
	r := newRepo(b)
	if err := os.CopyFS(r.top, os.DirFS("testdata/subject")); err != nil {
		b.Fatal(err)
	}
	r.commit()
	goTest := func(flags ...string) { r.output("go", append([]string{"test", "-run=^$", "-bench=."}, flags...)...) }
	editCode := func() { r.replace("subject.go", "total += n", "total = n + total") }

	// The rival does the same work whatever the change, so it is measured once.
	rival := sync.OnceValue(func() (took time.Duration) {
		for _, edit := range []func(){func() {}, editCode} {
			edit()
			goTest("-benchtime=1x")
			start := time.Now()
			goTest("-benchmem", "-count=6")
			took += time.Since(start)
		}
		return took
	})
	againstRival := func(edit func()) func(*testing.B) {
		return func(b *testing.B) {
			rival := rival()
			r.git("checkout", ".")
			edit()
			r.gate(exitPass, "run -base HEAD")
			for b.Loop() {
				r.gate(exitPass, "run -base HEAD")
			}
			gate := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(gate, "gate-s")
			b.ReportMetric(rival.Seconds(), "rival-s")
			b.ReportMetric(rival.Seconds()/gate, "x-faster")
		}
	}
	b.Run("change=code", againstRival(editCode))
	b.Run("change=docs", againstRival(func() { r.write("README.md", "News.\n") }))
	b.Run("compare", func(b *testing.B) { againstBenchstat(b, r) })
}

// againstBenchstat compares two logs of 1,000,000 lines: ten samples of each benchmark.
func againstBenchstat(b *testing.B, r *repo) {
	// A child's peak memory starts at its parent's, so the logs are not kept in memory.
	for _, name := range []string{"old", "new"} {
		f, err := os.Create(filepath.Join(r.top, name))
		if err != nil {
			b.Fatal(err)
		}
		w := bufio.NewWriter(f)
		for i := range 1_000_000 {
			_, _ = fmt.Fprintf(w, "BenchmarkCase/n=%d-2 \t 1000000\t %d.5 ns/op\t 64 B/op\t 2 allocs/op\n", i/10,
				100+i%7)
		}
		if err := errors.Join(w.Flush(), f.Close()); err != nil {
			b.Fatal(err)
		}
	}
	benchstat, err := exec.CommandContext(b.Context(), "go", "tool", "-n", "benchstat").Output()
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		gateCPU, gateMB := cost(b, r.allocgate("compare old new"))
		rivalCPU, rivalMB := cost(b, r.command(strings.TrimSpace(string(benchstat)), "old", "new"))
		for unit, value := range map[string]float64{
			"gate-cpu-s": gateCPU, "benchstat-cpu-s": rivalCPU, "cpu-ratio": gateCPU / rivalCPU,
			"gate-MB": gateMB, "benchstat-MB": rivalMB, "memory-ratio": gateMB / rivalMB,
		} {
			b.ReportMetric(value, unit)
		}
	}
}

func cost(b *testing.B, cmd *exec.Cmd) (cpuSeconds, peakMB float64) {
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v", cmd, err)
	}
	state := cmd.ProcessState
	peakMB = float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts in bytes
		peakMB /= 1024
	}
	return (state.UserTime() + state.SystemTime()).Seconds(), peakMB
}
