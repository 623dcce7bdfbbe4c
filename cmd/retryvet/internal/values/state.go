package values

// This file moves one path on by one node.

import (
	"go/token"
	"maps"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// Scenario is what a walk is about, and what it takes for granted.
type Scenario struct {
	Graph *flow.Graph
	// Head is the node at which rounds are counted.
	Head *flow.Node
	// Rounds is how many rounds to play with arithmetic. With 0 there is none, and every round is like the first.
	Rounds int
	// HasClock makes time.Now the sum of the waits so far.
	HasClock bool
	// Assume gives the value of a node that would be unknown. It may be nil.
	Assume func(*flow.Node) Value
}

// State is one path, just after a node.
type State struct {
	At *flow.Node
	// Round is 0 before the loop.
	Round int
	// Tested is the condition, as it was known before the Choice that the path is at.
	Tested Value
	// HasEnded can be set to say that every context has ended.
	HasEnded bool
	// Elapsed is the sum of the waits so far, in a scenario with a clock.
	Elapsed time.Duration

	scenario *Scenario
	known    map[flow.Slot]Value
	// hasForked says that the path has taken one of several ways since it was last compared with others.
	hasForked bool
}

// Start returns the path at the function's entry.
func Start(scenario Scenario) *State {
	return &State{At: scenario.Graph.Entry, scenario: &scenario, known: map[flow.Slot]Value{}}
}

// Value returns what is known of a node that the path has passed, and that something may still use.
func (s *State) Value(n *flow.Node) Value {
	if len(n.Prev) == 0 && (n.Op == code.Const || n.Op == code.Closure) {
		return compute(n, nil)
	}
	return s.known[n.Slot]
}

// Overrule replaces the value of the node that the path is at.
func (s *State) Overrule(v Value) { s.known[s.At.Slot] = v }

func (s *State) clone() *State {
	copied := *s
	copied.known = maps.Clone(s.known)
	return &copied
}

// ways returns the nodes that can come next.
func (s *State) ways() []*flow.Node {
	n := s.At
	switch {
	case n.Op == code.Branch && s.Value(n.Args[0]).IsSet():
		return n.Next[:1]
	case n.Op == code.Branch && s.Value(n.Args[0]).IsZero():
		return n.Next[1:]
	case n.Op == code.Select && s.HasEnded:
		isDone := func(choice *flow.Node) bool { return s.scenario.Graph.DoneOf(choice.Channel()) != nil }
		if done := flow.Filter(n.Next, isDone); len(done) > 0 {
			return done
		}
	}
	return n.Next
}

func (s *State) enter(n *flow.Node) {
	s.At = n
	if n == s.scenario.Head && (s.Round == 0 || s.scenario.Rounds > 0) {
		s.Round++
	}
	if n.Wait != nil {
		s.letTimePass(n)
	}
	for _, v := range n.Spoils {
		if delete(s.known, v.Slot); n.Op == code.Local && !v.IsShared {
			s.known[v.Slot] = Int(0)
		}
	}
	switch {
	case n.Op == code.Choice && n.Args[0].Op == code.Branch:
		s.Tested = s.Value(n.Args[0].Args[0])
		s.learn(s.Tested, n.Index == 0)
	case n.Op == code.Store && n.Var != nil:
		s.known[n.Var.Slot] = s.Value(n.Args[1])
	case n.Op == code.Local && n.Var != nil && n.Var.Kind != code.Struct:
		s.known[n.Var.Slot], s.known[n.Slot] = Int(0), Set
	case len(n.Users) > 0 || n.Kind == code.Duration:
		s.known[n.Slot] = s.evaluate(n)
	}
}

func (s *State) evaluate(n *flow.Node) Value {
	v := s.compute(n)
	// A variable that the loop sets has no value from outside after the first round.
	isLost := s.Round > 1 && n.Op == code.Load && n.Var != nil && n.Var.IsStoredInLoop
	if v.Knowledge == Unknown && s.scenario.Assume != nil && !isLost {
		if assumed := s.scenario.Assume(n); assumed.Knowledge != Unknown {
			return assumed
		}
	}
	if v.Knowledge != Unknown || v.Of != nil {
		return v
	}
	// What was said of this node in an earlier round is about another value.
	for slot, old := range s.known {
		if old.Of == n {
			s.known[slot] = Value{Knowledge: old.Knowledge, Number: old.Number}
		}
	}
	v = Value{Of: n}
	if n.Op == code.Load && n.Var != nil && !n.Var.IsShared {
		s.known[n.Var.Slot] = v
	}
	return v
}

func (s *State) compute(n *flow.Node) Value {
	const start = 1 << 60 // Any instant will do, if it is long after the zero time.
	now := Int(start + int64(s.Elapsed))
	switch {
	case n.Op == code.Load && n.Kind == code.Error && n.Args[0].Op == code.Global:
		return Set
	case n.Op == code.Load && n.Var != nil:
		return s.known[n.Var.Slot]
	case s.HasEnded && n.AsksContext() && n.Kind == code.Error:
		return Set
	case s.scenario.Rounds == 0 && (n.Op == code.Binary && !n.IsComparison() || n.Op == code.Call && n.Kind.IsNumber() || n.Calls("append")):
		return Value{}
	case s.scenario.HasClock && n.Calls("time.Now"):
		return now
	case s.scenario.HasClock && n.Calls("time.Since"):
		return arithmetic(n.Type, token.SUB, now, s.Value(n.Args[0]))
	case s.scenario.HasClock && n.Calls("time.Until"):
		return arithmetic(n.Type, token.SUB, s.Value(n.Args[0]), now)
	}
	args := make([]Value, 0, 4)
	for _, arg := range n.Args {
		args = append(args, s.Value(arg))
	}
	return compute(n, args)
}

// letTimePass forgets the flags that another goroutine may set meanwhile.
func (s *State) letTimePass(wait *flow.Node) {
	for _, v := range s.scenario.Graph.Flags {
		delete(s.known, v.Slot)
	}
	if length := wait.Wait.Length; length != nil && s.scenario.HasClock {
		const longest = 1 << 58
		s.Elapsed = min(s.Elapsed+time.Duration(min(max(s.Value(length).Int, 0), longest)), longest)
	}
}

// learn notes the answer to a test in everything that depends on the same symbol.
func (s *State) learn(test Value, isTrue bool) {
	isSet := isTrue != test.IsNegated
	if test.Knowledge != Unknown || test.Of == nil || test.Link == Judges || test.Link == Matches && !isSet {
		return
	}
	for slot, v := range s.known {
		if v.Of != test.Of || v.Knowledge != Unknown || v.Link == Judges || v.Link == Matches && isSet {
			continue
		}
		learnt := Int(0)
		if isSet != v.IsNegated {
			learnt = Set
		}
		if v.Link == Same && !v.IsNegated {
			learnt.Of = v.Of
		}
		s.known[slot] = learnt
	}
}

// dropUnused forgets what nothing will read, so that paths which differ only in that are seen to be alike.
func (s *State) dropUnused() {
	maps.DeleteFunc(s.known, func(slot flow.Slot, v Value) bool {
		return v == Value{} || !s.scenario.Graph.IsLive(s.At, slot)
	})
}

// differences returns the slots of s of which other knows something else.
func (s *State) differences(other *State) []flow.Slot {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.known)), func(slot flow.Slot) bool {
		return s.known[slot] == other.known[slot]
	})
}
