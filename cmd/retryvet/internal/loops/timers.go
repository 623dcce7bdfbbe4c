package loops

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/source"
)

// sleepLength returns d of time.Sleep(d), and of a clock's Sleep(d) or a library's Sleep(ctx, d).
// Their bodies are out of sight, so the name and the parameters have to do.
func sleepLength(src *source.Package, call *ast.CallExpr) ast.Expr {
	var name string
	if fn := src.Callee(call); fn != nil {
		name = fn.Name()
	} else if v := src.Var(call.Fun); v != nil {
		name = v.Name()
	}
	args := call.Args
	if len(args) == 2 && source.IsContext(src.TypeOf(args[0])) {
		args = args[1:]
	} else if results, ok := src.TypeOf(call).(*types.Tuple); !ok || results.Len() > 0 {
		return nil // A sleep with a result may say that it was interrupted.
	}
	isSleep := strings.HasPrefix(strings.ToLower(name), "sleep")
	if isSleep && len(args) == 1 && source.IsDuration(src.TypeOf(args[0])) {
		return args[0]
	}
	return nil
}

func isBareTimerReceive(src *source.Package, receive *ast.UnaryExpr) bool {
	if !isTimer(src, receive.X, nil) {
		return false
	}
	stmt := src.Parent(receive)
	if clause, ok := src.Parent(stmt).(*ast.CommClause); ok && clause.Comm == stmt {
		return false
	}
	// `if !timer.Stop() { <-timer.C }` drains a timer that has fired.
	branch, ok := src.Parent(src.Parent(stmt)).(*ast.IfStmt)
	return !ok || !source.Contains(branch.Cond, func(e ast.Expr) bool {
		return strings.HasSuffix(src.CalleeName(e), ".Stop")
	})
}

// isTimer tells a timer's channel, which nobody else can send on, from a queue of times.
func isTimer(src *source.Package, channel ast.Expr, frame *source.Frame) bool {
	if !source.IsTimerChannel(src.TypeOf(channel)) {
		return false
	}
	channel, _ = src.Resolve(channel, frame)
	if v := src.Var(channel); v != nil {
		return v.Pkg().Path() == "time" || len(timerLengths(src, channel, frame)) > 0
	}
	return source.Is[*ast.CallExpr](channel) && src.CalleeName(channel) != "make"
}

// timerLengths returns each d of the After(d), NewTimer(d) and Reset(d) calls behind a timer's channel.
func timerLengths(src *source.Package, channel ast.Expr, frame *source.Frame) []ast.Expr {
	timer, _ := src.Resolve(channel, frame)
	if selector, ok := timer.(*ast.SelectorExpr); ok && src.Var(selector).Pkg().Path() == "time" {
		timer = selector.X
	}
	makers := []ast.Expr{timer}
	if v := src.Var(timer); v != nil {
		for _, w := range src.Writes(v) {
			makers = append(makers, w.Value)
		}
		makers = append(makers, methodCalls(src, v, src.FuncAround(channel))...)
	}
	var lengths []ast.Expr
	for _, maker := range makers {
		if call, ok := maker.(*ast.CallExpr); ok && len(call.Args) == 1 && source.IsDuration(src.TypeOf(call.Args[0])) {
			lengths = append(lengths, call.Args[0])
		}
	}
	return lengths
}

// methodCalls returns the calls that fn makes on v. A package's variables are declared in no function.
func methodCalls(src *source.Package, v *types.Var, fn source.Func) []ast.Expr {
	if fn.Body == nil {
		return nil
	}
	var calls []ast.Expr
	for _, call := range source.All[*ast.CallExpr](fn.Body) {
		if src.Var(src.Receiver(call)) == v {
			calls = append(calls, call)
		}
	}
	return calls
}
