// Package benchsrc reads a package's test files, to tell which benchmarks were edited
// or renamed, and to cut out what does not compile against another version of the package.
//
// It goes by names and not by types, so it may think that a benchmark uses more than
// it does. That costs a build, and changes no verdict.
package benchsrc

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Suite is the test files of one package, p and p_test together.
type Suite struct {
	Files  map[string][]byte // by name
	decls  []*declaration
	byName map[string][]*declaration
}

// declaration is a function, a method, an import, or a group of constants, variables or types.
type declaration struct {
	file        string
	start, end  int // offsets
	first, last int // lines
	// names are those by which others reach it. A method has its type's, and then its own.
	names    []string
	code     string // with no layout, and no comments but directives
	mentions map[string]bool
	calls    map[string]bool
	kind     kind
}

type kind int

const (
	other kind = iota
	benchmark
	method
	setUp // init or TestMain, which every benchmark depends on
	imported
)

// Read reads the files of a directory. The go command reports any that is unreadable.
func Read(dir string, names []string) *Suite {
	files := map[string][]byte{}
	for _, name := range names {
		files[name], _ = os.ReadFile(filepath.Join(dir, name))
	}
	return parse(files)
}

func parse(files map[string][]byte) *Suite {
	s := &Suite{Files: files, byName: map[string][]*declaration{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		positions := token.NewFileSet()
		parsed, _ := parser.ParseFile(positions, name, files[name], parser.SkipObjectResolution|parser.ParseComments)
		add := func(node ast.Node, k kind, names ...string) {
			from, to := positions.PositionFor(startOf(node), false), positions.PositionFor(node.End(), false)
			d := &declaration{
				file: name, start: from.Offset, end: max(to.Offset, from.Offset), first: from.Line, last: to.Line,
				names: names, kind: k,
			}
			d.code = tokens(files[name][d.start:d.end])
			if d.mentions, d.calls = namesIn(node); k == imported {
				d.code, d.mentions = names[0]+path(node), nil
			}
			s.decls = append(s.decls, d)
			for _, name := range names {
				s.byName[name] = append(s.byName[name], d)
			}
		}
		for _, decl := range parsed.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				k, name := classify(decl)
				if k == method {
					add(decl, k, name, decl.Name.Name)
				} else {
					add(decl, k, name)
				}
			case *ast.GenDecl:
				addGroup(decl, add)
			}
		}
	}
	return s
}

// startOf includes the comment above a declaration, where //go:embed stands.
func startOf(node ast.Node) token.Pos {
	if f, ok := node.(*ast.FuncDecl); ok && f.Doc != nil {
		return f.Doc.Pos()
	} else if group, ok := node.(*ast.GenDecl); ok && group.Doc != nil {
		return group.Doc.Pos()
	}
	return node.Pos()
}

// importedAs guesses the name of an import. A blank or a dot import may affect any benchmark.
func importedAs(spec *ast.ImportSpec) string {
	switch {
	case spec.Name == nil:
		return importName.FindStringSubmatch(strings.Trim(spec.Path.Value, "\"`"))[1]
	case spec.Name.Name == "_" || spec.Name.Name == ".":
		return "init"
	}
	return spec.Name.Name
}

var importName = regexp.MustCompile(`(?s)(\w*)(?:[./]v\d+)?$`)

// path returns an import's, whether or not it stands in a group.
func path(imported ast.Node) string {
	if group, ok := imported.(*ast.GenDecl); ok {
		imported = group.Specs[0]
	}
	return imported.(*ast.ImportSpec).Path.Value
}

func addGroup(group *ast.GenDecl, add func(ast.Node, kind, ...string)) {
	var names []string
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			if len(group.Specs) == 1 {
				add(group, imported, importedAs(spec))
			} else {
				add(spec, imported, importedAs(spec))
			}
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
			if _, calls := namesIn(spec); len(calls) > 0 && spec.Names[0].Name == "_" {
				names = append(names, "init") // It is there for its effect.
			}
		}
	}
	if group.Tok != token.IMPORT {
		add(group, other, slices.DeleteFunc(names, func(name string) bool { return name == "_" })...)
	}
}

func classify(f *ast.FuncDecl) (kind, string) {
	switch name := f.Name.Name; {
	case f.Recv != nil && len(f.Recv.List) > 0:
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return method, receiver.Name
			}
		}
	case name == "init" || name == "TestMain":
		return setUp, name
	case strings.HasPrefix(name, "Benchmark"):
		return benchmark, name
	}
	return other, f.Name.Name
}

func tokens(source []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	var code strings.Builder
	for {
		switch _, tok, text := s.Scan(); {
		case tok == token.EOF:
			return code.String()
		case tok.IsLiteral() || strings.HasPrefix(text, "//go:"):
			code.WriteString(text + " ")
		case tok != token.SEMICOLON && tok != token.COMMENT:
			code.WriteString(tok.String() + " ")
		}
	}
}

func namesIn(root ast.Node) (mentions, calls map[string]bool) {
	mentions, calls = map[string]bool{}, map[string]bool{}
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.Ident:
			mentions[node.Name] = true
		case *ast.CallExpr:
			if name, ok := node.Fun.(*ast.Ident); ok {
				calls[name.Name] = true
			} else if selected, ok := node.Fun.(*ast.SelectorExpr); ok && !onB(selected) {
				calls[selected.Sel.Name] = true
			}
		}
	}
	return mentions, calls
}

func onB(e *ast.SelectorExpr) bool {
	receiver, ok := e.X.(*ast.Ident)
	return ok && receiver.Name == "b"
}
