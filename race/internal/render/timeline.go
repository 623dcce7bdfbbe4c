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
	switch {
	case a.HTTP != nil:
		return fmt.Sprintf("attempt %d: %s -> %s", n, request(a.HTTP), response(a))
	case s.Ended && n > s.AttemptsAtEnd:
		return fmt.Sprintf("attempt %d starts on the ended context", n)
	case a.Succeeds:
		return fmt.Sprintf("attempt %d succeeds", n)
	}
	return fmt.Sprintf("attempt %d fails", n)
}

func request(e *record.Exchange) string {
	text := fmt.Sprintf("%s %.60s", e.Method, e.URL)
	if e.Body.Size > 0 {
		text += fmt.Sprintf(", %d bytes", e.Body.Size)
	}
	if e.Key != "" {
		text += fmt.Sprintf(", key %.40q", e.Key)
	}
	return text
}

func response(a record.Attempt) string {
	switch {
	case a.HTTP.Unsent != "":
		return "not sent"
	case !a.Over:
		return "no reply yet"
	}
	reply := a.HTTP.Reply
	reply.RetryAfter = a.HTTP.RetryAfter
	if a.HTTP.Open {
		return reply.String() + ", never closed"
	}
	return reply.String()
}
