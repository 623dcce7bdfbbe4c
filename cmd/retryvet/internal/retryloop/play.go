package retryloop

// This file sets up walks of a retry. To count through its rounds, a walk needs numbers for the
// settings that the caller chooses, and these are assumed by the part that they play.

import (
	"go/token"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

const (
	// usualNumber stands for a factor. As a cap on an exponent, it is a safe one.
	usualNumber = 2
	// A first delay is taken to be short, so that a cap on the exponent which suits short ones is let pass.
	usualFirstDelay = 100 * time.Millisecond
	usualCap        = 30 * time.Second
)

// Start returns a path at the function's entry, in a walk with no arithmetic.
func (r *Retry) Start() *values.State {
	return values.Start(values.Scenario{Graph: r.Graph, Head: r.Head})
}

// Play returns a scenario that counts through some rounds, with attempts for each limit that is a setting.
// assumed has the settings that the package does not fix.
func (r *Retry) Play(rounds int, attempts int64) (scenario values.Scenario, assumed Assumed) {
	assumed = Assumed{}
	for _, wait := range r.Waits {
		if wait.Wait.Length != nil {
			AssumeDelay(r.Graph, wait.Wait.Length, r.isSetting, assumed)
		}
	}
	for _, test := range flow.Filter(r.Round, r.IsCountTest) {
		isLimit := slices.ContainsFunc(r.Limits, func(limit *flow.Node) bool { return slices.Contains(r.Tests(limit), test) })
		for _, setting := range r.Settings(test) {
			if _, isForDelay := assumed[keyOf(setting)]; isLimit || !isForDelay && attempts < int64(rounds) {
				assumed.Set(setting, values.Int(attempts))
			} else {
				assumed.Set(setting, usual(setting, false))
			}
		}
	}
	// A count from outside, such as a recursive function's parameter, starts at 0 if it goes up.
	for _, count := range r.Counts {
		for _, first := range flow.Filter(r.EarlierValues(count), r.isSetting) {
			if count.Token != token.SUB {
				assumed.Set(first, values.Int(0))
			}
		}
	}
	return values.Scenario{Graph: r.Graph, Head: r.Head, Rounds: rounds, Assume: assumed.Value}, assumed
}

// Assumed has values for what a walk would not know. All the reads of one variable get the same.
type Assumed map[flow.Slot]values.Value

func keyOf(n *flow.Node) flow.Slot {
	if n.Op == code.Load && n.Var != nil {
		return n.Var.Slot
	}
	return n.Slot
}

// Set assumes v for n.
func (a Assumed) Set(n *flow.Node, v values.Value) { a[keyOf(n)] = v }

// Value prefers what the package shows of a setting to what is assumed of it.
func (a Assumed) Value(n *flow.Node) values.Value {
	v, isSetting := a[keyOf(n)]
	if fixed := values.Fixed(n); isSetting && !v.IsZero() && fixed.Knowledge == values.Exact {
		return fixed
	}
	return v
}

// AssumeDelay adds usual values for the settings that a delay is computed from, or compared with on the way.
func AssumeDelay(g *flow.Graph, delay *flow.Node, isSetting func(*flow.Node) bool, assumed Assumed) {
	inputs := g.Inputs(delay, flow.Arithmetic)
	for _, input := range inputs {
		for _, test := range flow.Filter(input.Users, func(n *flow.Node) bool { return n.IsComparison() }) {
			inputs = append(inputs, g.Inputs(test, flow.Arithmetic)...)
		}
	}
	for _, setting := range flow.Filter(inputs, isSetting) {
		assumed.Set(setting, usual(setting, false))
	}
	for _, product := range flow.Filter(inputs, IsProduct) {
		for _, setting := range flow.Filter(g.Inputs(product, flow.Arithmetic), isSetting) {
			assumed.Set(setting, usual(setting, true))
		}
	}
}

func usual(setting *flow.Node, isMultiplied bool) values.Value {
	switch {
	case setting.Kind == code.Float:
		return values.Float(usualNumber)
	case setting.Kind != code.Duration:
		return values.Int(usualNumber)
	case isMultiplied:
		return values.Int(int64(usualFirstDelay))
	}
	return values.Int(int64(usualCap))
}

// Settings returns the numbers from outside that n is computed from.
func (r *Retry) Settings(n *flow.Node) []*flow.Node {
	return flow.Filter(r.Inputs(n, isPlainArithmetic), func(n *flow.Node) bool {
		return r.isSetting(n) || n.Kind == code.Int && (n.Op == code.Call || n.Op == code.Extract) && !r.IsFetched(n)
	})
}

func (r *Retry) isSetting(n *flow.Node) bool { return IsSetting(r.Graph, n) && !r.IsFetched(n) }

// IsSetting reports whether n is a number that comes from outside the graph.
func IsSetting(g *flow.Graph, n *flow.Node) bool {
	isRead := n.Op == code.Load && n.Var != nil && n.Args[0].Origin().Op != code.Local && slices.Contains(g.Sources(n), n)
	return n.Kind.IsNumber() && (n.Op == code.Param || isRead)
}

var exponentials = []string{"math.Pow", "math.Pow10", "math.Exp", "math.Exp2", "math.Ldexp"}

// IsProduct reports whether n multiplies, doubles, shifts or raises to a power.
func IsProduct(n *flow.Node) bool {
	isDoubling := n.Token == token.ADD && n.Args[0].Var != nil && n.Args[0].Var == n.Args[1].Var
	return n.Op == code.Binary && (n.Token == token.MUL || n.Token == token.SHL || isDoubling) || n.Calls(exponentials...)
}

// Growth returns the node at which a delay is shifted, raised to a power or multiplied by itself, or nil.
func Growth(g *flow.Graph, delay *flow.Node) *flow.Node {
	for _, n := range flow.Filter(g.Inputs(delay, flow.Arithmetic), IsProduct) {
		feedsItself := slices.ContainsFunc(n.Args, func(arg *flow.Node) bool { return slices.Contains(g.Inputs(arg, flow.Arithmetic), n) })
		if feedsItself || (n.Token == token.SHL || n.Op == code.Call) && values.Constant(g, n).Knowledge != values.Exact {
			return n
		}
	}
	return nil
}

// Grows reports whether a wait gets longer by a factor in each round.
func (r *Retry) Grows(wait *flow.Node) bool {
	return wait.Wait.Length != nil && Growth(r.Graph, wait.Wait.Length) != nil
}

// Follows reports whether a path can pass first, and then come to second without leaving the loop.
func (r *Retry) Follows(first, second *flow.Node) (follows bool) {
	const rounds = 4
	scenario, _ := r.Play(rounds, rounds)
	values.Walk(values.Start(scenario), func(s *values.State, hasPassed *bool) bool {
		follows = follows || *hasPassed && s.At == second
		*hasPassed = *hasPassed || s.At == first
		return !follows && (s.Round == 0 || r.Has(s.At) || s.At == r.Head)
	})
	return follows
}
