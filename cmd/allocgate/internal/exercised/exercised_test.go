package exercised

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/cause"
)

const source = `package p
const hot = 1
const cold = 2
var table = []int{hot}
func (*T) Op(i int) {
	use(table)
	if i < 0 {
		rare()
	}
}
func setUp() {
	use(cold)
}
var hook = func() {}
func short(i int) { if i < 0 { rare() } }
`

func TestOnlyWhatTheOperationsRunCounts(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "p.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var changes []cause.Change
	for _, line := range []int{2, 3, 5, 6, 8, 12, 14, 15} {
		changes = append(changes, cause.Change{File: "p.go", Line: line})
	}
	profile := func(operations int) []byte {
		return fmt.Appendf(nil, "mode: count\nx/p.go:5.21,7.11 2 %d\nx/p.go:7.11,9.3 1 0\nx/p.go:11.14,13.2 1 1\n"+
			"x/p.go:15.19,15.30 1 %[1]d\nx/p.go:15.30,15.40 1 0\n", operations)
	}
	parts, blocks := Changed(root, changes), Blocks{}
	blocks.Add(profile(1), profile(100), path.Base)
	blocks.Mark(parts)

	var got []string
	for _, p := range parts {
		got = append(got, fmt.Sprint(p.Name, " ", p.Ran, p.NotRun))
	}
	want := []string{"p.hot true []", "p.cold false [3]", "p.(*T).Op true [8]", "p.setUp false [12]", "p.hook false [14]",
		"p.short true [15]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if removedAbove := Changed(root, []cause.Change{{File: "p.go", Line: 11, Removed: true}}); removedAbove != nil {
		t.Errorf("a function that was removed is taken for %s", removedAbove[0].Name)
	}
}
