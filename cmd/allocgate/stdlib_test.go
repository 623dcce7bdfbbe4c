package main

// This file copies benchmarks of the standard library out of GOROOT, into one package
// of a scratch repository. Each loop gains a call of Spin, in which a rise can be planted.

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// These have maps, garbage, pools, goroutines, assembly, StopTimer and RunParallel among them.
var standardBenchmarks = map[string][]string{
	"bufio":           {"ReaderCopyUnoptimal"},
	"container/heap":  {"Dup"},
	"encoding/base64": {"EncodeToString"},
	"encoding/binary": {"WriteSlice1000Int32s"},
	"encoding/csv":    {"Write"},
	"encoding/pem":    {"Decode"},
	"encoding/json":   {"UnmarshalMap", "MarshalMap", "EncoderEncode", "Unmapped"},
	"encoding/xml":    {"Marshal", "Unmarshal"},
	"expvar":          {"MapAddDifferent"},
	"fmt":             {"SprintfFloat", "ManyArgs", "ScanInts"},
	"html":            {"Unescape"},
	"math/big":        {"Binomial", "Hilbert"},
	"regexp":          {"ReplaceAll", "NotLiteral"},
	"sort":            {"SortInt1K", "StableString1K"},
	"strconv":         {"Quote"},
	"strings":         {"GenericMatch2", "Trim"},
	"sync":            {"Cond2"},
	"text/tabwriter":  {"Code"},
	"time":            {"Format", "Parse"},
}

var loopHead = regexp.MustCompile(`for (\w+ := 0; \w+ < b\.N; \w+\+\+|(\w+ := )?range b\.N|b\.Loop\(\)|pb\.Next\(\)) \{`)

// plant makes each benchmark's operation spin for some turns.
func (r *repo) plant(turns map[string]int) {
	r.write("plant.go", fmt.Sprintf(`package m
var planted, spins = %#v, 0
func Plant(benchmark string) { spins = planted[benchmark] }
//go:noinline
func Spin() { for range spins {} }
`, turns))
}

func (r *repo) copyStandardBenchmarks() {
	for pkg, names := range standardBenchmarks {
		tests := r.readStandardTests(pkg)
		for _, name := range names {
			tests.take("Benchmark" + name)
		}
		code := loopHead.ReplaceAllString(strings.Join(tests.taken, "\n"), "Plant(b.Name()); $0 Spin();")
		code = strings.ReplaceAll(code, "b.StartTimer()", "b.StartTimer(); Spin()") // for loops that start with the timer stopped
		code = strings.ReplaceAll(code, "func Benchmark", "func Benchmark_"+path.Base(pkg)+"_")
		imports := strings.Join(slices.Sorted(maps.Keys(tests.imports)), "\n")
		r.write(path.Base(pkg)+"_test.go", fmt.Sprintf("package m\nimport (\n%s\n)\n%s\n", imports, code))
	}
}

// standardTests is the declarations in a package's test files.
type standardTests struct {
	pkg     string
	byName  map[string][]*declaration // a type's include its methods
	taken   []string
	imports map[string]bool
}

type declaration struct {
	ast.Node
	text  string
	file  *ast.File
	taken bool
}

func (r *repo) readStandardTests(pkg string) *standardTests {
	listed, err := build.Import(pkg, "", 0)
	if err != nil {
		r.Fatal(err)
	}
	tests := &standardTests{pkg: pkg, byName: map[string][]*declaration{}, imports: map[string]bool{}}
	for _, name := range slices.Concat(listed.TestGoFiles, listed.XTestGoFiles) {
		text, _ := os.ReadFile(filepath.Join(listed.Dir, name)) // It does not parse, if it cannot be read.
		file, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
		if err != nil {
			r.Fatal(err)
		}
		for _, node := range file.Decls {
			d := &declaration{Node: node, text: string(text[node.Pos()-1 : node.End()-1]), file: file}
			for _, name := range declaredNames(node) {
				tests.byName[name] = append(tests.byName[name], d)
			}
		}
	}
	return tests
}

// declaredNames gives a method the name of its type.
func declaredNames(node ast.Node) (names []string) {
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if names = []string{node.Name.Name}; node.Recv != nil {
				names = []string{strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")}
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}

// take takes a name's declarations, and all that they use.
func (s *standardTests) take(name string) {
	for _, d := range s.byName[name] {
		if d.taken {
			continue
		}
		d.taken, s.taken = true, append(s.taken, d.text)
		selected := map[*ast.Ident]bool{}
		for node := range ast.Preorder(d.Node) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				selected[selector.Sel] = true
			}
			// The parser has resolved the names that are local, or of the same file.
			if id, ok := node.(*ast.Ident); ok && !selected[id] && (id.Obj == nil || id.Obj == d.file.Scope.Lookup(id.Name)) {
				s.take(id.Name)
				s.noteImport(d.file, id.Name)
			}
		}
	}
}

func (s *standardTests) noteImport(file *ast.File, name string) {
	if file.Name.Name == path.Base(s.pkg) {
		s.imports[`. "`+s.pkg+`"`] = true
	}
	for _, spec := range file.Imports {
		if spec.Name != nil && spec.Name.Name == "." {
			s.imports[". "+spec.Path.Value] = true
		} else if path.Base(strings.Trim(spec.Path.Value, `"`)) == name {
			s.imports[spec.Path.Value] = true
		}
	}
}
