package rules

// same-request: sending a request reads its body to the end, so a second attempt has nothing to send.
//
//	req, _ := http.NewRequest("PUT", url, body)      for … {
//	for … {                                              req, _ := http.NewRequest("PUT", url, bytes.NewReader(data))
//		resp, err := client.Do(req)                      resp, err := client.Do(req)
//	}                                                }
//
// A reader that is made once, and put into a new request in each round, has the same fault. There are many ways to
// rewind, so the rule is silent if the function does anything else with the body, or hands it to one that may.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
)

const (
	sameRequestName = "same-request"
	spentAdvice     = "an earlier attempt has read this body, so a retry does not send it again; make the body anew for each attempt"
)

func sameRequest(r retry) []Finding {
	for _, send := range flow.Filter(r.Round, func(n *flow.Node) bool { return n.Op == code.Call && r.Owns(n) }) {
		if r.isBorrowed() && send != send.Site() {
			continue
		}
		for i, arg := range send.Args {
			if send.SendsArgument(i) && r.isSpent(arg) && r.Follows(send, send) && !r.mayRewind() {
				return []Finding{r.findingAt(send, spentAdvice)}
			}
		}
	}
	return nil
}

// judgeSecondCall finds the same fault with no loop, as when a request is sent once more with a new token.
func judgeSecondCall(source *retryloop.Source, f *code.Func) []Finding {
	isSend := func(s *code.Step) bool {
		return s.Op == code.Call && !s.IsRepeated && (s.SendsHTTP() || len(s.Callee().Sends) > 0)
	}
	var seen []*code.Step
	if !f.Has(func(s *code.Step) bool {
		if isSend(s) {
			seen = append(seen, s)
		}
		return len(seen) > 1
	}) {
		return nil
	}
	g := flow.Build(f)
	sends := flow.Filter(g.Nodes, func(n *flow.Node) bool { return isSend(&n.Step) && n == n.Site() && n.Takes(code.Request) })
	for _, second := range sends {
		for _, first := range sends {
			r := retry{&retryloop.Retry{Loop: g.Between(first, second), Source: source}}
			if r.Loop == nil || !slices.Equal(r.originals(first.Arg(code.Request)), r.originals(second.Arg(code.Request))) {
				continue
			}
			if r.isSpent(second.Arg(code.Request)) && !r.mayRewind() && r.Follows(first, second) {
				return []Finding{{Rule: sameRequestName, At: source.At(second), Advice: spentAdvice}}
			}
		}
	}
	return nil
}

// originals returns what a request or a reader can be. A copy of a request shares its body.
func (r retry) originals(value *flow.Node) []*flow.Node {
	isCopy := func(n *flow.Node) bool {
		return n.Calls("(*net/http.Request).Clone", "(*net/http.Request).WithContext")
	}
	return flow.Filter(flow.Reach(r.Sources(value), func(n *flow.Node) []*flow.Node {
		if !isCopy(n) {
			return nil
		}
		return r.Sources(n.Args[0])
	}), func(n *flow.Node) bool { return !n.IsZero() && !isCopy(n) })
}

// isSpent reports whether a request or a reader has one body for all rounds.
func (r retry) isSpent(value *flow.Node) bool {
	if value.Kind != code.Request && value.Kind != code.Reader {
		return false
	}
	return all(r.originals(value), func(source *flow.Node) bool {
		maker := source
		if source.Op == code.Extract {
			maker = source.Args[0]
		}
		switch {
		case r.Has(maker) && source.Op != code.Param:
			return false
		case maker.MakesRequest():
			return r.isSpent(maker.Args[len(maker.Args)-1])
		case source.Op == code.Param && source.Kind == code.Request:
			return r.mayBeGivenBody(source)
		}
		isMadeHere := maker.IsStandard() && (maker.Package == "bytes" || maker.Package == "strings" || maker.Package == "os")
		return (source.Op == code.Param || source.Op == code.Local || isMadeHere) && !r.isUsedOtherwise(source)
	})
}

// mayBeGivenBody reports whether a request parameter can come from outside the package, or from a caller that gives it a body.
func (r retry) mayBeGivenBody(param *flow.Node) bool {
	return r.isCalledFromOutside(param.Frame.Func) || slices.ContainsFunc(r.callersOf(param.Frame.Func), func(caller *code.Func) bool {
		return caller.Has(func(s *code.Step) bool { return s.MakesRequest() && !caller.Origin(s.In[len(s.In)-1]).IsZero() })
	})
}

// isUsedOtherwise reports whether a reader may be rewound or refilled, or keep the loop from retrying.
func (r retry) isUsedOtherwise(reader *flow.Node) bool {
	return slices.ContainsFunc(r.Uses(reader), func(use *flow.Node) bool {
		isSend := slices.ContainsFunc(use.Args, func(arg *flow.Node) bool {
			return arg.Kind == code.Reader && use.SendsArgument(slices.Index(use.Args, arg))
		})
		isCapture := use.Op == code.Closure && slices.ContainsFunc(r.Round, func(n *flow.Node) bool { return n.Frame.Func == use.Func })
		return !isSend && !isCapture && (r.Has(use) || use.Op == code.Assert || use.Op == code.Closure)
	})
}

// mayRewind reports whether the function looks at a request's body or method, or gives the request to one that may.
func (r retry) mayRewind() bool {
	return slices.ContainsFunc(r.Nodes, func(n *flow.Node) bool {
		switch {
		case !n.Takes(code.Request):
			return false
		case n.Op == code.Field:
			isTested := slices.ContainsFunc(n.Users, func(load *flow.Node) bool {
				return slices.ContainsFunc(r.Uses(load), func(use *flow.Node) bool { return use.Purpose != code.Message })
			})
			return n.Name == "Body" || n.Name == "GetBody" || (n.Name == "Method" || n.Name == "ContentLength") && isTested
		case n.Op != code.Call || n.SendsHTTP() || n.Package == "net/http" || n.Purpose == code.Message:
			return false
		}
		return (n.Func == nil || n.Func.TouchesBody) && len(n.Callee().Sends) == 0
	})
}
