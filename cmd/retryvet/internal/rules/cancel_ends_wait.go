package rules

// cancel-ends-wait: a caller who has given up should not be kept for the rest of a wait, nor a server from shutting down.
//
//	for try(ctx) != nil {            for try(ctx) != nil {
//		time.Sleep(d)                    select {
//	}                                    case <-ctx.Done():
//	                                     case <-time.After(d):
//	                                     }
//	                                     if ctx.Err() != nil { return ctx.Err() }
//	                                 }
//
// The same goes for a select with no case for the context, and for a helper or a library that is not given it.
// The rule is silent if the retry is meant to outlive its caller, or if the wait is too short to notice.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/library"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

// Nobody notices that a cancellation came this much late.
const shortWait = 10 * time.Millisecond

func cancelEndsWait(r retry) (findings []Finding) {
	if r.Library != nil {
		return r.libraryLacksContext()
	}
	for _, wait := range r.Waits {
		site := r.TextOf(wait)
		ctx := r.ContextAt(site)
		if ctx == "" || r.isShort(wait) || r.isFallback(wait) {
			continue
		}
		var finding Finding
		switch given := r.contextOf(wait); {
		case given != nil && r.isBackground(given):
			finding = r.findingAt(wait, "%s goes on after %s has ended; give it %[2]s", r.nameOf(wait), ctx)
			finding.Fix = r.replaceBackground(r.TextOf(given.Origin()), ctx)
		case !wait.Wait.IsDeaf && r.mayHearOfCancel(wait, ctx):
			continue
		case r.isBorrowed() && wait.Site() == r.Head.Site():
			if r.helperHasContext(site) {
				continue
			}
			finding = r.findingAt(wait, "%s goes on after %s has ended; pass %[2]s to it, and select on Done there", r.nameOf(wait), ctx)
		case !wait.Wait.IsDeaf && is[*ast.SelectStmt](site.Node()):
			finding = r.findingAt(wait, "this select goes on after %s has ended; add a case for %[1]s.Done()", ctx)
			finding.Fix = r.addDoneCase(wait, ctx)
		default:
			finding = r.findingAt(wait, "%s goes on after %s has ended; select on %[2]s.Done() and a timer", r.nameOf(wait), ctx)
			finding.Fix = r.makeCancellable(wait, ctx)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (r retry) nameOf(wait *flow.Node) string {
	switch callee := r.calleeAt(wait); {
	case callee == "":
		return "the wait for the timer"
	case wait == wait.Site():
		return callee
	default:
		return "the wait in " + callee
	}
}

func (r retry) isShort(wait *flow.Node) bool {
	return wait.Wait.Length != nil && all(r.Sources(wait.Wait.Length), func(length *flow.Node) bool {
		v := values.Constant(r.Graph, length)
		return v.Knowledge == values.Exact && time.Duration(v.Int) < shortWait
	})
}

// isFallback recognises a sleep that is kept for when there is no context, or none that can end.
func (r retry) isFallback(wait *flow.Node) bool {
	isNilTest := func(n *flow.Node) bool {
		return testsForNoContext(n) || n.IsComparison() && n.Args[1].IsZero() && r.DoneOf(n.Args[0]) != nil
	}
	isHeard := func(other *flow.Node) bool { return r.contextOf(other) != nil }
	return r.contextOf(wait) == nil && (r.IsUnderNilContextTest(r.TextOf(wait)) ||
		slices.ContainsFunc(r.Nodes, isNilTest) && slices.ContainsFunc(r.Waits, isHeard))
}

func testsForNoContext(n *flow.Node) bool {
	return n.IsComparison() && n.Args[1].IsZero() && n.Args[0].Kind == code.Context
}

// contextOf returns a context that ends the wait, or nil. Of several, it prefers one that can end.
func (r retry) contextOf(wait *flow.Node) *flow.Node {
	ctx := wait.Arg(code.Context)
	for _, channel := range wait.Args {
		if other := r.DoneOf(channel); other != nil && (ctx == nil || r.isBackground(ctx)) {
			ctx = other
		}
	}
	return ctx
}

func (r retry) isBackground(ctx *flow.Node) bool {
	return all(r.Sources(ctx), func(n *flow.Node) bool { return n.Calls("context.Background", "context.TODO") })
}

// mayHearOfCancel reports whether some other channel of a select may be ready once the context has ended.
func (r retry) mayHearOfCancel(wait *flow.Node, ctx string) bool {
	if wait.Op != code.Select || strings.Contains(ctx, ".") && !strings.HasSuffix(ctx, ".Context()") {
		return true // An object's stop channel is usually closed together with its context.
	}
	return slices.ContainsFunc(wait.Args, func(channel *flow.Node) bool {
		if other := r.DoneOf(channel); other != nil && r.isObjectsOwn(other) {
			return false
		}
		return channel.Kind != code.Timer && slices.ContainsFunc(r.Inputs(channel, flow.Everything), func(n *flow.Node) bool {
			isMadeHere := n.Op == code.Unknown && n.Name == "make" // A goroutine that has the context may send on it.
			return n.Kind == code.Context || n.Kind == code.Request || isMadeHere
		})
	})
}

// isObjectsOwn recognises a context in a field of a parameter, where a caller from outside brings another.
func (r retry) isObjectsOwn(ctx *flow.Node) bool {
	v, f := ctx.Origin().Var, r.Entry.Frame.Func
	isStore := func(n *flow.Node) bool { return n.Op == code.Store }
	return v != nil && v.Root.Op == code.Param && !slices.ContainsFunc(v.Writers, isStore) && slices.Contains(f.Params, code.Context) && r.isCalledFromOutside(f)
}

// helperHasContext reports whether a retry helper is given a context. If it then ignores it, the fault is its own.
func (r retry) helperHasContext(site inspector.Cursor) bool {
	call, ok := site.Node().(*ast.CallExpr)
	return !ok || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		kind := code.KindOf(r.Pass.TypesInfo.TypeOf(arg))
		return kind == code.Context || kind == code.Request
	})
}

func (r retry) libraryLacksContext() []Finding {
	call := r.Call
	ctx := r.ContextAt(r.Syntax)
	if ctx == "" || r.Library.Context == library.None || call != call.Site() && r.helperHasContext(r.Syntax) {
		return nil
	}
	const effect = "the waits in %s go on after %s has ended; "
	var finding Finding
	given := call.Arg(code.Context)
	for _, arg := range call.Args {
		if giver := arg.Origin(); library.IsFrom(&giver.Step, r.Library.Package) && giver.Name == r.Library.Giver {
			given = giver.Arg(code.Context)
		}
	}
	switch {
	case given != nil && r.isBackground(given):
		finding = r.findingAt(call, effect+"give it %[2]s", r.calleeAt(call), ctx)
		finding.Fix = r.replaceBackground(r.TextOf(given.Origin()), ctx)
	case given != nil, r.Library.Context != library.Parameter && !r.carriesNoContext(ctx):
		return nil
	case call != call.Site():
		finding = r.findingAt(call, effect+"pass %[2]s to it, and on to the library", r.calleeAt(call), ctx)
	case r.Library.Context == library.Parameter:
		finding = r.findingAt(call, effect+"use %s", r.calleeAt(call), ctx, r.Library.Giver)
	default:
		finding = r.findingAt(call, effect+"give it %[2]s with %s", r.calleeAt(call), ctx, r.Library.Giver)
		finding.Fix = r.giveContext(ctx)
	}
	return []Finding{finding}
}

// carriesNoContext reports whether a library's policy or options are all in sight, and none holds the context.
func (r retry) carriesNoContext(ctx string) bool {
	args := r.Call.Args[1:]
	if r.Call.IsMethod {
		args = r.Call.Args[:1]
	}
	if r.Library.Context == library.Wrapper {
		call, ok := r.Syntax.Node().(*ast.CallExpr)
		if args = args[:1]; ok && r.Call == r.Call.Site() && len(call.Args) > 1 && !types.IsInterface(r.Pass.TypesInfo.TypeOf(call.Args[1])) {
			return true // The wrapper's type has no name outside the library.
		}
	}
	isPlain := true
	flow.Reach(args, func(arg *flow.Node) (parts []*flow.Node) {
		for _, n := range r.Sources(arg) {
			switch isOwn := library.IsFrom(&n.Step, r.Library.Package); {
			case isOwn && r.Library.Context == library.Option && strings.HasPrefix(n.Name, "New"):
				parts = append(parts, n.Args...)
			case isOwn && n.Name != r.Library.Giver:
				parts = append(parts, flow.Filter(n.Args, isOfKind(code.Other))...)
			case n.Op == code.List || n.Calls("append"):
				parts = append(parts, n.Args...)
			case n.Op == code.Call && n.Func != nil && !isOwn:
				isPlain = isPlain && !n.Takes(code.Context) && !n.Func.HoldsContext && (len(n.Args) == 0 || token.IsIdentifier(ctx))
			case n.Op != code.Local && n.Op != code.Const:
				isPlain = false
			}
		}
		return parts
	})
	return isPlain
}

// makeCancellable replaces a sleep or a bare receive.
func (r retry) makeCancellable(wait *flow.Node, ctx string) (fix analysis.SuggestedFix) {
	site := r.TextOf(wait)
	if is[*ast.SelectStmt](site.Node()) {
		return r.addDoneCase(wait, ctx)
	}
	leave, stmt := r.returnOnCancel(wait, ctx), site.Parent()
	if leave == "" || wait != wait.Site() || !is[*ast.ExprStmt](stmt.Node()) || !isInList(stmt) {
		return fix
	}
	if call, ok := site.Node().(*ast.CallExpr); ok {
		name, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || !wait.Calls("time.Sleep") {
			return fix // Another clock may have no After.
		}
		fix.TextEdits = append(fix.TextEdits, replace(name.Sel, "After"))
	}
	start := "select {\ncase <-" + ctx + ".Done():\ncase "
	if wait.Op == code.Call {
		start += "<-"
	}
	end := stmt.Node().End()
	fix.Message = "Select on " + ctx + ".Done() and a timer"
	fix.TextEdits = append(fix.TextEdits, insert(stmt.Node().Pos(), start), insert(end, ":"),
		insert(r.lineEnd(stmt.Node()), "\n}\n"+ifEnded(ctx, leave)))
	return fix
}

func (r retry) addDoneCase(wait *flow.Node, ctx string) (fix analysis.SuggestedFix) {
	stmt, leave := r.TextOf(wait).Node().(*ast.SelectStmt), r.returnOnCancel(wait, ctx)
	if leave == "" {
		return fix
	}
	fix.Message = "Add a case for " + ctx + ".Done()"
	fix.TextEdits = append(r.checkAfterTimers(stmt, ctx, leave), insert(stmt.Body.Rbrace, "case <-"+ctx+".Done():\n"+leave+"\n"))
	return fix
}

// replaceBackground puts ctx in place of an argument context.Background(), if the import is still needed then.
func (r retry) replaceBackground(text inspector.Cursor, ctx string) (fix analysis.SuggestedFix) {
	call, ok := text.Node().(*ast.CallExpr)
	isArgument := ok && len(call.Args) == 0 && text.ParentEdgeKind() == edge.CallExpr_Args && r.Syntax.Contains(text)
	if isArgument && code.KindOf(r.Pass.TypesInfo.TypeOf(call)) == code.Context && declaresContext(text) {
		fix.Message, fix.TextEdits = "Pass "+ctx, []analysis.TextEdit{replace(call, ctx)}
	}
	return fix
}

func declaresContext(site inspector.Cursor) bool {
	for file := range site.Enclosing((*ast.File)(nil)) {
		for field := range file.Preorder((*ast.Field)(nil)) {
			if types.ExprString(field.Node().(*ast.Field).Type) == "context.Context" {
				return true
			}
		}
	}
	return false
}

// giveContext wraps a library's policy, or adds an option.
func (r retry) giveContext(ctx string) (fix analysis.SuggestedFix) {
	call := r.Syntax.Node().(*ast.CallExpr)
	name, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || r.Call.IsMethod || call.Ellipsis.IsValid() || r.Pass.TypesInfo.Uses[name.Sel].Pkg().Scope().Lookup(r.Library.Giver) == nil {
		return fix
	}
	giver, last := types.ExprString(name.X)+"."+r.Library.Giver, call.Args[len(call.Args)-1]
	fix.Message = "Pass " + ctx + " with " + giver
	switch {
	case r.Library.Context == library.Wrapper:
		fix.TextEdits = []analysis.TextEdit{insert(call.Args[1].Pos(), giver+"("), insert(call.Args[1].End(), ", "+ctx+")")}
	case r.line(last.End()) < r.line(call.Rparen):
		fix.TextEdits = []analysis.TextEdit{insert(call.Rparen, giver+"("+ctx+"),\n")}
	default:
		fix.TextEdits = []analysis.TextEdit{insert(last.End(), ", "+giver+"("+ctx+")")}
	}
	return fix
}
