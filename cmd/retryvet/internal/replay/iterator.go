package replay

import (
	"go/ast"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
)

// iterator is how far the function behind a range loop has got.
type iterator struct {
	resumeAt   *flow.Step
	yielded    []number
	hasYielded bool
}

// takeFromIterator runs the iterator up to its next yield, and sets the variables of the range loop.
func (r *run) takeFromIterator(stmt *ast.RangeStmt, indexes map[*flow.Step]int64) {
	if r.rounds == 1 {
		r.resumeAt = r.Iterator.Steps[0]
	}
	r.frame, r.hasYielded = r.Iterator.Frame, false
	defer func() { r.frame = r.Frame }()
	for !r.hasYielded {
		if r.resumeAt == nil || r.isOver {
			r.isOver = true
			return
		}
		r.resumeAt = r.execute(r.resumeAt, indexes)
	}
	for i, target := range []ast.Expr{stmt.Key, stmt.Value} {
		if v := r.Src.Var(target); v != nil && i < len(r.yielded) {
			r.values[v] = r.yielded[i]
		}
	}
}
