package rules

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/replay"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// saneWaits finds a growing wait that overflows while the loop can still be running.
func saneWaits(s subject) (ast.Node, string) {
	if s.user != s.Loop && slices.ContainsFunc(s.user.Limits, s.user.IsFixed) {
		return nil, "" // The iterator would go on, but its user does not.
	}
	for _, w := range s.Waits {
		if !s.Grows(w) || s.resetsWithTime(w) {
			continue
		}
		if overflow, ok := replay.FindOverflow(s.Loop, w); ok {
			when := "after enough failures"
			if overflow.IsExact {
				when = fmt.Sprintf("at wait %d", overflow.Wait)
			}
			return s.Site(w), "the growing delay overflows " + when + ", and the waits collapse; " +
				"cap the exponent, or the value that grows, before it is multiplied"
		}
	}
	return nil, ""
}

// resetsWithTime recognises `if time.Since(lastFailure) > time.Minute { failures = 0 }`.
// The waits themselves may bring that about, and the replay has no clock.
func (s subject) resetsWithTime(w loops.Wait) bool {
	var inputs []ast.Node
	for _, length := range w.Lengths {
		inputs = append(inputs, s.Src.Inputs(length, w.Frame)...)
	}
	return slices.ContainsFunc(inputs, func(input ast.Node) bool {
		for outer := range s.Src.Around(input) {
			if branch, ok := outer.(*ast.IfStmt); ok && s.Spans(branch.Pos()) && s.readsElapsedTime(branch.Cond) {
				return len(s.Src.WritesBy(input)) > 0
			}
		}
		return false
	})
}

func (s subject) readsElapsedTime(e ast.Expr) bool {
	return slices.ContainsFunc(s.Src.Inputs(e, s.Frame), func(input ast.Node) bool {
		return source.Contains(input, func(call ast.Expr) bool {
			name := s.Src.CalleeName(call)
			return name == "time.Since" || name == "(time.Time).Sub"
		})
	})
}
