package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// Facts is what a path has learnt. It is never changed in place.
type Facts struct {
	graph *Graph
	known []fact // sorted by key
}

type fact struct {
	key   string
	value Value
	// vars are the variables whose change outdates the fact.
	vars []*types.Var
	// isShared says that a call or a wait outdates it too.
	isShared bool
}

// NoFacts is what is known at the start of a walk.
func (g *Graph) NoFacts() Facts { return Facts{graph: g} }

// Assume adds that cond came out as outcome.
func (f Facts) Assume(cond ast.Expr, outcome Value) Facts {
	g := f.graph
	subject, isNegated := g.Question(cond)
	if isNegated {
		outcome = outcome.not()
	}
	if err := g.MatchedError(subject); err != nil && outcome == Yes {
		f = f.Assume(err, Yes)
	}
	v := g.Src.Var(subject)
	isFlagOrError := v != nil && (source.IsErrorVar(v) || source.IsBool(v.Type()))
	if !isFlagOrError && (g.tested[g.key(subject)] < 2 || !g.isRepeatable(subject)) {
		return f
	}
	return f.with(fact{g.key(subject), outcome, slices.Collect(g.Src.Vars(subject)), g.isShared(subject)})
}

// Of returns what is known of a variable.
func (f Facts) Of(v *types.Var) Value { return f.lookup(varKey(v)) }

// With adds the value of a variable.
func (f Facts) With(v *types.Var, value Value) Facts {
	return f.with(fact{varKey(v), value, []*types.Var{v}, f.graph.Src.IsShared(v, f.graph.Body)})
}

// Errors returns the error variables that are known not to be nil.
func (f Facts) Errors() []*types.Var {
	var errs []*types.Var
	for _, known := range f.known {
		if len(known.vars) == 1 && source.IsErrorVar(known.vars[0]) && f.Of(known.vars[0]) == Yes {
			errs = append(errs, known.vars[0])
		}
	}
	return errs
}

// after returns the facts once step has run.
func (f Facts) after(step *Step) Facts {
	src, before := f.graph.Src, f
	if f.graph.yields.Get(step, func() bool { return f.graph.letsOthersRun(step) }) {
		f = f.without(func(known fact) bool { return known.isShared })
	}
	for _, w := range f.graph.Writes(step) {
		f = f.without(func(known fact) bool { return slices.Contains(known.vars, w.Var) })
		switch {
		case w.Var.IsField():
			// Nothing is learnt: other values have this field too.
		case step.Kind == Set:
			f = f.With(w.Var, step.Outcome)
		case w.Op == token.VAR:
			f = f.With(w.Var, No)
		case w.Op == token.ASSIGN && !isTuple(src.TypeOf(w.Value)):
			f = f.With(w.Var, before.Value(w.Value))
		}
	}
	return f
}

// Writes returns the writes that step makes.
func (g *Graph) Writes(step *Step) []source.Write {
	return g.writes.Get(step, func() []source.Write {
		if step.Kind == Range || step.Kind == Set {
			return g.Src.WritesBy(step.Node)
		}
		return g.Src.WritesBy(step.Code())
	})
}

func isTuple(t types.Type) bool {
	_, ok := t.(*types.Tuple)
	return ok
}

func (g *Graph) letsOthersRun(step *Step) bool {
	if step.Kind == Select || step.Kind == Range || len(g.Src.Operations(step.Code())) > 0 {
		return true
	}
	return source.Contains(step.Code(), func(e ast.Expr) bool {
		return source.IsReceive(e) || g.Src.CalleeName(e) == "time.Sleep"
	})
}

// inScopeAt forgets variables that no longer exist, so that more paths end in the same state.
func (f Facts) inScopeAt(pos token.Pos) Facts {
	return f.without(func(known fact) bool {
		return slices.ContainsFunc(known.vars, func(v *types.Var) bool {
			return v.Kind() == types.LocalVar && v.Parent() != nil && !v.Parent().Contains(pos)
		})
	})
}

func (f Facts) lookup(key string) Value {
	if i, ok := f.find(key); ok {
		return f.known[i].value
	}
	return Unknown
}

func (f Facts) find(key string) (int, bool) {
	return slices.BinarySearchFunc(f.known, key, func(known fact, key string) int {
		return strings.Compare(known.key, key)
	})
}

func (f Facts) with(added fact) Facts {
	f = f.without(func(known fact) bool { return known.key == added.key })
	if added.value != Unknown {
		i, _ := f.find(added.key)
		f.known = slices.Insert(slices.Clone(f.known), i, added)
	}
	return f
}

func (f Facts) without(isOutdated func(fact) bool) Facts {
	if slices.ContainsFunc(f.known, isOutdated) {
		f.known = slices.DeleteFunc(slices.Clone(f.known), isOutdated)
	}
	return f
}

func (f Facts) fingerprint() string {
	var text strings.Builder
	for _, known := range f.known {
		text.WriteString(known.key)
		text.WriteByte(byte(known.value))
	}
	return text.String()
}

func varKey(v *types.Var) string { return fmt.Sprint(v.Name(), "@", v.Pos()) }

// key spells an expression so that variables of the same name stay apart.
func (g *Graph) key(e ast.Expr) string {
	// Question makes its comparisons anew each time, so they are known by their operands.
	parts := [2]ast.Expr{e}
	if comparison, ok := e.(*ast.BinaryExpr); ok && comparison.Op == token.EQL {
		parts = [2]ast.Expr{comparison.X, comparison.Y}
	}
	return g.keys.Get(parts, func() string {
		key := types.ExprString(e)
		for v := range g.Src.Vars(e) {
			key += fmt.Sprint("@", v.Pos())
		}
		return key
	})
}

// isRepeatable reports whether e gives the same answer twice if its variables do not change.
func (g *Graph) isRepeatable(e ast.Expr) bool {
	return !source.Contains(e, func(call *ast.CallExpr) bool {
		return g.Src.CalleeName(call) != "len" && g.Src.ExaminedError(call) == nil
	})
}

// isShared reports whether e reads something that another goroutine or a callee may change.
// The fields of a result that the function has fetched for itself are taken not to.
func (g *Graph) isShared(e ast.Expr) bool {
	isFetched := func(v *types.Var) bool {
		return !v.IsField() && slices.ContainsFunc(g.Src.Writes(v), func(w source.Write) bool {
			return source.Is[*ast.CallExpr](w.Value) && !source.Within(v.Pos(), w.At)
		})
	}
	fieldsMayChange := !g.Src.Mentions(e, isFetched)
	return g.Src.Mentions(e, func(v *types.Var) bool {
		if v.IsField() {
			return fieldsMayChange
		}
		return !isSentinel(v) && g.Src.IsShared(v, g.Body)
	})
}
