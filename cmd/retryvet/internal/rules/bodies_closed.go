package rules

// bodies-closed: a response whose body stays open keeps its connection, so each retry leaks one.
//
//	resp, err := client.Do(req)
//	if err == nil && resp.StatusCode < 500 { return resp, nil }
//	// A 503 comes here, and needs resp.Body.Close().
//
// The rule assumes that the attempt brought a response, and looks for a path to the next attempt that never
// touches a body. It is silent if the response is kept, or given to a function that may close it.

import (
	"go/ast"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

func bodiesClosed(r retry) []Finding {
	for _, send := range flow.Filter(r.Attempts, bringsOpenBody) {
		if (!r.isBorrowed() || send == send.Site()) && r.Owns(send) && !r.asksForHead(send) && r.dropsResponse(send) {
			return []Finding{r.findingAt(send, "this response is dropped open when another attempt follows, and keeps its connection; "+
				"close its Body first")}
		}
	}
	return nil
}

func bringsOpenBody(n *flow.Node) bool {
	isWrapper := slices.Equal(n.Results, []code.Kind{code.Response, code.Error}) && n.Callee().IsRemote && !n.Callee().TouchesBody
	return n.SendsHTTP() && (n.Package == "net/http" || n.Name == "Do" || n.Name == "RoundTrip" || n.FuncValue != nil && n.Takes(code.Request)) || isWrapper
}

// asksForHead recognises a function that makes a HEAD request, whose response has no body.
func (r retry) asksForHead(send *flow.Node) bool {
	for n := range ast.Preorder(retryloop.FuncAround(r.Syntax).Node()) {
		if e, ok := n.(ast.Expr); ok && r.Pass.TypesInfo.Types[e].Value != nil && r.Pass.TypesInfo.Types[e].Value.String() == `"HEAD"` {
			return true
		}
	}
	return send.Name == "Head"
}

func (r retry) dropsResponse(send *flow.Node) (drops bool) {
	scenario, assumed := r.Play(3, someAttempts)
	for _, result := range flow.Filter(send.Users, func(n *flow.Node) bool { return n.Op == code.Extract }) {
		assumed.Set(result, []values.Value{values.Set, values.Int(0)}[result.Index])
	}
	values.Walk(values.Start(scenario), func(s *values.State, isOpen *bool) bool {
		switch n := s.At; {
		case n == send:
			drops, *isOpen = drops || *isOpen, true
		case *isOpen && r.mayClose(n):
			return false
		case *isOpen && r.LooksIntoError(s):
			return false // It may be a test that only a failed attempt passes.
		}
		return s.Round == 0 || r.Has(s.At)
	})
	return drops
}

func (r retry) mayClose(n *flow.Node) bool {
	switch n.Op {
	case code.Field:
		return n.Name == "Body"
	case code.Closure:
		return n.Func == nil || n.Func.TouchesBody
	case code.Store:
		return n.Args[1].Kind == code.Response && (n.Var == nil || n.Args[0].Op == code.Field)
	case code.Call, code.Go, code.Defer:
		isCancel := n.FuncValue != nil && n.FuncValue.Origin().Op == code.Extract // A context's end closes the connection.
		callsLiteral := n.FuncValue != nil && n.Func != nil && n.Func.TouchesBody
		return isCancel || callsLiteral || n.Takes(code.Response) && (n.Func == nil || n.Func.TouchesBody)
	}
	return n.Op == code.Send && n.Takes(code.Response)
}
