package flow

// maxStates bounds a walk, whose states can double at every branch.
const maxStates = 5_000

// State is a point on a path: the step about to run, what is known there,
// and a note that the walker keeps about the path so far.
type State[Note comparable] struct {
	Step  *Step
	Facts Facts
	Note  Note
}

// Next runs the step and returns the states that can follow.
func (s State[Note]) Next() []State[Note] {
	var next []State[Note]
	for i := range s.Step.Next {
		next = append(next, s.Branch(i)...)
	}
	return next
}

// Branch returns the state at s.Step.Next[i], or none if the facts rule that branch out.
func (s State[Note]) Branch(i int) []State[Note] {
	step, facts := s.Step, s.Facts.after(s.Step)
	if step.Kind == Test {
		outcome := ValueOf(i == 0)
		if facts.Value(step.Cond) == outcome.not() {
			return nil
		}
		facts = facts.Assume(step.Cond, outcome)
	}
	return []State[Note]{{step.Next[i], facts.inScopeAt(step.Next[i].Pos), s.Note}}
}

// Walk visits each distinct state once. Visit returns the states to go on with,
// usually at.Next(). Walk reports false if there were too many to finish.
func Walk[Note comparable](start State[Note], visit func(at State[Note]) []State[Note]) bool {
	type identity struct {
		step  *Step
		facts string
		note  Note
	}
	seen := map[identity]bool{}
	for queue := []State[Note]{start}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		id := identity{at.Step, at.Facts.fingerprint(), at.Note}
		if seen[id] {
			continue
		}
		if seen[id] = true; len(seen) > maxStates {
			return false
		}
		queue = append(queue, visit(at)...)
	}
	return true
}
