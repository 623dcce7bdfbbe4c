package code

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// Package has the functions of one package.
type Package struct {
	// Funcs has them in source order, each followed by its literals.
	Funcs []*Func
	// Syntax has the declaration, literal or range statement of each.
	Syntax map[*Func]ast.Node
	// Declared has those with a name.
	Declared map[*types.Func]*Func
	// Guarded has the exported fields to which the package gives a value, or which it checks.
	Guarded map[*types.Var]bool

	pass     *analysis.Pass
	imports  Imports
	funcs    map[*ssa.Function]*Func
	types    map[types.Type]Type
	settings map[types.Object]Setting
	// forwarded has each parameter that is passed on as it is, and the one that it is passed to.
	forwarded [][2]types.Object
}

// Imports answers questions about other packages.
type Imports interface {
	// Func returns nil for a function of the standard library.
	Func(*types.Func) *Func
	IsGuarded(field *types.Var) bool
	NeverReturns(*types.Func) bool
}

// Read builds the SSA form of the pass's package, and turns each function into steps.
func Read(pass *analysis.Pass, imports Imports) *Package {
	program := ssa.NewProgram(pass.Fset, 0)
	program.SetNoReturn(imports.NeverReturns)
	for _, imported := range pass.Pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	built := program.CreatePackage(pass.Pkg, pass.Files, pass.TypesInfo, false)
	built.Build()

	p := &Package{
		Syntax: map[*Func]ast.Node{}, Declared: map[*types.Func]*Func{}, Guarded: map[*types.Var]bool{},
		pass: pass, imports: imports,
		funcs: map[*ssa.Function]*Func{}, types: map[types.Type]Type{}, settings: map[types.Object]Setting{},
	}
	all := sourceFuncs(pass, built)
	for _, fn := range all {
		f := &Func{Name: fn.String(), Results: p.kindsOf(fn.Signature.Results())}
		f.IsLiteral, f.IsVariadic = fn.Parent() != nil, fn.Signature.Variadic()
		_, f.IsLoopBody = fn.Syntax().(*ast.RangeStmt)
		p.Funcs, p.funcs[fn], p.Syntax[f] = append(p.Funcs, f), f, fn.Syntax()
		if object, ok := fn.Object().(*types.Func); ok {
			p.Declared[object] = f
		}
	}
	p.readSettings(append(all, built.Func("init")))
	for _, fn := range all {
		p.lower(fn)
	}
	return p
}

func sourceFuncs(pass *analysis.Pass, built *ssa.Package) []*ssa.Function {
	var all []*ssa.Function
	var add func(...*ssa.Function)
	add = func(funcs ...*ssa.Function) {
		for _, fn := range funcs {
			if fn != nil && len(fn.Blocks) > 0 {
				all = append(all, fn)
				add(fn.AnonFuncs...)
			}
		}
	}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				add(built.Prog.FuncValue(pass.TypesInfo.Defs[decl.Name].(*types.Func)))
			}
		}
	}
	add(built.Func("init").AnonFuncs...)
	return all
}

// funcOf sees through the wrappers that go/ssa makes for instances and method values.
func (p *Package) funcOf(fn *ssa.Function) *Func {
	if object, ok := fn.Object().(*types.Func); ok {
		return p.Lookup(object)
	}
	return p.funcs[fn]
}

// Lookup returns a function of any package, or nil for one of the standard library.
func (p *Package) Lookup(fn *types.Func) *Func {
	if fn.Pkg() == p.pass.Pkg {
		return p.Declared[fn.Origin()]
	}
	return p.imports.Func(fn.Origin())
}

// IsTest reports whether pos is in a _test.go file.
func IsTest(fset *token.FileSet, pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(fset.File(pos).Name(), "_test.go")
}
