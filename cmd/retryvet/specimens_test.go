package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// specimen is a loop or a client in race/internal/specimen. The tests of package race
// show that its check fails the rule in Breaks, and no other.
type specimen struct{ List, Name, Breaks string }

func TestAgreesWithRaceOnSpecimens(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: root}, "./race/internal/specimen")
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("loading the specimens: %v", err)
	}
	pkg := pkgs[0]
	plain, withTies := diagnose(t, pkg, false), diagnose(t, pkg, true)
	agreed := 0
	for _, s := range listSpecimens(t, root, pkg) {
		findings := plain
		if s.List == "Loops" {
			findings = withTies // race.Check forces the tie.
		}
		code := codeOf(pkg, s.Name)
		for _, d := range findings {
			if !slices.ContainsFunc(code, func(n ast.Node) bool { return contains(n, d.Pos) }) {
				continue
			}
			if d.Category != s.Breaks {
				t.Errorf("%s breaks %q, but %s: %s", s.Name, s.Breaks, pkg.Fset.Position(d.Pos), d.Message)
				continue
			}
			t.Logf("%s: both say %s", s.Name, s.Breaks)
			agreed++
		}
	}
	if agreed == 0 {
		t.Error("retryvet spoke on no specimen")
	}
}

func diagnose(t *testing.T, pkg *packages.Package, ties bool) []analysis.Diagnostic {
	if err := analyzer.Analyzer.Flags.Set("ties", fmt.Sprint(ties)); err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.Analyzer}, []*packages.Package{pkg}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := graph.Roots[0].Err; err != nil {
		t.Fatal(err)
	}
	return graph.Roots[0].Diagnostics
}

const listingProgram = `package main
import ("encoding/json"; "os"; specimen %q)
func main() { out := json.NewEncoder(os.Stdout); %s }`

const listingLoop = `for _, s := range specimen.%[1]s() {
	out.Encode(map[string]string{"List": %[1]q, "Name": s.Name, "Breaks": s.Breaks}) }; `

// listSpecimens asks the package itself. It is internal to another module, so
// the program that asks is put beside it with an overlay.
func listSpecimens(t *testing.T, root string, pkg *packages.Package) []specimen {
	var loops strings.Builder
	for _, name := range pkg.Types.Scope().Names() {
		if fn, ok := pkg.Types.Scope().Lookup(name).(*types.Func); ok && fn.Exported() && listsSpecimens(fn) {
			fmt.Fprintf(&loops, listingLoop, name)
		}
	}
	program, overlay := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "overlay.json")
	writeFile(t, program, fmt.Sprintf(listingProgram, pkg.PkgPath, loops.String()))
	writeFile(t, overlay, fmt.Sprintf(`{"Replace": {"race/list/main.go": %q}}`, program))
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "run", "-buildvcs=false", "-overlay", overlay, "./race/list")
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("listing the specimens: %v\n%s", err, &stderr)
	}
	var specimens []specimen
	for line := range strings.Lines(string(out)) {
		var s specimen
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		specimens = append(specimens, s)
	}
	return specimens
}

func listsSpecimens(fn *types.Func) bool {
	if fn.Signature().Params().Len() > 0 || fn.Signature().Results().Len() != 1 {
		return false
	}
	list, ok := fn.Signature().Results().At(0).Type().(*types.Slice)
	return ok && isSpecimen(list.Elem())
}

func isSpecimen(t types.Type) bool {
	if t == nil {
		return false
	}
	field, _, _ := types.LookupFieldOrMethod(t, false, nil, "Breaks")
	return field != nil && field.Type() == types.Typ[types.String]
}

// codeOf returns the expression that declares a specimen, and every function that it can reach.
func codeOf(pkg *packages.Package, name string) []ast.Node {
	var code []ast.Node
	funcs := map[types.Object]ast.Node{}
	for _, file := range pkg.Syntax {
		for n := range ast.Preorder(file) {
			if decl, ok := n.(*ast.FuncDecl); ok {
				funcs[pkg.TypesInfo.Defs[decl.Name]] = decl
			}
			if e, ok := n.(ast.Expr); ok && isSpecimen(pkg.TypesInfo.TypeOf(e)) && firstString(pkg, e) == name {
				code = append(code, e)
			}
		}
	}
	for i := 0; i < len(code); i++ {
		for n := range ast.Preorder(code[i]) {
			id, _ := n.(*ast.Ident)
			if fn := funcs[pkg.TypesInfo.Uses[id]]; fn != nil && !slices.Contains(code, fn) {
				code = append(code, fn)
			}
		}
	}
	return code
}

func firstString(pkg *packages.Package, root ast.Expr) string {
	for n := range ast.Preorder(root) {
		e, _ := n.(ast.Expr)
		if value := pkg.TypesInfo.Types[e].Value; value != nil && value.Kind() == constant.String {
			return constant.StringVal(value)
		}
	}
	return ""
}

func contains(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }
