package rules

// The part of sane-waits that finds a delay which overflows before its cap applies.
//
//	min(time.Second<<n, time.Minute)       // 1m0s up to n = 33, and then negative
//	time.Second << min(n, 6)               // right
//
// There are too many ways to cap a delay, soundly or not, to tell them apart by their shape. So the numbers are
// computed, with Go's wrapping. The rule is silent if a limit or a timeout ends the loop first.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/values"
)

const (
	capAdvice = "cap the exponent, or the value that grows, before it is multiplied"
	// growthRounds is enough for a factor of 1.1 to take 1 ms past the largest Duration.
	growthRounds = 320
	// manyAttempts stands for a limit that the caller chooses.
	manyAttempts = 10_000
	// patience is the longest that a program is expected to keep retrying.
	patience = 365 * 24 * time.Hour
	// An overflow in the first few waits comes from a hash or from an assumed value, not from growth.
	firstTellingWait = 5
	// A value that stays the same for this many rounds has stopped growing.
	longestStall = 12
	// mostSeries is how many series of waits are followed side by side.
	mostSeries = 4
	// A wait has collapsed if it is this many times shorter than the last one before the overflow.
	collapse = 4
)

// overflows says when a wait collapses, or returns "".
func (r retry) overflows(wait *flow.Node) (when string) {
	growth := retryloop.Growth(r.Graph, wait.Wait.Length)
	if growth == nil {
		return ""
	}
	type note struct {
		waits     int
		lastSound int64
		// overflowedAt is the number of the last wait that was computed with an overflow.
		overflowedAt int
	}
	scenario, assumed := r.Play(growthRounds, manyAttempts)
	scenario.HasClock = true
	timeout, _ := r.Timeout()
	inputs := r.Inputs(wait.Wait.Length, flow.Arithmetic)
	// To keep the walk short, it follows the longest series of waits and a few that may catch up, while they grow.
	followed, firstSeen := map[int][]int64{}, map[float64]int{}
	values.Walk(values.Start(scenario), func(s *values.State, path *note) bool {
		n, v := s.At, s.Value(s.At)
		if s.Round == 0 {
			return true
		}
		if v.HasOverflowed && slices.Contains(inputs, n) {
			path.overflowedAt = path.waits + 1
		}
		switch {
		case when != "" || !r.Has(n) || s.Round > path.waits+2, path.overflowedAt > 0 && path.waits < firstTellingWait:
			return false
		case n == growth:
			firstSeen[v.AsFloat()] = cmp.Or(firstSeen[v.AsFloat()], s.Round)
			return s.Round < firstSeen[v.AsFloat()]+longestStall
		case n != wait:
			return true
		}
		length := s.Value(wait.Wait.Length)
		if path.waits++; length.Knowledge != values.Exact {
			return false
		}
		if length.Int < path.lastSound/collapse {
			if path.overflowedAt == path.waits && len(assumed) == 0 {
				when = fmt.Sprintf("at wait %d", path.waits)
			} else if path.overflowedAt == path.waits {
				when = "after enough failures"
			}
			return false
		}
		if path.overflowedAt == 0 {
			others := followed[path.waits]
			if !slices.Contains(others, length.Int) {
				mayCatchUp := length.Int > path.lastSound && len(others) < mostSeries
				if !mayCatchUp && len(others) > 0 && length.Int < slices.Max(others) {
					return false
				}
				followed[path.waits] = append(others, length.Int)
			}
			path.lastSound = length.Int
		}
		return s.Elapsed < cmp.Or(timeout, patience)
	})
	return when
}

// judgeDelay checks a function that computes a delay from an attempt number, whose loop is out of sight.
// It must have a cap: one with none relies on a limit elsewhere.
func judgeDelay(source *retryloop.Source, f *code.Func) []Finding {
	if !slices.Contains(f.Params, code.Int) || len(f.Results) == 0 || f.Results[0] != code.Duration || f.Role != code.Helper {
		return nil
	}
	g := flow.Build(f)
	assumed, grows := retryloop.Assumed{}, false
	for _, end := range flow.Filter(g.Nodes, func(n *flow.Node) bool { return n.Op == code.Return }) {
		retryloop.AssumeDelay(g, end.Args[0], func(n *flow.Node) bool { return retryloop.IsSetting(g, n) }, assumed)
		grows = grows || retryloop.Growth(g, end.Args[0]) != nil
	}
	for _, param := range g.Nodes {
		if !grows || param.Op != code.Param || param.Kind != code.Int || param.Setting.IsFixed || isLimitedByCallers(source, f, param.Index) {
			continue
		}
		if collapses(g, param, assumed) {
			advice := fmt.Sprintf("the delay overflows when %s is large, and falls below its cap; %s", param.Name, capAdvice)
			return []Finding{{Rule: saneWaitsName, At: source.CursorOf(source.Code.Syntax[f]), Advice: advice}}
		}
	}
	return nil
}

// collapses reports whether the delay rises, stays at its cap, and then falls, as attempt goes up.
func collapses(g *flow.Graph, attempt *flow.Node, usual retryloop.Assumed) bool {
	var delays []int64
	assumed := maps.Clone(usual)
	for n := range int64(growthRounds) {
		assumed.Set(attempt, values.Int(n+1))
		longest, hasOverflowed := int64(math.MinInt64), false
		values.Walk(values.Start(values.Scenario{Graph: g, Rounds: 1, Assume: assumed.Value}), func(s *values.State, _ *struct{}) bool {
			if hasOverflowed = hasOverflowed || s.Value(s.At).HasOverflowed; s.At.Op == code.Return {
				if delay := s.Value(s.At.Args[0]); delay.Knowledge == values.Exact && (delay.Int > longest || hasOverflowed) {
					longest = delay.Int
				}
			}
			return true
		})
		switch last := len(delays) - 1; {
		case !hasOverflowed:
			delays = append(delays, longest)
		case last < firstTellingWait || delays[last] != delays[last-1] || delays[last] <= delays[0]:
			return false
		case longest < delays[last]/collapse:
			return true
		}
	}
	return false
}

// isLimitedByCallers reports whether f is called in its package, and each caller loops or compares a number.
// A loop is judged with f in it, and a comparison may be the limit.
func isLimitedByCallers(source *retryloop.Source, f *code.Func, param int) bool {
	isLimited := false
	for _, caller := range source.Code.Funcs {
		for _, call := range caller.Steps {
			if call.Op != code.Call || call.Func != f || code.IsTest(source.Pass.Fset, call.Pos) {
				continue
			}
			compares := caller.Has(func(s *code.Step) bool { return s.IsComparison() && caller.Steps[s.In[0]].Kind == code.Int })
			if isLimited = call.IsRepeated || compares || caller.Role != code.Opaque || caller.Origin(call.In[param]).Op == code.Const; !isLimited {
				return false
			}
		}
	}
	return isLimited
}
