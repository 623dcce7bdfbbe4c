package contract

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// forbiddenNames also covers the standard library's ways to start a goroutine.
var forbiddenNames = regexp.MustCompile(
	`^(time\.(After|AfterFunc|Sleep|Tick)|context\.AfterFunc|(math|crypto)/rand\b.*|net/http\b.*|[^/]*\.[^/]*/.*)$`)

// ForbiddenSyntax reads the package in dir, tests aside, and returns what the
// contract forbids in it by top-level declaration: time.After, sleep, package
// rand, goroutines, mutable global state, HTTP, and anything from outside the
// standard library but the imports in allowed.
func ForbiddenSyntax(dir string, allowed ...string) (map[string][]string, error) {
	files, err := parsePackage(dir)
	if err != nil {
		return nil, err
	}
	globals := mutableGlobals(files)
	found := map[string][]string{}
	for _, file := range files {
		imports := importsByName(file)
		maps.DeleteFunc(imports, func(_, path string) bool { return slices.Contains(allowed, path) })
		for _, decl := range file.Decls {
			owner := "package level"
			if f, ok := decl.(*ast.FuncDecl); ok {
				owner = f.Name.Name
			}
			for node := range ast.Preorder(decl) {
				if what := forbidden(node, imports, globals); what != "" {
					found[owner] = append(found[owner], what)
				}
			}
		}
	}
	return found, nil
}

func forbidden(node ast.Node, imports map[string]string, globals map[string]bool) string {
	switch n := node.(type) {
	case *ast.GoStmt:
		return "a go statement"
	case *ast.Ident:
		if globals[n.Name] {
			return "the global variable " + n.Name
		}
	case *ast.SelectorExpr:
		if pkg, ok := imports[types.ExprString(n.X)]; ok && forbiddenNames.MatchString(pkg+"."+n.Sel.Name) {
			return pkg + "." + n.Sel.Name
		}
	}
	return ""
}

func parsePackage(dir string) ([]*ast.File, error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no Go source in %s", dir)
	}
	return files, nil
}

func importsByName(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		name := path.Base(strings.TrimSuffix(pkg, "/v2"))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imports[name] = pkg
	}
	return imports
}

// mutableGlobals returns the package's variables, sentinel errors aside.
func mutableGlobals(files []*ast.File) map[string]bool {
	globals := map[string]bool{}
	for _, file := range files {
		for _, decl := range file.Decls {
			vars, ok := decl.(*ast.GenDecl)
			if !ok || vars.Tok != token.VAR {
				continue
			}
			for _, spec := range vars.Specs {
				v := spec.(*ast.ValueSpec)
				for i, name := range v.Names {
					globals[name.Name] = i >= len(v.Values) || !isSentinelError(v.Values[i])
				}
			}
		}
	}
	return globals
}

func isSentinelError(value ast.Expr) bool {
	return strings.HasPrefix(types.ExprString(value), "errors.New(")
}
