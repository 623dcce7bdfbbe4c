// Package callgrind starts a program under valgrind's callgrind tool, and reads what
// it counted. valgrind runs the program on a simulated processor, so the counts need
// no hardware counters, and a busy machine does not move them.
package callgrind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

const outputPrefix = "callgrind."

// ErrDoesNotRun is in every error that is valgrind's own, and no fault of the program.
var ErrDoesNotRun = errors.New("counting instructions needs valgrind on PATH, and it does not run here")

// Check returns an error unless the valgrind on PATH has the tool.
func Check(ctx context.Context) error {
	if _, err := (proc.Command{Name: "valgrind"}).Output(ctx, "--command-line-only=yes", "--tool=callgrind", "--version"); err != nil {
		return DoesNotRun(err)
	}
	return nil
}

// DoesNotRun adds to a failure of valgrind how to get one that works.
func DoesNotRun(cause error) error {
	return fmt.Errorf("%w: %w\n"+
		"Install it with apt-get install valgrind, or from conda-forge. Without -instructions, the gate does not need it", ErrDoesNotRun, cause)
}

// Wrap returns the command and the arguments that run a Go program under
// callgrind, with its output in dir. Nothing is counted until the program asks for it.
func Wrap(program proc.Command, args []string, dir string) (valgrind proc.Command, _ []string) {
	valgrind = proc.Command{Name: "valgrind", Dir: program.Dir}
	valgrind.Env = append(append(valgrind.Env, program.Env...),
		"GOMAXPROCS=1", // valgrind runs one thread at a time, so more would only spin.
		"GODEBUG="+strings.Join([]string{
			os.Getenv("GODEBUG"),
			"asyncpreemptoff=1",  // callgrind loses its way in Go's signal handler.
			"gcshrinkstackoff=1", // A stack would have to grow again after each collection.
			"adaptivestackstart=0",
			"cpu.erms=off", // valgrind counts REP STOSB once for each byte.
		}, ","))
	return valgrind, append([]string{
		"--command-line-only=yes", // and no .valgrindrc
		"--tool=callgrind", "--quiet", "--vgdb=no",
		"--fair-sched=yes", // or a busy thread starves the rest
		"--instr-atstart=no",
		"--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--combine-dumps=yes",
		// %p keeps a forked child from writing over its parent's file.
		"--callgrind-out-file=" + filepath.Join(strings.ReplaceAll(dir, "%", "%%"), outputPrefix+"%p"),
		program.Name,
	}, args...)
}
