// Package summary says what each function does, as analysis facts, so that a verdict on a
// loop does not depend on which package its helpers are in.
//
// Most functions get a few flags: it waits, it reads a context, it detaches one. A helper, such as
//
//	func Delay(n int) time.Duration { return min(time.Second<<n, time.Minute) }
//
// also takes its steps along, since what it does depends on what it is given.
// The standard library gets no facts. What matters of it is known by name.
package summary

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Analyzer exports the facts. Its result is a [*Result].
var Analyzer = &analysis.Analyzer{
	Name:       "retrysummary",
	Doc:        "summarise functions for retryvet",
	Run:        run,
	Requires:   []*analysis.Analyzer{ctrlflow.Analyzer},
	FactTypes:  []analysis.Fact{new(funcFact), new(guardedFact), new(summarisedFact)},
	ResultType: reflect.TypeFor[*Result](),
}

// Result gives the package's functions, with their summaries.
type Result struct {
	// Package reads them on the first call, which spares the standard library that work.
	Package func() *code.Package
}

type funcFact struct{ Func *code.Func }

// guardedFact marks an exported field to which its package gives a default or a check.
type guardedFact struct{}

// summarisedFact tells a module with no dot in its path from the standard library.
type summarisedFact struct{}

func (*summarisedFact) AFact() {}
func (*funcFact) AFact()       {}
func (*guardedFact) AFact()    {}

func run(pass *analysis.Pass) (any, error) {
	isStandard := (pass.Module == nil || slices.Contains([]string{"", "std", "cmd"}, pass.Module.Path)) &&
		looksStandard(pass.Pkg.Path())
	known := &imports{pass: pass, isStandard: isStandard, funcs: map[*types.Func]*code.Func{}}
	result := &Result{sync.OnceValue(func() *code.Package {
		pkg := code.Read(pass, known)
		summarise(pkg.Funcs)
		return pkg
	})}
	if !isStandard {
		export(pass, result.Package())
	}
	return result, nil
}

// looksStandard goes by the rule of the go command: no dot in the path's first element.
func looksStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") && path != "command-line-arguments"
}

func export(pass *analysis.Pass, pkg *code.Package) {
	for object, f := range pkg.Declared {
		if object.Exported() && !reflect.ValueOf(f.Summary).IsZero() {
			pass.ExportObjectFact(object, &funcFact{portable(f, nil)})
		}
	}
	for field := range pkg.Guarded {
		if field.Pkg() == pass.Pkg {
			pass.ExportObjectFact(field, &guardedFact{})
		}
	}
	pass.ExportPackageFact(&summarisedFact{})
}

// portable copies f without what another package cannot use: positions, and steps that nobody follows.
func portable(f *code.Func, callers []*code.Func) *code.Func {
	copied := *f
	copied.Steps = nil
	if slices.Contains(callers, f) || f.Role == code.Opaque && !isPartOf(f, callers) {
		return &copied
	}
	copied.Steps = slices.Clone(f.Steps)
	for i := range copied.Steps {
		step := &copied.Steps[i]
		if step.Pos = token.NoPos; step.Func != nil {
			step.Func = portable(step.Func, append(slices.Clip(callers), f))
		}
	}
	return &copied
}

// isPartOf reports whether f is a literal of the repeater that calls it, which may wrap the callback.
func isPartOf(f *code.Func, callers []*code.Func) bool {
	return slices.ContainsFunc(callers, func(caller *code.Func) bool {
		return (caller.Role == code.Repeater || f.IsLoopBody) && strings.HasPrefix(f.Name, caller.Name+"$")
	})
}

// imports answers from the facts of the packages that this one depends on.
type imports struct {
	pass       *analysis.Pass
	isStandard bool
	funcs      map[*types.Func]*code.Func
}

func (i *imports) Func(fn *types.Func) *code.Func {
	f, ok := i.funcs[fn]
	if !ok {
		var fact funcFact
		switch {
		case i.isStandard || fn.Pkg() == nil:
		case i.pass.ImportObjectFact(fn, &fact):
			f = fact.Func
		case !looksStandard(fn.Pkg().Path()) || i.pass.ImportPackageFact(fn.Pkg(), &summarisedFact{}):
			f = &code.Func{Name: fn.FullName()}
		}
		i.funcs[fn] = f
	}
	return f
}

func (i *imports) IsGuarded(field *types.Var) bool {
	return i.isStandard || i.pass.ImportObjectFact(field, &guardedFact{})
}

func (i *imports) NeverReturns(fn *types.Func) bool {
	return i.pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs).NoReturn(fn)
}
