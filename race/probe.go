package race

import (
	"context"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// probeContext is the context that the loop gets. It passes calls on to a real
// one, except where a tie is being forced.
type probeContext struct {
	context.Context
	series *series
}

func (c *probeContext) Err() error {
	c.consulted(callSite{})
	return c.Context.Err()
}

func (c *probeContext) Done() <-chan struct{} {
	var pc [1]uintptr
	runtime.Callers(2, pc[:])
	frame, _ := runtime.CallersFrames(pc[:]).Next()
	if deaf := c.consulted(callSite{frame.Function, frame.Line}); deaf {
		return make(chan struct{})
	}
	return c.Context.Done()
}

// consulted runs at each call of Err, with no site, and of Done.
func (c *probeContext) consulted(site callSite) (deaf bool) {
	s := c.series
	s.exitIfAbandoned()
	var p plan
	var waiting, awake bool
	s.locked(func(r *record) {
		p, waiting = r.plan, s.waiting()
		awake = waiting && s.now() > r.lastAttemptEnd()
		if waiting && !awake && site.line > 0 {
			r.lastDoneCall = site
		}
	})
	aboutToBlock := waiting && !awake && site == p.doneCall
	switch {
	case p.experiment == tieAtNextCheck && awake:
		s.end()
	case p.experiment == tieBySlowDone && aboutToBlock:
		s.end()
		time.Sleep(p.after)
	}
	return p.experiment == tieByDeafSelect && aboutToBlock
}

var topFrame = regexp.MustCompile(`^.*\n(.*)\(.*\)\n\t.*:(\d+)`)

// blockedInSelectAround reports whether the goroutine is blocked in a select that
// has the call in one of its cases. A blocked select shows the line of its
// keyword, so the call that came last is in a case if it is on a later line.
func blockedInSelectAround(goroutine string, call callSite) bool {
	for _, g := range goroutines.All() {
		if frame := topFrame.FindStringSubmatch(g.Text); g.ID == goroutine && g.State == "select" && frame != nil {
			line, _ := strconv.Atoi(frame[2]) // The pattern takes only digits.
			return frame[1] == call.function && line < call.line
		}
	}
	return false
}

// stacksIn returns the stacks of the loop's goroutines in a bubble. It leaves out
// those in seen, if that is not nil, and adds the rest to it.
func stacksIn(bubble string, seen map[string]bool) string {
	var stacks []string
	for _, g := range goroutines.All() {
		ours := strings.Contains(g.Text, "testing/synctest.Test(") || strings.Contains(g.Text, "testing/synctest.testingSynctestTest")
		if g.Bubble != bubble || ours || seen[g.ID] {
			continue
		}
		if seen != nil {
			seen[g.ID] = true
		}
		stacks = append(stacks, g.Text)
	}
	return strings.Join(stacks[:min(len(stacks), 2)], "\n")
}
