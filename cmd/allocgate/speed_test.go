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
	harmless := func() { r.replace("subject.go", "total += n", "total = n + total") }

	// The rival runs for a set time whatever the change, so it is measured once.
	rival := sync.OnceValue(func() (total cost) {
		for _, edit := range []func(){func() {}, harmless} {
			edit()
			r.output("go", "test", "-run=^$", "-bench=.", "-benchtime=1x")
			side := costOf(b, r.command("go", "test", "-run=^$", "-bench=.", "-benchmem", "-count=6"), exitPass)
			total.seconds, total.cpuSeconds = total.seconds+side.seconds, total.cpuSeconds+side.cpuSeconds
		}
		return total
	})
	againstRival := func(exit int, edit func(), flags ...string) func(*testing.B) {
		return func(b *testing.B) {
			rival := rival()
			r.git("checkout", ".")
			edit()
			args := "run -base HEAD " + strings.Join(flags, " ")
			r.gate(exit, args)
			for b.Loop() {
				gate := costOf(b, r.allocgate(args), exit)
				report(b, map[string]float64{
					"gate-s": gate.seconds, "rival-s": rival.seconds, "x-faster": rival.seconds / gate.seconds,
					"gate-cpu-s": gate.cpuSeconds, "rival-cpu-s": rival.cpuSeconds, "x-less-cpu": rival.cpuSeconds / gate.cpuSeconds,
				})
			}
		}
	}
	b.Run("change=code", againstRival(exitPass, harmless))
	if _, err := exec.LookPath("valgrind"); err == nil {
		b.Run("change=code/flag=instructions", againstRival(exitPass, harmless, "-instructions"))
	}
	b.Run("change=regression", againstRival(exitRegression, func() {
		r.replace("subject.go", "json.Unmarshal(text, &back)", "json.Unmarshal(append([]byte(nil), text...), &back)")
	}))
	b.Run("change=docs", againstRival(exitPass, func() { r.write("README.md", "News.\n") }))
	b.Run("compare", func(b *testing.B) { againstBenchstat(b, r, 100_000) })
	b.Run("compareFew", func(b *testing.B) { againstBenchstat(b, r, 100) })
}

// againstBenchstat compares two logs of 1,000,000 lines, which hold so many benchmarks.
func againstBenchstat(b *testing.B, r *repo, benchmarks int) {
	const lines = 1_000_000
	// A child's peak memory starts at its parent's, so the logs are not kept in memory.
	for _, name := range []string{"old", "new"} {
		f, err := os.Create(filepath.Join(r.top, name))
		if err != nil {
			b.Fatal(err)
		}
		w := bufio.NewWriter(f)
		for i := range lines {
			_, _ = fmt.Fprintf(w, "BenchmarkCase/n=%d-2 \t 1000000\t %d.5 ns/op\t 64 B/op\t 2 allocs/op\n",
				i*benchmarks/lines, 100+i%7)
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
		gate := costOf(b, r.allocgate("compare old new"), exitPass)
		rival := costOf(b, r.command(strings.TrimSpace(string(benchstat)), "old", "new"), exitPass)
		report(b, map[string]float64{
			"gate-cpu-s": gate.cpuSeconds, "benchstat-cpu-s": rival.cpuSeconds, "cpu-ratio": gate.cpuSeconds / rival.cpuSeconds,
			"gate-MB": gate.peakMB, "benchstat-MB": rival.peakMB, "memory-ratio": gate.peakMB / rival.peakMB,
		})
	}
}

func report(b *testing.B, byUnit map[string]float64) {
	for unit, value := range byUnit {
		b.ReportMetric(value, unit)
	}
}

// cost is that of a command, with all its children.
type cost struct{ seconds, cpuSeconds, peakMB float64 }

func costOf(b *testing.B, cmd *exec.Cmd, wantExit int) cost {
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantExit {
		b.Fatalf("%v: want exit %d, got %v", cmd, wantExit, err)
	}
	state := cmd.ProcessState
	peakMB := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts in bytes
		peakMB /= 1024
	}
	return cost{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMB}
}
