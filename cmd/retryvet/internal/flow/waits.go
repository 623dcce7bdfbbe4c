package flow

// This file finds where time passes: a sleep, a receive from a timer, or a select that has a timer.
//
// A timer's length is given in one place and waited for in another, perhaps after a Reset.
// So each wait gets a variable for its length, which those places store to.

import (
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Wait describes a node that lets time pass.
type Wait struct {
	// Length is the duration, or nil if none is in sight.
	Length *Node
	// IsDeaf says that nothing but time ends it.
	IsDeaf bool
}

func (g *Graph) findWaits() {
	isQueueOrOther := func(channel *Node) bool { return !g.isTimer(channel) }
	for _, n := range g.Nodes {
		switch {
		case n.Op == code.Call && n.Purpose == code.Sleep:
			n.Wait = &Wait{Length: n.Arg(code.Duration), IsDeaf: len(n.Args) > 0 && !n.Takes(code.Context)}
		case n.Op == code.Receive && g.isTimer(n.Args[0]) && !drainsTimer(n):
			n.Wait = &Wait{Length: g.lengthOf(n, n.Args), IsDeaf: true}
		case n.Op == code.Select && n.Blocks() && n.Takes(code.Timer):
			n.Wait = &Wait{Length: g.lengthOf(n, ticks(n)), IsDeaf: !slices.ContainsFunc(n.Args, isQueueOrOther)}
		}
	}
}

// isTimer tells a timer's channel, which nobody else can send on, from a queue of times.
func (g *Graph) isTimer(channel *Node) bool {
	return channel.Kind == code.Timer && slices.ContainsFunc(g.Sources(channel), func(source *Node) bool {
		return source.Op == code.Call || source.Op == code.Load && source.Args[0].Name == "C"
	})
}

// drainsTimer recognises the receive of `if !timer.Stop() { <-timer.C }`.
func drainsTimer(n *Node) bool {
	for n.Op != code.Branch && len(n.Prev) == 1 {
		n = n.Prev[0]
	}
	return n.Op == code.Branch && n.Args[0].Op == code.Call && n.Args[0].Name == "Stop"
}

// ticks returns the timers of a select after which it can be reached again. The others are timeouts.
func ticks(n *Node) []*Node {
	var timers []*Node
	for _, choice := range n.Next {
		if channel := choice.Channel(); channel != nil && channel.Kind == code.Timer && !endsSoon(choice) {
			timers = append(timers, channel)
		}
	}
	return timers
}

func endsSoon(n *Node) bool {
	for len(n.Next) == 1 && len(n.Next[0].Prev) == 1 {
		n = n.Next[0]
	}
	return len(n.Next) == 0
}

func (g *Graph) lengthOf(wait *Node, channels []*Node) *Node {
	var setters []*Node
	for _, channel := range channels {
		setters = append(setters, g.settersOf(channel)...)
	}
	if len(setters) == 0 {
		return nil
	}
	address := g.newNode(wait.Frame, code.Step{Op: code.Captured, Name: "the timer's length"})
	length := g.Behind(address)
	length.IsShared, length.Kind = false, code.Duration
	for _, setter := range setters {
		store := g.newNode(setter.Frame, code.Step{Op: code.Store}, address, setter.Arg(code.Duration))
		store.Var, length.Writers = length, append(length.Writers, store)
		insertBefore(setter, store)
	}
	load := g.newNode(wait.Frame, code.Step{Op: code.Load, Type: code.Type{Kind: code.Duration}}, address)
	load.Var = length
	insertBefore(wait, load)
	return load
}

// settersOf returns the calls such as After(d), NewTimer(d) and Reset(d) behind a timer's channel.
func (g *Graph) settersOf(channel *Node) []*Node {
	var setters []*Node
	for _, source := range g.Sources(channel) {
		var timer *Node
		switch {
		case source.Op == code.Call && source.Takes(code.Duration):
			setters = append(setters, source)
		case source.Op == code.Call && len(source.Args) == 1:
			timer = source.Args[0]
		case source.Op == code.Load && source.Args[0].Op == code.Field:
			timer = source.Args[0].Args[0]
		}
		if timer == nil {
			continue
		}
		makers := g.Sources(timer)
		setters = append(setters, Filter(g.Nodes, func(n *Node) bool {
			if n.Op != code.Call || !n.Takes(code.Duration) {
				return false
			}
			isSameTimer := func(other *Node) bool { return slices.Contains(makers, other) || g.Behind(other) == g.Behind(timer) }
			return slices.Contains(makers, n) || n.Name == "Reset" && slices.ContainsFunc(g.Sources(n.Args[0]), isSameTimer)
		})...)
	}
	return setters
}

func insertBefore(n, inserted *Node) {
	for _, previous := range n.Prev {
		previous.Next = []*Node{inserted}
	}
	inserted.Prev, inserted.Next, n.Prev = n.Prev, []*Node{n}, []*Node{inserted}
}
