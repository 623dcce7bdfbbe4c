// Package replay runs the arithmetic of a loop, round after round, to see what becomes of its wait.
//
// There are too many ways to cap a delay, soundly or not, to tell them apart by their shape.
// So the numbers are computed, with Go's wrapping, through the helpers of the package.
// Calls that are out of sight are skipped, and give unknown results.
package replay

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

const (
	// maxRounds is enough for a factor of 1.1 to take 1 ms past the largest Duration.
	maxRounds = 320
	// maxRuns and maxSteps bound the work on one wait.
	maxRuns  = 96
	maxSteps = 250_000
	// patience is the longest that a program is expected to keep retrying.
	patience = 365 * 24 * time.Hour
	// An overflow in the first few waits comes from a hash or from an assumed value, not from growth.
	firstTellingWait = 5
	// A wait has collapsed if it is this many times shorter than the last one before the overflow.
	collapse = 4
)

// Overflow is the point at which a wait goes wrong.
type Overflow struct {
	// Wait counts from 1.
	Wait int
	// IsExact says that no setting had to be assumed.
	IsExact bool
}

// FindOverflow reports whether w can collapse after an overflow. What the source leaves open
// is a choice between two ways, made once for a whole run; each run tries other choices.
func FindOverflow(l *loops.Loop, w loops.Wait) (Overflow, bool) {
	var known helpers
	stepsLeft := maxSteps
	queue := []choices{{}}
	for i := 0; i < len(queue) && i < maxRuns && stepsLeft > 0; i++ {
		r := &run{
			Loop: l, wait: w, helpers: &known, stepsLeft: stepsLeft, choices: maps.Clone(queue[i]),
			values: map[*types.Var]number{}, timeLeft: min(l.TimeLimit(), float64(patience)),
		}
		if r.play(); r.hasCollapsed {
			return Overflow{Wait: r.waits, IsExact: !r.hasAssumed}, true
		}
		stepsLeft = r.stepsLeft
		earlier := maps.Clone(queue[i])
		for _, open := range r.newChoices {
			other := maps.Clone(earlier)
			earlier[open], other[open] = 0, 1
			queue = append(queue, other)
		}
	}
	return Overflow{}, false
}

// choices holds 0 or 1 for each open point: a branch, or a setting that may be short or long.
type choices map[choice]int

type choice struct {
	branch  *flow.Step
	setting *types.Var
}

// helpers is what the runs have worked out about the package's functions.
type helpers struct {
	graphs       source.Memo[ast.Node, *flow.Graph]
	onlyComputes source.Memo[ast.Node, bool]
}

// run is one series of failing attempts.
type run struct {
	*loops.Loop
	wait    loops.Wait
	helpers *helpers

	choices    choices
	newChoices []choice
	// values holds variables and fields. Two values of one struct type share their fields.
	values map[*types.Var]number
	frame  *source.Frame
	iterator

	stepsLeft, rounds, waits int
	// timeLeft and lastSound, the last wait before any overflow, are in nanoseconds.
	timeLeft, lastSound float64

	hasAssumed, hasOverflowed, hasCollapsed, isOver bool
}

func (r *run) play() {
	r.frame = r.Frame
	indexes := map[*flow.Step]int64{}
	for step := r.Head; r.Has(step) && !r.isOver; step = r.execute(step, indexes) {
		if step == r.Head {
			r.rounds++
			r.isOver = r.rounds > maxRounds
		}
	}
}

func (r *run) choose(open choice) int {
	if _, isMade := r.choices[open]; !isMade {
		r.choices[open] = 0
		r.newChoices = append(r.newChoices, open)
	}
	return r.choices[open]
}

// execute runs a step and returns the next one, or nil. Indexes counts the rounds of range loops.
func (r *run) execute(step *flow.Step, indexes map[*flow.Step]int64) *flow.Step {
	if r.stepsLeft--; r.stepsLeft <= 0 {
		r.isOver = true
	}
	switch step.Kind {
	case flow.Do, flow.Case:
		r.statement(step.Code())
	case flow.Set:
		r.values[r.Src.WritesBy(step.Node)[0].Var] = boolean(step.Outcome == flow.Yes)
	case flow.Test:
		// A result, such as a response's status, is no setting for which a value may be assumed.
		if answer := r.eval(step.Cond); answer.isKnown() && !r.TestsResult(step) {
			return step.Next[1-answer.integer.Sign()]
		}
	case flow.Range:
		return r.nextElement(step, indexes)
	}
	if len(step.Next) == 0 {
		return nil
	}
	// Where there is a choice, the attempt fails and the loop goes on.
	ways := step.Next
	if r.Has(step) {
		ways = slices.DeleteFunc(slices.Clone(ways), func(next *flow.Step) bool { return !r.Has(next) })
	}
	if len(ways) == 1 {
		return ways[0]
	}
	return ways[r.choose(choice{branch: step})]
}

func (r *run) nextElement(head *flow.Step, indexes map[*flow.Step]int64) *flow.Step {
	stmt, index := head.Node.(*ast.RangeStmt), indexes[head]
	if float64(index) >= r.rangeLength(stmt) {
		indexes[head] = 0
		return head.Next[1]
	}
	indexes[head]++
	r.values[r.Src.Var(stmt.Value)] = number{}
	if key := r.Src.Var(stmt.Key); key != nil {
		r.values[key], _ = integer(index).as(key.Type())
	}
	if stmt == r.Stmt && r.Iterator != nil {
		r.takeFromIterator(stmt, indexes)
	}
	return head.Next[0]
}

func (r *run) rangeLength(stmt *ast.RangeStmt) float64 {
	switch t := r.Src.TypeOf(stmt.X); {
	case source.IsInteger(t):
		return r.eval(stmt.X).float()
	case stmt != r.Stmt:
		return 0
	case source.IsTimerChannel(t):
		return manyAttempts
	case r.Iterator != nil:
		rounds := float64(manyAttempts)
		for _, limit := range r.Iterator.Limits {
			if most, ok := r.Iterator.MostRounds(limit); ok {
				rounds = min(rounds, most)
			}
		}
		return rounds
	}
	length, _ := r.Src.Length(stmt.X, r.frame)
	return length
}

// noteWait is told each length that is put on the wait's timer.
func (r *run) noteWait(length number) {
	if !length.isKnown() || r.isOver {
		return
	}
	r.waits++
	switch nanoseconds := length.float(); {
	case !r.hasOverflowed:
		r.lastSound = nanoseconds
	case r.lastSound > 0 && nanoseconds < r.lastSound/collapse:
		r.hasCollapsed = true
	}
	r.timeLeft -= max(length.float(), 0)
	r.isOver = r.hasCollapsed || r.timeLeft < 0
}

// fit converts n to t, and notes an overflow.
func (r *run) fit(n number, t types.Type) number {
	n, overflowed := n.as(t)
	if overflowed && !r.hasOverflowed {
		r.hasOverflowed = true
		r.isOver = r.isOver || r.waits < firstTellingWait
	}
	return n
}
