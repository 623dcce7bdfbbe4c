package rules

import (
	"regexp"
	"strings"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// Crash is how the process that ran a check ended.
type Crash struct {
	// Text starts at the runtime's message, if there is one.
	Text string
	// BySubject says that one of the subject's goroutines panicked, and not because of the bubble.
	BySubject bool
}

var crashMessage = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// ReadCrash finds the crash in a process's output.
func ReadCrash(output string) Crash {
	at := crashMessage.FindStringIndex(output)
	if at == nil {
		return Crash{Text: output}
	}
	message, text := output[at[0]:at[1]], output[at[0]:]
	stacks := goroutines.Parse(text)
	ordinaryPanic := strings.HasPrefix(message, "panic") && !strings.Contains(message, "synctest")
	inBubble := len(stacks) > 0 && stacks[0].Bubble != ""
	return Crash{Text: text, BySubject: ordinaryPanic && inBubble}
}

// JudgeCrash reports whether the crash breaks the rule. It leaves no other evidence.
func (r Rule) JudgeCrash(c Crash) (f Finding, broken bool) {
	if r.Name != SaneWaits || !c.BySubject {
		return Finding{}, false
	}
	b := breach{"a goroutine that the loop started panics", troubleFixes[record.Panicked]}
	return failed(&record.Series{Stack: c.Text}, 1, b), true
}
