package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

const (
	mostEvents = 9
	stackLines = 16
)

// timeline tells what happened in a series, in virtual time.
func timeline(subject record.Subject, s *record.Series) string {
	if s == nil {
		return ""
	}
	var events []string
	add := func(at time.Duration, what string) { events = append(events, fmt.Sprintf("  %12v  %s\n", at, what)) }
	addEndIf := func(now bool) {
		if now && s.Ended {
			add(s.EndedAt, "context ends: "+s.EndText())
		}
	}

	if s.FarDeadline {
		add(0, "context has a deadline, far off")
	}
	addEndIf(s.AttemptsAtEnd == 0)
	for i, a := range s.Attempts {
		n := i + 1
		add(a.Start, attempt(s, n))
		addEndIf(n == s.AttemptsAtEnd && a.Cancelled)
		switch {
		case n < len(s.Attempts):
			add(a.End, fmt.Sprintf("wait %v", s.Wait(n)))
		case s.Returned && s.WaitAfterLast() > 0:
			add(a.End, fmt.Sprintf("wait %v", s.WaitAfterLast()))
		}
		addEndIf(n == s.AttemptsAtEnd && !a.Cancelled)
	}
	if s.Returned {
		add(s.ReturnedAt, fmt.Sprintf("%s returns %v", subject, s.Result))
	}
	if skipped := len(events) - mostEvents; skipped > 0 {
		events = append([]string{fmt.Sprintf("  %12s  (%d earlier events)\n", "...", skipped)}, events[skipped:]...)
	}
	return strings.Join(events, "") + Excerpt(s.Stack+s.Left, stackLines)
}

func attempt(s *record.Series, n int) string {
	a := s.Attempts[n-1]
	var took string
	if s.TimeAt(n) > 0 && a.End > a.Start {
		took = fmt.Sprintf(" after %v", a.End-a.Start)
	}
	switch {
	case a.Detail != nil:
		return fmt.Sprintf("attempt %d: %s%s", n, a.Detail.Describe(a), took)
	case s.Ended && n > s.AttemptsAtEnd:
		return fmt.Sprintf("attempt %d starts on the ended context", n)
	case a.CutShort && a.End == a.Start:
		return fmt.Sprintf("attempt %d starts on a context of the loop's own that has ended", n)
	case a.CutShort:
		return fmt.Sprintf("attempt %d is ended by the loop%s", n, took)
	case a.Succeeds, s.OddAt(n).Succeeds:
		return fmt.Sprintf("attempt %d succeeds%s", n, took)
	case s.FailureAt(n) != nil:
		return fmt.Sprintf("attempt %d fails with %v%s", n, s.FailureAt(n), took)
	}
	return fmt.Sprintf("attempt %d fails%s", n, took)
}
