package rules

import (
	"fmt"
	"go/ast"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/replay"
)

// saneWaits finds a growing wait that overflows while the loop can still be running.
func saneWaits(s subject) (ast.Node, string) {
	for _, w := range s.Waits {
		if !s.Grows(w) {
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
