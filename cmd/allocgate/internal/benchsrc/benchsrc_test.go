package benchsrc

import (
	"maps"
	"strings"
	"testing"
)

const tests = `package p
import (
	"testing"
	json "a/json"
)
//go:embed small.txt
var input string
const size = 4
var _ = register(1)
func (c *Client) prepare() { c.n = 1 }
func BenchmarkA(b *testing.B) { c := New(size); c.prepare(); json.Parse(input) }
func BenchmarkB(b *testing.B) { Other(7) }
func TestC(t *testing.T) { Fresh(8) }
func TestMain(m *testing.M) { m.Run() }
`

func suite(replacements ...string) *Suite {
	return parse(map[string][]byte{"p_test.go": []byte(strings.NewReplacer(replacements...).Replace(tests))})
}

func TestEdited(t *testing.T) {
	for edit, want := range map[[2]string]bool{
		{"New(size)", "New(5)"}: true, {"size = 4", "size = 5"}: true, {"c.n = 1", "c.n = 2"}: true,
		{"small.txt", "large.txt"}: true, {"a/json", "b/json"}: true, {"register(1)", "register(2)"}: true,
		{"m.Run()", "tune(); m.Run()"}: true,
		{"Other(7)", "Other(9)"}:       false, {"Fresh(8)", "Fresh(9)"}: false, {"; c.prepare", "\n// A comment.\nc.prepare"}: false,
	} {
		if got := Edited(suite(), suite(edit[0], edit[1]), "BenchmarkA"); got != want {
			t.Errorf("%q: got %v", edit, got)
		}
	}
}

func TestRenames(t *testing.T) {
	for edit, want := range map[[2]string]map[string]string{
		{"BenchmarkB", "BenchmarkZ"}: {"BenchmarkZ": "BenchmarkB"},
		{"BenchmarkB(b *testing.B) { Other(7)", "BenchmarkZ(b *testing.B) { Other(9); More()"}: {"BenchmarkZ": "BenchmarkB"},
		{"BenchmarkB(b *testing.B) { Other(7)", "BenchmarkZ(b *testing.B) { Unrelated()"}:      {},
	} {
		if got := Renames(suite(), suite(edit[0], edit[1])); !maps.Equal(got, want) {
			t.Errorf("%q: got %v", edit, got)
		}
	}
}

func TestWithoutCutsWhatDoesNotCompile(t *testing.T) {
	rest, ok := suite().Without("# p\n./p_test.go:13:28: undefined: Fresh\np_test.go:6:12: pattern small.txt: no matching files found\n")
	text := string(rest.Files["p_test.go"])
	if !ok || strings.Contains(text, "TestC") || strings.Contains(text, "embed") || !strings.Contains(text, "BenchmarkB") ||
		strings.Count(text, "\n") != strings.Count(tests, "\n") {
		t.Errorf("%v:\n%s", ok, text)
	}
	for _, output := range []string{"./p_test.go:14:31: undefined: tune", "./p.go:12:1: undefined: x"} {
		if _, ok := suite().Without(output); ok {
			t.Errorf("%q: went on", output)
		}
	}
}
