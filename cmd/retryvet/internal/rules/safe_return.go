package rules

// This file decides whether a fix may add a return. That is a new way to give up, so it must skip
// nothing that the function does when it gives up today, or does on every way out:
//
//	for range 3 {
//		if err = save(tx); err == nil { return tx.Commit() }
//		time.Sleep(d)   // a return here would skip the Rollback, so there is no fix
//	}
//	tx.Rollback()

import (
	"regexp"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

var (
	tidyingName = regexp.MustCompile(`(?i)close|done|release|commit|rollback|abort|cancel|finish|clean|remove|^(end|put|free)$`)
	// tellingName is that of a call which only logs, or makes an error.
	tellingName = regexp.MustCompile(`^(?i:log|debug|info|warn|warning|error|print|msg|trace|wrap|with|annotate)(f|ln|w)?($|[A-Z])`)
	// Calls into these packages change nothing that a caller relies on.
	harmlessPackages = []string{"context", "errors", "fmt", "log", "log/slog", "strconv", "strings", "time"}
)

func (r retry) canReturnAt(n *flow.Node, hasError bool) bool {
	canGiveUp, onTheWay := r.GivingUp()
	hasEffect := func(n *flow.Node) bool { return hasEffect(n, hasError) }
	// With no error to read, a caller takes any return for the only outcome that there has been.
	isTakenForSuccess := !hasError && !canGiveUp && slices.ContainsFunc(r.Nodes, isReturn)
	return !slices.ContainsFunc(onTheWay, hasEffect) && !isTakenForSuccess &&
		!r.owesTidying(n, !hasError) && !r.holdsLock(n) && !r.handsOnWhatItOpened()
}

func isReturn(n *flow.Node) bool { return n.Op == code.Return }

// hasEffect reports whether it may matter that n is skipped. In a function with no error to return,
// a call such as http.Error is how it tells of its outcome.
func hasEffect(n *flow.Node, hasError bool) bool {
	switch n.Op {
	case code.Send, code.Go, code.Panic:
		return true
	case code.Store:
		return n.Var != nil && n.Var.IsShared
	case code.Call, code.Defer:
		if n.Calls("fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln") {
			return true // The writer may be a reply.
		}
		isBuiltin := n.IsStandard() && n.Package == ""
		onlyAsks := !n.IsDiscarded && !n.CanFail()
		onlyTells := hasError && n.Package != "net/http" && (tellingName.MatchString(n.Name) || n.MakesError())
		return isBuiltin && n.IsDiscarded || !isBuiltin && !onlyAsks && !onlyTells && !slices.Contains(harmlessPackages, n.Package)
	}
	return false
}

// owesTidying reports whether a return at n would skip something that the function does on every way out from there,
// such as a Close. In a function with no result any work counts, since that is how it tells of its outcome.
func (r retry) owesTidying(n *flow.Node, anyWork bool) (owes bool) {
	tidies := func(n *flow.Node) bool {
		isCall := n.Op == code.Call && n.Purpose != code.Message && !r.IsAttempt(n)
		return isCall && tidyingName.MatchString(n.Name) || !r.Has(n) && (n.Op == code.Send || anyWork && isCall && n.IsOperation())
	}
	// Nor can it be left with a field unset, unless it already ends on a cancellation.
	setsField := func(n *flow.Node) bool { return n.Op == code.Store && n.Var != nil && n.Var.IsShared }
	if anyWork && slices.ContainsFunc(r.Nodes, setsField) && !slices.ContainsFunc(r.Round, func(n *flow.Node) bool { return n.AsksContext() }) {
		return true
	}
	flow.Reach(n.Next, func(next *flow.Node) []*flow.Node {
		if next == r.Head || r.IsAttempt(next) || !r.Has(next) {
			return nil
		}
		owes = owes || tidies(next)
		return next.Next
	})
	untidy := flow.Reach([]*flow.Node{n}, func(next *flow.Node) []*flow.Node {
		if tidies(next) && !r.Has(next) {
			return nil
		}
		return next.Next
	})
	return owes || slices.ContainsFunc(r.Nodes, isReturn) && !slices.ContainsFunc(untidy, isReturn)
}

// holdsLock reports whether a Lock comes before n with no Unlock since, not even a deferred one.
func (r retry) holdsLock(n *flow.Node) bool {
	return slices.ContainsFunc(flow.Reach(n.Prev, func(n *flow.Node) []*flow.Node {
		if n.Name == "Unlock" || n.Name == "RUnlock" {
			return nil
		}
		return n.Prev
	}), func(n *flow.Node) bool { return n.Op == code.Call && (n.Name == "Lock" || n.Name == "RLock") })
}

// handsOnWhatItOpened recognises `conn, err := dial()` before the loop and `return conn, nil` after it.
// The fix returns no conn, so nobody could close it.
func (r retry) handsOnWhatItOpened() bool {
	before := flow.Reach([]*flow.Node{r.Head}, func(n *flow.Node) []*flow.Node { return n.Prev })
	isOpened := func(n *flow.Node) bool {
		return n.Op == code.Extract && n.Kind == code.Other && n.Args[0].CanFail() && !r.Has(n) && slices.Contains(before, n) && !r.Repeats(n.Args[0])
	}
	return slices.ContainsFunc(flow.Filter(r.Nodes, isReturn), func(end *flow.Node) bool {
		return slices.ContainsFunc(end.Args, func(result *flow.Node) bool { return slices.ContainsFunc(r.Sources(result), isOpened) })
	})
}
