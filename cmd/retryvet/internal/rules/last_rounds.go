package rules

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// The play starts this many counts before the limit, and ends as many after it.
const reach = 3

// lastRounds plays the last few rounds of a loop with the counter's value known, relative to
// its limit. That decides guards such as `i < n-1`, however they are spelt.
type lastRounds struct {
	subject
	limit loops.Limit
	// bound is the counter's value when the two sides of the limit's test are equal.
	bound sum
	// varying has the variables whose value depends on which round it is.
	varying map[*types.Var]bool
	// givenUpAfter and triedAfter have the waits that some path follows with giving up, or with an attempt.
	givenUpAfter, triedAfter []pause
	isUnsure                 bool
}

// pause is a step that waits, in one particular round.
type pause struct {
	step   *flow.Step
	offset int
}

// progress is the note that the play keeps along a path.
type progress struct {
	// offset is how far the counter is past the bound. It starts below zero.
	offset   int
	hasTried bool
	// waited is the wait since the last attempt, if there was one.
	waited pause
	// hadFailed says that the last attempt was seen to return an error.
	hadFailed bool
	// hasCounted says that the limit was tested since that wait.
	hasCounted bool
}

type moment = flow.State[progress]

// playLastRounds returns a wait that comes between the last attempt and giving up, or nil.
func playLastRounds(s subject, limit loops.Limit) *loops.Wait {
	r := &lastRounds{subject: s, limit: limit}
	if !r.findBound() {
		return nil
	}
	r.findVarying()
	start := moment{Step: s.Head, Facts: s.FirstFacts(), Note: progress{offset: r.firstOffset()}}
	if !flow.Walk(start, r.visit) || r.isUnsure {
		return nil
	}
	for _, wait := range r.givenUpAfter {
		// A path can skip the attempt, as one does when the list of servers to try is empty.
		if !slices.Contains(r.triedAfter, wait) {
			return &r.WaitsAt(wait.step)[0]
		}
	}
	return nil
}

func (r *lastRounds) findBound() bool {
	switch cond := r.limit.Cond; {
	case cond != nil:
		difference := r.sumOf(cond.X, 0).plus(-1, r.sumOf(cond.Y, 0))
		factor := difference[counterTerm]
		r.bound = sum{}.plus(-factor, difference.withCounter(nil))
		return math.Abs(factor) == 1
	case source.IsInteger(r.Src.TypeOf(r.limit.Bound)):
		r.bound = r.sumOf(r.limit.Bound, 0)
	default:
		r.bound = r.lengthOf(r.limit.Bound)
	}
	return true
}

func (r *lastRounds) firstOffset() int {
	offset := -reach
	start, hasStart := r.Start(r.limit)
	if bound, isConstant := r.bound.constant(); isConstant && hasStart {
		offset = int(max(-reach, (start-bound)*float64(r.limit.Direction)))
	}
	if r.countsAtHead() {
		offset--
	}
	return offset
}

// countsAtHead is true of a range loop's index, which moves as each round starts.
func (r *lastRounds) countsAtHead() bool {
	stmt, ok := r.Stmt.(*ast.RangeStmt)
	return ok && (r.limit.Cond == nil || r.Src.Var(stmt.Key) == r.limit.Counter)
}

func (r *lastRounds) findVarying() {
	r.varying = map[*types.Var]bool{}
	for range source.MaxDepth {
		for _, w := range r.RoundWrites() {
			// An attempt may be told its number, but that is not what its result is about.
			isResult := w.Value != nil && r.Src.IsFallible(w.Value) && !r.decidesOnWait(w)
			isResized := source.Is[*ast.SliceExpr](w.Value) || r.Src.CalleeName(w.Value) == "append"
			isComputed := w.Value != nil && !isResult && r.varies(w.Value)
			isCounted := w.At == r.Stmt || r.IsCounter(w.Var) || isResized && r.Src.MentionsVar(w.Value, w.Var)
			if isCounted || isComputed && !source.IsErrorVar(w.Var) {
				r.varying[w.Var] = true
			}
		}
	}
}

// decidesOnWait recognises an attempt that also returns a delay, or that knows whether it is the last.
func (r *lastRounds) decidesOnWait(w source.Write) bool {
	isDuration := func(w source.Write) bool { return source.IsDuration(w.Var.Type()) }
	return slices.ContainsFunc(r.Src.WritesBy(w.At), isDuration) || source.IsBool(w.Var.Type()) && r.knowsLimit(w.Value)
}

// knowsLimit reports whether a call is told the loop's limit, or its helpers read it.
func (r *lastRounds) knowsLimit(call ast.Expr) bool {
	return slices.ContainsFunc(r.Src.WithHelpers(call), func(code ast.Node) bool {
		return source.Contains(code, func(id *ast.Ident) bool {
			return source.IsCount(r.Src.TypeOf(id)) && !r.Src.Types[id].IsType() && r.namesLimit(r.Src.Uses[id])
		})
	})
}

func (r *lastRounds) namesLimit(object types.Object) bool {
	return object != nil && source.Contains(r.limit.Bound, func(id *ast.Ident) bool { return r.Src.Uses[id] == object })
}

// varies reports whether e, or a helper that it calls, reads a variable that depends on the round.
func (r *lastRounds) varies(e ast.Expr) bool {
	isVarying := func(v *types.Var) bool { return r.varying[v] }
	return r.Src.Mentions(e, isVarying) || source.Contains(e, func(call *ast.CallExpr) bool {
		helper := r.Src.Enter(call, nil)
		if helper == nil || r.Src.IsFallible(call) {
			return false
		}
		return r.Src.Mentions(helper.Body, isVarying) || r.counts(helper)
	})
}

// counts recognises a helper such as budget.Spend(), which keeps a count of its own.
func (r *lastRounds) counts(helper *source.Frame) bool {
	return source.Contains(helper.Body, func(stmt *ast.IncDecStmt) bool {
		v := r.Src.Var(stmt.X)
		return v != nil && !source.Within(v.Pos(), helper.Node)
	})
}

func (r *lastRounds) visit(at moment) []moment {
	if !r.Has(at.Step) || !r.count(&at) {
		return nil
	}
	if r.Tries(at.Step) {
		r.triedAfter = append(r.triedAfter, at.Note.waited)
		at.Note = progress{offset: at.Note.offset, hasTried: true}
	}
	if at.Note.hasTried && r.waitsAt(at) {
		at.Note.waited, at.Note.hasCounted = pause{at.Step, at.Note.offset}, false
		at.Note.hadFailed = at.Note.hadFailed || r.HasFailed(at.Facts)
	}
	answer := r.decide(at)
	if answer == flow.Unknown {
		return r.takeEveryBranch(at)
	}
	at.Note.hasCounted = true
	branch := 0
	if answer == flow.No {
		branch = 1
	}
	next := at.Branch(branch)
	r.noteGivingUp(next)
	return next
}

func (r *lastRounds) takeEveryBranch(at moment) []moment {
	var next []moment
	for branch := range at.Step.Next {
		for _, to := range at.Branch(branch) {
			to.Note.hadFailed = to.Note.hadFailed || r.findsError(at.Step, branch)
			next = append(next, to)
		}
	}
	if at.Note.hasCounted && r.testsCountedFlag(at) {
		r.noteGivingUp(next)
	}
	return next
}

// findsError reports whether a branch is the one for an attempt's error.
func (r *lastRounds) findsError(step *flow.Step, branch int) bool {
	if !r.TestsResult(step) {
		return false
	}
	subject, isNegated := r.Question(step.Cond)
	return source.IsError(r.Src.TypeOf(subject)) && isNegated == (branch == 1)
}

// testsCountedFlag recognises the second half of `isSpent := i >= n; if isSpent`.
func (r *lastRounds) testsCountedFlag(at moment) bool {
	flag := at.Step.Cond
	return r.varying[r.Src.Var(flag)] && at.Facts.Value(flag) != flow.Unknown
}

func (r *lastRounds) noteGivingUp(next []moment) {
	for _, to := range next {
		isNews := to.Note.waited.step != nil && !slices.Contains(r.givenUpAfter, to.Note.waited)
		if isNews && !r.Has(to.Step) && r.onlyGivesUp(to) {
			r.givenUpAfter = append(r.givenUpAfter, to.Note.waited)
		}
	}
}

// count moves the counter. It reports false if the path leaves the last rounds.
func (r *lastRounds) count(at *moment) bool {
	if at.Step == r.Head && r.countsAtHead() {
		at.Note.offset++
		return at.Note.offset <= reach
	}
	for _, w := range r.Writes(at.Step) {
		if w.Var == r.limit.Counter {
			sign, isOne := r.Src.Increment(w)
			at.Note.offset++
			return isOne && sign == r.limit.Direction && at.Note.offset <= reach
		}
	}
	return true
}

func (r *lastRounds) waitsAt(at moment) bool {
	waits := r.WaitsAt(at.Step)
	return len(waits) > 0 && !slices.ContainsFunc(waits, func(w loops.Wait) bool {
		return !r.isWasted(w) || slices.ContainsFunc(w.Lengths, func(length ast.Expr) bool {
			return r.isZeroAt(at, length, w.Frame)
		})
	})
}

func (r *lastRounds) valueAt(at moment, s sum) sum {
	return s.withCounter(r.bound.plus(1, constantSum(float64(at.Note.offset*r.limit.Direction))))
}

// decide answers a test from the counter's value. If the test depends on the round in a way
// that cannot be worked out, and may skip the wait, the whole play is unsure.
func (r *lastRounds) decide(at moment) flow.Value {
	step := at.Step
	if step == r.Head && r.limit.Cond == nil {
		return flow.ValueOf(at.Note.offset < 0)
	}
	if step.Kind != flow.Test {
		return flow.Unknown
	}
	cond, ok := step.Cond.(*ast.BinaryExpr)
	if ok && source.IsComparison(cond) && source.IsCount(r.Src.TypeOf(cond.X)) {
		if difference, ok := r.sign(r.valueAt(at, r.sumOf(cond.X, 0).plus(-1, r.sumOf(cond.Y, 0)))); ok {
			return flow.ValueOf(constant.Compare(constant.MakeFloat64(difference), cond.Op, constant.MakeInt64(0)))
		}
	}
	isOpen := at.Facts.Value(step.Cond) == flow.Unknown && !r.isAboutAttempt(step)
	if isOpen && r.varies(step.Cond) && r.mayAvoidWait(r.statementOf(step)) {
		r.isUnsure = true
	}
	return flow.Unknown
}

func (r *lastRounds) isAboutAttempt(test *flow.Step) bool {
	return slices.ContainsFunc(r.Operations(test), func(call *ast.CallExpr) bool {
		return r.Src.IsFallible(call) || r.Src.IsYield(call)
	})
}

// sign returns a number with the sign of s. A limit that the caller chooses is taken to be large.
func (r *lastRounds) sign(s sum) (float64, bool) {
	if n, isConstant := s.constant(); isConstant {
		return n, true
	}
	for _, factor := range []float64{1, -1} {
		if _, isConstant := s.plus(-factor, r.bound).constant(); isConstant {
			return factor, r.limit.Direction > 0
		}
	}
	return 0, false
}

// statementOf returns the statement whose branches a test chooses between.
func (r *lastRounds) statementOf(test *flow.Step) ast.Stmt {
	for outer := range r.Src.Around(test.Node) {
		if stmt, ok := outer.(ast.Stmt); ok && !source.Is[*ast.CaseClause](stmt) {
			return stmt
		}
	}
	return r.Stmt
}

// onlyGivesUp reports whether nothing but the failure is left once the loop has ended.
func (r *lastRounds) onlyGivesUp(at moment) bool {
	ending := r.EndingFrom(at.Step, at.Facts)
	if r.user != r.Loop {
		if ending.Succeeds {
			return false
		}
		ending = r.user.EndingFrom(r.user.Head.Next[1], r.user.FirstFacts())
	}
	if ending.Succeeds && !r.AsksHowItWent(at.Step) {
		return false
	}
	// Without a result to tell, the last wait of a poll may be what the caller wanted.
	dropsTheError := ending.IsSilent && at.Note.hadFailed && !ending.Succeeds
	return ending.Fails || ending.MayFail || dropsTheError
}
