package source

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// Calls into these packages compute, lock or print. They are never what a loop tries.
var incidentalPackages = []string{
	"bytes", "cmp", "context", "errors", "fmt", "log", "log/slog", "maps", "math", "math/rand",
	"math/rand/v2", "path", "runtime", "slices", "strconv", "strings", "sync", "time",
}

// Operations returns the calls in n that do or observe something: not
// arithmetic, logging, locking, or looking into an error.
func (p *Package) Operations(n ast.Node) []*ast.CallExpr {
	var found []*ast.CallExpr
	ast.Inspect(n, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && p.IsOperation(call) {
			found = append(found, call)
		}
		return !Is[*ast.FuncLit](n) && !p.IsMessage(n)
	})
	return found
}

// IsOperation reports whether call is one that [Package.Operations] returns.
func (p *Package) IsOperation(call *ast.CallExpr) bool {
	if fun := p.Types[call.Fun]; fun.IsType() || fun.IsBuiltin() {
		return false
	}
	if IsDuration(p.TypeOf(call)) || isNamed(p.TypeOf(call.Fun), "context", "CancelFunc") {
		return false
	}
	if p.ExaminedError(call) != nil {
		return false
	}
	fn := p.Callee(call)
	if fn == nil {
		return true
	}
	if fn.Pkg() == nil || fn.Name() == "Close" && p.IsDiscarded(call) {
		return false
	}
	isTryLock := fn.Pkg().Path() == "sync" && IsBool(p.TypeOf(call))
	return isTryLock || !slices.Contains(incidentalPackages, fn.Pkg().Path())
}

// IsMessage reports whether n is a statement that only tells someone something,
// as a logger's does: a call that cannot fail and is given text or an error.
func (p *Package) IsMessage(n ast.Node) bool {
	stmt, ok := n.(*ast.ExprStmt)
	if !ok || !Is[*ast.CallExpr](stmt.X) {
		return false
	}
	if p.IsFallible(stmt.X) {
		return strings.HasPrefix(p.CalleeName(stmt.X), "fmt.")
	}
	for n := range ast.Preorder(stmt) {
		if call, ok := n.(*ast.CallExpr); ok && slices.ContainsFunc(call.Args, p.isTextOrError) {
			return true
		}
	}
	return false
}

func (p *Package) isTextOrError(e ast.Expr) bool {
	if sum, ok := e.(*ast.BinaryExpr); ok {
		return p.isTextOrError(sum.X) || p.isTextOrError(sum.Y)
	}
	value := p.Types[e].Value
	return value != nil && value.Kind() == constant.String || IsError(p.TypeOf(e))
}

// IsFallible reports whether the last result of call is an error.
func (p *Package) IsFallible(call ast.Expr) bool {
	if results, ok := p.TypeOf(call).(*types.Tuple); ok {
		return results.Len() > 0 && IsError(results.At(results.Len()-1).Type())
	}
	return IsError(p.TypeOf(call))
}

// ExaminedError returns err of a call such as isTemporary(err), errors.Is(err, x)
// or wrap(err, "text"), and nil if call is given no error.
func (p *Package) ExaminedError(call *ast.CallExpr) ast.Expr {
	for _, arg := range call.Args {
		if IsError(p.TypeOf(arg)) {
			return arg
		}
	}
	if receiver := p.Receiver(call); receiver != nil && IsError(p.TypeOf(receiver)) {
		return receiver
	}
	return nil
}

// MakesError reports whether call surely returns a new error, as errors.New does. One
// whose result is tested is meant as an attempt, even if today it can only fail.
func (p *Package) MakesError(call *ast.CallExpr) bool {
	return p.makesError(call, nil) && !p.isTested(call)
}

// isTested reports whether the result of call is compared, there or in the if statement that follows.
func (p *Package) isTested(call *ast.CallExpr) bool {
	assign, isAssigned := p.Parent(call).(*ast.AssignStmt)
	if !isAssigned {
		return Is[*ast.BinaryExpr](p.Parent(call))
	}
	next := p.Parent(assign)
	if block, ok := next.(*ast.BlockStmt); ok {
		next = block.List[min(slices.Index(block.List, ast.Stmt(assign))+1, len(block.List)-1)]
	}
	branch, ok := next.(*ast.IfStmt)
	return ok && p.MentionsVar(branch.Cond, p.Var(assign.Lhs[0]))
}

func (p *Package) makesError(e ast.Expr, caller *Frame) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return Is[*ast.CompositeLit](e) || Is[*ast.UnaryExpr](e) && !IsReceive(e)
	}
	if !IsError(p.TypeOf(call)) {
		return false
	}
	if frame := p.Enter(call, caller); frame != nil {
		return !Contains(frame.Body, func(ret *ast.ReturnStmt) bool {
			return len(ret.Results) != 1 || !p.makesError(ret.Results[0], frame)
		})
	}
	// The body of another package's constructor is out of sight, so its name has to do.
	fn := p.Callee(call)
	return fn != nil && (strings.HasPrefix(fn.Name(), "New") || strings.HasPrefix(fn.Name(), "Error"))
}

// MayReturn is false for panic, os.Exit, and the Fatal and Panic calls of any logger.
func (p *Package) MayReturn(call *ast.CallExpr) bool {
	switch p.CalleeName(call) {
	case "panic", "os.Exit", "runtime.Goexit":
		return false
	}
	fn := p.Callee(call)
	if fn == nil || fn.Signature().Results().Len() > 0 {
		return true
	}
	return !strings.HasPrefix(fn.Name(), "Fatal") && !strings.HasPrefix(fn.Name(), "Panic")
}

// IsDiscarded reports whether nobody looks at the results of call.
func (p *Package) IsDiscarded(call *ast.CallExpr) bool {
	switch parent := p.Parent(call).(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return true
	case *ast.AssignStmt:
		return !slices.ContainsFunc(parent.Lhs, func(target ast.Expr) bool { return types.ExprString(target) != "_" })
	}
	return false
}
