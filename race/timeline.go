package race

import (
	"fmt"
	"strings"
	"time"
)

const (
	timelineEvents = 9
	stackLines     = 16
)

// timeline tells what happened in a series, in virtual time.
func timeline(r *record) string {
	if r == nil {
		return ""
	}
	var events []string
	add := func(at time.Duration, what string) { events = append(events, fmt.Sprintf("  %12v  %s\n", at, what)) }
	endIf := func(now bool) {
		if now && r.ended {
			add(r.endedAt, "context ends: "+r.ctxErr.Error())
		}
	}

	endIf(r.attemptsAtEnd == 0)
	for i, a := range r.attempts {
		n := i + 1
		what := fmt.Sprintf("attempt %d", n)
		switch {
		case r.ended && n > r.attemptsAtEnd:
			what += " starts on the ended context"
		case n >= r.succeedAt:
			what += " succeeds"
		default:
			what += " fails"
		}
		add(a.start, what)
		endIf(n == r.attemptsAtEnd && a.cancelled)
		switch {
		case n < len(r.attempts):
			add(a.end, fmt.Sprintf("wait %v", r.attempts[n].start-a.end))
		case r.returned && r.returnedAt > a.end:
			add(a.end, fmt.Sprintf("wait %v", r.returnedAt-a.end))
		}
		endIf(n == r.attemptsAtEnd && !a.cancelled)
	}
	if r.returned {
		add(r.returnedAt, "loop returns "+result(r))
	}
	if skipped := len(events) - timelineEvents; skipped > 0 {
		events = append([]string{fmt.Sprintf("  %12s  (%d earlier events)\n", "...", skipped)}, events[skipped:]...)
	}

	if stack := r.stack + r.left; stack != "" {
		lines := strings.Split(strings.TrimSpace(stack), "\n")
		events = append(events, "  "+strings.Join(lines[:min(len(lines), stackLines)], "\n  ")+"\n")
	}
	return strings.Join(events, "")
}
