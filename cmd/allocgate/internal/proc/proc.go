// Package proc runs the gate's child processes, so that none outlives it and none
// fills its memory with output.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Command is a program, and where it runs.
type Command struct {
	Name string
	Dir  string
	Env  []string // added to the gate's own
}

// Git sets these for a hook. They would point every child at the user's index.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}

// Run runs the program, and then ends any process that it left behind.
func (c Command) Run(ctx context.Context, stdout, stderr io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, c.Name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, stdout, stderr
	// Environ sets PWD to Dir, which is how a child sees a path through a link.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(hookVariables, name)
	}), c.Env...)
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = killGroup(cmd.Process) // The group is usually empty by now.
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // It succeeded, and a child of its own held the pipe.
		return nil
	}
	return err
}

// Output returns what the program prints. An error quotes its standard error.
func (c Command) Output(ctx context.Context, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	var stderr Excerpt
	if err := c.Run(ctx, &stdout, &stderr, args...); err != nil {
		return nil, fmt.Errorf("%w%s", err, stderr.Quote())
	}
	return stdout.Bytes(), nil
}

// Inherited returns a variable of the gate's environment as an entry for Env.
func Inherited(name string) string { return name + "=" + os.Getenv(name) }
