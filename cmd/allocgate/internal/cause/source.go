package cause

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

// declaration is a top-level function, or one constant, variable or type.
type declaration struct {
	names       []string
	first, last int             // lines
	mentions    map[string]bool // the identifiers in it
}

type sourceFile struct {
	lines        []string
	declarations []*declaration
}

// source returns what can be read of a file, which may be nothing.
func (f *Finder) source(file string) *sourceFile {
	if s := f.sources[file]; s != nil {
		return s
	}
	text, _ := os.ReadFile(filepath.Join(f.root, file))
	s := &sourceFile{lines: strings.Split(string(text), "\n")}
	f.sources[file] = s

	positions := token.NewFileSet()
	parsed, _ := parser.ParseFile(positions, file, text, parser.SkipObjectResolution|parser.ParseComments)
	add := func(node ast.Node, start token.Pos, names ...*ast.Ident) {
		d := &declaration{mentions: map[string]bool{}}
		d.first, d.last = positions.PositionFor(start, false).Line, positions.PositionFor(node.End(), false).Line
		for _, name := range names {
			d.names = append(d.names, name.Name)
		}
		for n := range ast.Preorder(node) {
			if identifier, ok := n.(*ast.Ident); ok {
				d.mentions[identifier.Name] = true
			}
		}
		s.declarations = append(s.declarations, d)
	}
	ast.Inspect(parsed, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			start := node.Pos()
			if node.Doc != nil {
				start = node.Doc.Pos() // for //go:noinline
			}
			add(node, start, node.Name)
		case *ast.ValueSpec:
			add(node, node.Pos(), node.Names...)
		case *ast.TypeSpec:
			add(node, node.Pos(), node.Name)
		default:
			return true
		}
		return false
	})
	return s
}

// around returns the declaration that holds a line, or an empty one.
func (f *Finder) around(at place) *declaration {
	for _, d := range f.source(at.file).declarations {
		if d.first <= at.line && at.line <= d.last {
			return d
		}
	}
	return &declaration{}
}

func (f *Finder) text(at place) string {
	if lines := f.source(at.file).lines; 0 < at.line && at.line <= len(lines) {
		return lines[at.line-1]
	}
	return ""
}
