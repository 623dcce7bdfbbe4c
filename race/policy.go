package race

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Policy is what a loop was seen to do. These are choices and not rules, so a test
// asserts the ones that it means.
type Policy struct {
	// Attempts is the most that a series made before it gave up. It is 0 if no limit
	// was seen, in 20,000 attempts or in 200 years of waiting.
	Attempts int
	// Waits holds each wait, over many series: Waits[0] follows the first attempt.
	// With no limit, it holds up to the first 64.
	Waits []Span

	// LastErrorOnExhaustion and LastErrorOnCancel say whether the error that the
	// loop returns then leads, by [errors.Is], to that of its last attempt.
	LastErrorOnExhaustion, LastErrorOnCancel Fact
	// CauseOnCancel says whether it leads to [context.Cause] after a cancel in a wait.
	CauseOnCancel Fact
	// RetriesTimeout says whether an attempt that fails with
	// [context.DeadlineExceeded], while the caller's context lives, is retried.
	RetriesTimeout Fact
	// LaterCallsAlike says whether later calls make the attempts and waits of the
	// first. They do not behind a budget, or with a backoff that is never reset.
	LaterCallsAlike Fact
}

// Span is the shortest and the longest that a wait was.
type Span struct{ Min, Max time.Duration }

// Fact is a yes or no that a loop may have had no occasion to show.
type Fact string

// The values of a [Fact].
const (
	Yes     Fact = "yes"
	No      Fact = "no"
	NotSeen Fact = "not seen"
)

// Observe runs the loop in virtual time and returns its policy. It judges no rule.
// If the loop cannot be run so, it fails the test. Of an [Intent] it takes only what
// says how to drive the loop: Retries and Consumer.
func Observe(t *testing.T, loop Loop, opts ...Option) (p Policy) {
	t.Helper()
	c := loopCheck(t, loop, opts)
	for _, rule := range c.rules {
		if rule.Is("as-intended") && !rule.Is("as-intended/retries") && !rule.Is("as-intended/consumer") {
			t.Fatalf("race.Observe judges no rule, so %s would go unchecked; use race.Check", rule.Name)
		}
	}
	c.rules = nil
	c.run(t, func(e *record.Evidence) {
		t.Helper()
		if why := hindrance(e); why != "" {
			t.Fatal("undecided: " + why)
		}
		p = policyOf(e.Series)
	})
	return p
}

// String returns one length, or a range such as "50ms..150ms" with three digits of each.
func (s Span) String() string {
	if s.Min == s.Max {
		return s.Min.String()
	}
	return fmt.Sprint(s.Min.Round(record.UnitOfDigits(s.Min, 3)), "..", s.Max.Round(record.UnitOfDigits(s.Max, 3)))
}

// String returns the policy as a short table.
func (p Policy) String() string {
	attempts := fmt.Sprint(p.Attempts)
	if p.Attempts == 0 {
		attempts = "no limit seen"
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range [][2]string{
		{"attempts", attempts},
		{"waits", listWaits(p.Waits)},
		{"last error on exhaustion", string(p.LastErrorOnExhaustion)},
		{"last error on cancel", string(p.LastErrorOnCancel)},
		{"cause on cancel", string(p.CauseOnCancel)},
		{"retries a timeout", string(p.RetriesTimeout)},
		{"later calls alike", string(p.LaterCallsAlike)},
	} {
		_, _ = fmt.Fprintf(columns, "%s\t%s\n", row[0], row[1]) // A Builder cannot fail.
	}
	_ = columns.Flush()
	return strings.TrimSuffix(table.String(), "\n")
}

func listWaits(waits []Span) string {
	const shown = 6
	var texts []string
	for _, w := range waits {
		texts = append(texts, w.String())
	}
	switch last := len(texts) - 1; {
	case last < 0:
		return "none"
	case last > shown+1:
		texts = slices.Replace(texts, shown, last, fmt.Sprintf("(%d more)", last-shown))
	}
	return strings.Join(texts, ", ")
}
