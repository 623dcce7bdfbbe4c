package leakcheck_test

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/trace"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/leakcheck"
)

// Each story fails its test or changes the process for good, so it gets a process.
var stories = []struct {
	name     string
	play     func(*testing.T)
	want     []string
	unwanted string
}{
	{"clean", func(t *testing.T) { leakcheck.Verify(t, func() {}) }, []string{"--- PASS"}, "leakcheck:"},
	{"leak", func(t *testing.T) { leakcheck.Verify(t, leak) },
		[]string{"--- FAIL", "left running", "blockUntil", "process_test.go"}, "originating from"},
	{"fatal", func(t *testing.T) { leakcheck.Verify(t, func() { t.Fatal("gave up") }) },
		[]string{"--- FAIL", "gave up"}, "leakcheck:"},
	{"leak, then fatal", func(t *testing.T) { leakcheck.Verify(t, func() { leak(); t.Fatal("gave up") }) },
		[]string{"--- FAIL", "gave up", "left running", "blockUntil"}, "SKIP"},
	{"leak, then panic", func(t *testing.T) { leakcheck.Verify(t, func() { leak(); panic("broke") }) },
		[]string{"panic: broke", "left running"}, "SKIP"},
	{"leak, then skip", func(t *testing.T) { leakcheck.Verify(t, func() { leak(); t.Skip("not here") }) },
		[]string{"--- SKIP", "left running"}, "FAIL"},
	{"leak, then panic, in parallel", func(t *testing.T) {
		t.Parallel()
		leakcheck.Verify(t, func() { leak(); panic("broke") }, leakcheck.OnlyLeft())
	}, []string{"panic: broke", "left running"}, "SKIP"},
	{"leak, then a later failure, in parallel", func(t *testing.T) {
		t.Parallel()
		leakcheck.Verify(t, leak, leakcheck.OnlyLeft())
		t.Error("a later failure")
	}, []string{"--- FAIL", "blockUntil", "a later failure"}, "SKIP"},
	{"counting in parallel", func(t *testing.T) {
		t.Parallel()
		leakcheck.Verify(t, func() { t.Log("was called") })
	}, []string{"--- FAIL", "pass leakcheck.OnlyLeft()"}, "was called"},
	{"signal", func(t *testing.T) { leakcheck.Verify(t, listenForSignals) },
		[]string{"--- FAIL", "started 1 goroutine", "still there", "os/signal.loop"}, "finished"},
	{"signal, only left", func(t *testing.T) {
		leakcheck.Verify(t, listenForSignals, leakcheck.OnlyLeft())
		goleak.VerifyNone(t) // It excuses the same goroutines.
	}, []string{"--- PASS"}, "leakcheck:"},
	{"tracing, only left", func(t *testing.T) {
		defer trace.Stop()
		leakcheck.Verify(t, func() {
			if err := trace.Start(io.Discard); err != nil {
				t.Fatal(err)
			}
		}, leakcheck.OnlyLeft())
	}, []string{"--- PASS"}, "leakcheck:"},
	{"beside a running cleanup", func(t *testing.T) {
		blockACleanup()
		leakcheck.Verify(t, func() {})
	}, []string{"--- PASS"}, "leakcheck:"},
}

func leak() { go blockUntil(nil) }

func listenForSignals() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	signal.Stop(signals)
}

// blockACleanup leaves a goroutine whose stack has ancestors, but no creator.
func blockACleanup() {
	running := make(chan struct{})
	runtime.AddCleanup(new([64]int), func(struct{}) { close(running); blockUntil(nil) }, struct{}{})
	runtime.GC()
	<-running
}

const storyVariable = "LEAKCHECK_TEST_STORY"

func TestStories(t *testing.T) {
	if name := os.Getenv(storyVariable); name != "" {
		for _, story := range stories {
			if story.name == name {
				story.play(t)
			}
		}
		return
	}
	for _, godebug := range []string{"tracebackancestors=0", "tracebackancestors=5"} {
		for _, story := range stories {
			t.Run(godebug+"/"+story.name, func(t *testing.T) {
				child := exec.Command(os.Args[0], "-test.run=^TestStories$", "-test.v")
				child.Env = append(os.Environ(),
					storyVariable+"="+story.name, "GODEBUG="+godebug, "GORACE=atexit_sleep_ms=0")
				output, err := child.CombinedOutput()
				for _, want := range story.want {
					if !strings.Contains(string(output), want) {
						t.Errorf("no %q in the output (%v):\n%s", want, err, output)
					}
				}
				if strings.Contains(string(output), story.unwanted) {
					t.Errorf("%q in the output:\n%s", story.unwanted, output)
				}
			})
		}
	}
}
