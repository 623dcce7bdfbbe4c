// Package rules judges retry loops. Each rule has the name that race.Check gives
// the same fault, and says nothing when it is unsure.
package rules

import (
	"go/ast"
	"go/token"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
)

// Finding is one fault of one loop.
type Finding struct {
	Rule string
	// Pos is in the loop's own text, even if the fault is in a helper.
	Pos token.Pos
	// Advice says what happens and how to mend it.
	Advice string
}

// subject is the loop that a rule looks at.
type subject struct {
	*loops.Loop
	// user is the loop whose body makes the attempts. It is Loop itself, unless that is an iterator's.
	user *loops.Loop
	// wantsTies asks for the tie between a timer and a cancellation to be reported.
	wantsTies bool
}

// A rule's check returns where the fault is and its advice, or nil.
var rules = []struct {
	name  string
	check func(subject) (at ast.Node, advice string)
}{
	{"cancel-ends-wait", cancelEndsWait},
	{"no-attempt-after-cancel", noAttemptAfterCancel},
	{"no-wait-after-last", noWaitAfterLast},
	{"sane-waits", saneWaits},
}

// Judge returns at most one finding for each rule.
func Judge(l *loops.Loop, wantsTies bool) []Finding {
	var findings []Finding
	for _, rule := range rules {
		at, advice := rule.check(subject{l, l, wantsTies})
		if at == nil && l.Iterator != nil {
			if at, advice = rule.check(subject{l.Iterator, l, wantsTies}); at != nil {
				at, advice = l.Stmt, "in the iterator, "+advice
			}
		}
		if at != nil {
			findings = append(findings, Finding{rule.name, at.Pos(), advice})
		}
	}
	return findings
}
