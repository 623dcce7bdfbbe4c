package drive

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing/synctest"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// driverFrames mark the goroutines in a bubble that belong to the check itself.
var driverFrames = []string{
	"testing/synctest.Test(", "testing/synctest.testingSynctestTest",
	"net/http.(*Server).Serve", "net/http.(*connReader).backgroundRead",
}

func isDriver(g goroutines.Stack) bool { return slices.ContainsFunc(driverFrames, g.Mentions) }

// subjectGoroutines returns the goroutines of the code under test in a bubble.
func subjectGoroutines(bubble string) []goroutines.Stack {
	return subjectsAmong(goroutines.All(), bubble)
}

func subjectsAmong(all []goroutines.Stack, bubble string) []goroutines.Stack {
	return slices.DeleteFunc(all, func(g goroutines.Stack) bool { return g.Bubble != bubble || isDriver(g) })
}

// stacksShow proves, on a goroutine of its own, that tracebacks are read rightly.
// If they were not, no leak would ever be found.
func stacksShow(bubble string) error {
	release := make(chan struct{})
	defer synctest.Wait()
	defer close(release)
	go func() { <-release }()
	synctest.Wait()
	waits := func(g goroutines.Stack) bool { return g.Durable && g.State == "chan receive" }
	if found := subjectGoroutines(bubble); bubble == "" || len(found) != 1 || !waits(found[0]) {
		return fmt.Errorf("the tracebacks of %s cannot be read; use a Go that retrylab knows", runtime.Version())
	}
	return nil
}

// firstStacks returns as many stacks as a message has room for.
func firstStacks(stacks []goroutines.Stack) string {
	var texts []string
	for _, g := range stacks[:min(len(stacks), 2)] {
		texts = append(texts, g.Text)
	}
	return strings.Join(texts, "\n")
}

func stopsTime(g goroutines.Stack) bool { return !g.Durable }

func waitsForLock(g goroutines.Stack) bool {
	return strings.HasPrefix(g.State, "sync.Mutex") || strings.HasPrefix(g.State, "sync.RWMutex")
}

func waitsOnSocket(g goroutines.Stack) bool { return g.State == "IO wait" }

var topFrame = regexp.MustCompile(`^.*\n(.*)\(.*\)\n\t(.*):(\d+)`)

// blockedInSelectAround reports whether the goroutine is blocked in a select that
// has the call in one of its cases. A blocked select shows the line of its
// keyword, so the call that came last is in a case if it is on a later line.
func blockedInSelectAround(goroutine string, call record.CallSite) bool {
	for _, g := range goroutines.All() {
		if g.ID != goroutine || g.State != "select" {
			continue
		}
		if frame := topFrame.FindStringSubmatch(g.Text); frame != nil {
			line, _ := strconv.Atoi(frame[3]) // The pattern takes only digits.
			return frame[1] == call.Function && line < call.Line
		}
	}
	return false
}
