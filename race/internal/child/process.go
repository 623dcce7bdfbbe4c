package child

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/shell"
)

// testVariable holds, in a child, the name of the test that it serves.
const testVariable = "RETRYLAB_CHILD_OF"

// startup is this process as it was before any test could change it.
var startup = readStartup()

type startupState struct {
	time          time.Time
	args, env     []string
	dir, childOf  string
	stdin, stdout *os.File
}

func readStartup() startupState {
	childOf := os.Getenv(testVariable)
	_ = os.Unsetenv(testVariable) // A process that the child's test starts is no child of ours.
	dir, _ := os.Getwd()          // Without one, the child inherits the current one.
	return startupState{time.Now(), slices.Clone(os.Args[1:]), os.Environ(), dir, childOf, os.Stdin, os.Stdout}
}

// process is a running child. It needs no goroutine between requests.
type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	output   io.ReadCloser
	lines    *bufio.Reader
}

func start(testName string) (*process, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, arguments(testName)...)
	cmd.Dir = startup.dir
	// The detector would otherwise sleep for a second on exit.
	cmd.Env = append(slices.Clone(startup.env),
		testVariable+"="+testName, "GORACE="+os.Getenv("GORACE")+" atexit_sleep_ms=0 halt_on_error=0")
	p := &process{cmd: cmd}
	if p.requests, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.output, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	cmd.Stderr, p.lines = cmd.Stdout, bufio.NewReader(p.output)
	return p, cmd.Start()
}

// arguments keeps the user's own flags, and sets package testing's back to their
// defaults, so that the child neither repeats tests nor overwrites a profile.
func arguments(testName string) []string {
	kept := []string{"test.short", "test.timeout", "test.gocoverdir"}
	flags := slices.Clone(startup.args[:max(len(startup.args)-flag.NArg(), 0)])
	flags = slices.DeleteFunc(flags, func(arg string) bool { return arg == "--" })
	flag.Visit(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "test.") && !slices.Contains(kept, f.Name) {
			flags = append(flags, "-"+f.Name+"="+f.DefValue)
		}
	})
	return slices.Concat(flags, []string{"-test.v", "-test.run=" + shell.Exactly(testName), "--"}, flag.Args())
}

// nextReply returns the zero reply if the child has ended. The output before the
// reply is bounded, and keeps its end, where a crash is told.
func (p *process) nextReply() (r reply, output string) {
	const mostOutput = 1 << 20
	var printed []byte
	for {
		line, err := p.lines.ReadBytes('\n')
		if text, marked := bytes.CutPrefix(line, []byte(replyMark)); marked && json.Unmarshal(text, &r) == nil {
			return r, string(printed)
		}
		if printed = append(printed, line...); len(printed) > 2*mostOutput {
			printed = slices.Clone(printed[len(printed)-mostOutput:])
		}
		if err != nil {
			return reply{}, string(printed)
		}
	}
}

// kill also closes the pipes, which a process that the child started may hold open.
func (p *process) kill() {
	_, _, _ = p.cmd.Process.Kill(), p.output.Close(), p.requests.Close() // It may have ended already.
}

// stop lets the child's test and TestMain clean up, and waits for it to end.
func (p *process) stop() {
	defer time.AfterFunc(startAllowance, p.kill).Stop()
	// Whether the child's own test passes is of no interest.
	_ = p.requests.Close()
	_, _ = io.Copy(io.Discard, p.lines)
	_ = p.cmd.Wait()
}
