package exercised

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/cause"
)

// Part is a function that the change touches, or a constant, a variable or a type.
type Part struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Declaration says that it is no function. It counts as run if a function of its
	// package ran that names it.
	Declaration bool `json:"declaration,omitempty"`
	Ran         bool `json:"ran"`
	// NotRun is its changed lines that no benchmark ran.
	NotRun []int `json:"linesNotRun,omitempty"`

	last            int
	names, mentions []string
	users           []*Part // of a declaration
}

// Changed returns the parts that hold the changes, with none of them run yet.
func Changed(root string, changes []cause.Change) (changed []*Part) {
	packages := map[string][]*Part{}
	for _, c := range changes {
		dir := path.Dir(c.File)
		if packages[dir] == nil {
			packages[dir] = partsOfPackage(root, dir)
		}
		for _, p := range packages[dir] {
			// A removed line is named by the one after it, which may open the next part.
			if p.File != c.File || c.Line < p.Line || c.Line > p.last || c.Removed && c.Line == p.Line {
				continue
			}
			if p.NotRun == nil {
				changed = append(changed, p)
				p.findUsers(packages[dir])
			}
			if at, found := slices.BinarySearch(p.NotRun, c.Line); !found {
				p.NotRun = slices.Insert(p.NotRun, at, c.Line)
			}
		}
	}
	return changed
}

// findUsers also follows one declaration to another, as from a constant to a table that holds it.
func (p *Part) findUsers(all []*Part) {
	if !p.Declaration {
		return
	}
	seen := map[*Part]bool{p: true}
	for names := slices.Clone(p.names); len(names) > 0; names = names[1:] {
		for _, user := range all {
			if seen[user] || !slices.Contains(user.mentions, names[0]) {
				continue
			}
			if seen[user] = true; user.Declaration {
				names = append(names, user.names...)
			} else {
				p.users = append(p.users, user)
			}
		}
	}
}

func partsOfPackage(root, dir string) (parts []*Part) {
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // The change may have removed it.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			parts = append(parts, partsOfFile(root, path.Join(dir, name))...)
		}
	}
	return parts
}

// partsOfFile takes a variable that holds a function literal for a function.
func partsOfFile(root, file string) (parts []*Part) {
	positions := token.NewFileSet()
	parsed, _ := parser.ParseFile(positions, filepath.Join(root, file), nil, parser.SkipObjectResolution)
	if parsed == nil {
		return nil
	}
	add := func(node ast.Node, receiver string, names ...*ast.Ident) {
		p := &Part{
			Name: parsed.Name.Name + "." + receiver + names[0].Name, File: file, Declaration: true,
			Line: positions.PositionFor(node.Pos(), false).Line, last: positions.PositionFor(node.End(), false).Line,
		}
		for _, name := range names {
			p.names = append(p.names, name.Name)
		}
		for inner := range ast.Preorder(node) {
			switch inner := inner.(type) {
			case *ast.BlockStmt:
				p.Declaration = false
			case *ast.Ident:
				p.mentions = append(p.mentions, inner.Name)
			}
		}
		if p.Declaration && names[0].Name == "_" { // It only asserts something to the compiler.
			return
		}
		parts = append(parts, p)
	}
	ast.Inspect(parsed, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			receiver := ""
			if node.Recv != nil && len(node.Recv.List) > 0 {
				receiver = "(" + types.ExprString(node.Recv.List[0].Type) + ")."
			}
			add(node, receiver, node.Name)
		case *ast.ValueSpec:
			add(node, "", node.Names...)
		case *ast.TypeSpec:
			add(node, "", node.Name)
		default:
			return true
		}
		return false
	})
	return parts
}
